//! `pointmill voxelize`

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use pointmill::limits::MAX_DIMENSIONS;
use pointmill::{AxisOrder, Dropped, Engine, Order, Reduction, VoxelizeOptions};
use pointmill_io::{Array, Format, Piece, list_point_files, write_npz};
use pointmill_stream::{Float, Matrix};
use serde_json::json;

use crate::flags::{Common, GridFlags, Reading, check_output, numbers};
use crate::inputs::{self, FileRows};
use crate::matrix::{Storable, download, download_indices, numeric_names};
use crate::progress;
use crate::summary::Summary;

#[derive(Clone, Copy, ValueEnum)]
enum OrderFlag {
    Key,
    FirstSeen,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReductionFlag {
    Mean,
    Sum,
    Min,
    Max,
    First,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill voxelize scan.ply -o voxels.npz --cell-size 0.05 --reduce mean
  pointmill voxelize sweeps/*.bin -o pillars.npz --cell-size 0.16,0.16,4 \\
      --range 0,-39.68,-3,69.12,39.68,1 --max-points 32 --order first-seen --padded --zyx")]
pub struct Voxelize {
    /// Point files or folders of them; each file is one cloud of a batch
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The .npz file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Keep only the first N points of a voxel
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    max_points: Option<usize>,
    /// Keep only the first N voxels of a cloud
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    max_voxels: Option<usize>,
    /// The order of the voxels: by cell, or by their first points
    #[arg(long, default_value = "key")]
    order: OrderFlag,
    /// Write each voxel's rows as one zero-padded block, for detectors
    #[arg(long, requires = "max_points")]
    padded: bool,
    /// Also write `features`: each voxel's rows reduced to one
    #[arg(long, value_name = "HOW", conflicts_with = "padded")]
    reduce: Option<ReductionFlag>,
    /// The attributes that follow x, y and z in a row [default: all that hold numbers]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', num_args = 0..=1)]
    features: Option<Vec<String>>,
    /// Reverse the columns of `coords`, as spconv and mmcv do
    #[arg(long)]
    zyx: bool,
    #[command(flatten)]
    grid: GridFlags,
    #[command(flatten)]
    reading: Reading,
}

type Outcome = (Vec<(&'static str, Array)>, Dropped);

impl Voxelize {
    pub fn run(self, common: &Common) -> Result<Summary> {
        check_output(&self.output, &[Format::Npz], list_point_files(&self.inputs)?)?;
        let grid = self.grid.resolve(MAX_DIMENSIONS)?;
        let mut files = inputs::open(&self.inputs, &self.reading)?;
        let has_rows = self.padded || self.reduce.is_some() || grid.origin.len() > 3;
        let features = match &self.features {
            Some(names) => names.clone(),
            None if has_rows => {
                let mut names = numeric_names(files.empty_cloud());
                names.retain(|name| !files.incomplete_attributes().contains(name));
                names
            }
            None => Vec::new(),
        };
        features.iter().try_for_each(|name| files.numeric_attribute(name).map(drop))?;
        let is_f64 = inputs::is_f64(&files);
        let engine = common.engine(files.estimated_points(), is_f64)?;
        let pieces = files.read_pieces()?;
        let (clouds, filtered, mut summary) =
            (files.files().len(), files.counts(), Summary::default());
        summary.warn_all(files.warnings().into_iter().chain(grid.doubt(files.empty_cloud())));
        drop(files);

        let _progress = progress::spinner("voxelizing");
        let mut splits = vec![0; clouds + 1];
        pieces.iter().for_each(|piece| splits[piece.file + 1] += piece.cloud.len() as i64);
        (1..splits.len()).for_each(|file| splits[file] += splits[file - 1]);
        let options = self.options(VoxelizeOptions::new(grid.grid).batch_splits(splits));
        let (mut arrays, dropped) = match is_f64 {
            true => self.voxelize::<f64>(&engine, &pieces, &features, &options),
            false => self.voxelize::<f32>(&engine, &pieces, &features, &options),
        }?;
        let Dropped { non_finite, out_of_range, over_voxel_cap, over_point_cap, .. } = dropped;
        let counts =
            [non_finite, out_of_range, over_voxel_cap, over_point_cap].map(|count| count as i64);
        arrays.push(("dropped", Array::new([counts.len()], counts.to_vec())?));
        let left_out = [filtered.outside_clip, filtered.unmatched].map(|count| count as i64);
        arrays.push(("filtered", Array::new([left_out.len()], left_out.to_vec())?));
        for (name, values) in [("origin", grid.origin), ("cell_size", grid.cell_size)] {
            arrays.push((name, Array::new([values.len()], values)?));
        }
        write_npz(&self.output, &arrays)?;

        let columns = ["x", "y", "z"].map(String::from).into_iter().chain(features);
        let own = json!({
            "non_finite": non_finite,
            "out_of_range": out_of_range,
            "over_voxel_cap": over_voxel_cap,
            "over_point_cap": over_point_cap,
        });
        summary
            .add("clouds", clouds)
            .add("points", filtered.points)
            .add("voxels", arrays[0].1.shape()[0])
            .add("kept", filtered.kept() - dropped.total() as u64)
            .add("dropped", inputs::dropped(filtered, own))
            .add("columns", has_rows.then(|| columns.collect::<Vec<_>>()))
            .wrote(&self.output, &engine);
        Ok(summary)
    }

    fn options(&self, mut options: VoxelizeOptions) -> VoxelizeOptions {
        if let Some(cap) = self.max_points {
            options = options.max_points_per_voxel(cap);
        }
        if let Some(cap) = self.max_voxels {
            options = options.max_voxels(cap);
        }
        let order = match self.order {
            OrderFlag::Key => Order::Key,
            OrderFlag::FirstSeen => Order::FirstSeen,
        };
        let axis_order = if self.zyx { AxisOrder::Zyx } else { AxisOrder::Xyz };
        options.order(order).axis_order(axis_order).point_to_voxel(true)
    }

    /// `coords` comes first.
    fn voxelize<T: Float + Storable>(
        &self,
        engine: &Engine,
        pieces: &[Piece],
        features: &[String],
        options: &VoxelizeOptions,
    ) -> Result<Outcome> {
        let (mut matrix, file_rows) = (Matrix::<T>::new(features.to_vec()), FileRows::of(pieces)?);
        let rows = matrix.fill(pieces)?;
        let rows = rows.view();
        let for_each_row = |voxels: Vec<i32>| {
            let voxels = file_rows.spread(voxels);
            Array::new([voxels.len()], voxels)
        };
        if self.padded {
            let padded = engine.voxelize_padded(rows, options)?;
            let arrays = vec![
                ("coords", download(&padded.coords)?),
                ("voxels", download(&padded.voxels)?),
                ("counts", download(&padded.counts)?),
                ("batch_splits", download(&padded.batch_splits)?),
                ("point_to_voxel", for_each_row(padded.point_to_voxel.to_vec()?)?),
            ];
            return Ok((arrays, padded.dropped.read()?));
        }
        let voxels = engine.voxelize(rows, options)?;
        let mut arrays = vec![
            ("coords", download(&voxels.coords)?),
            ("point_indices", download_indices(&voxels.point_indices, &file_rows)?),
            ("row_splits", download(&voxels.row_splits)?),
            ("batch_splits", download(&voxels.batch_splits)?),
        ];
        if let Some(point_to_voxel) = &voxels.point_to_voxel {
            arrays.push(("point_to_voxel", for_each_row(point_to_voxel.to_vec()?)?));
        }
        if let Some(how) = self.reduce {
            let reduction = match how {
                ReductionFlag::Mean => Reduction::Mean,
                ReductionFlag::Sum => Reduction::Sum,
                ReductionFlag::Min => Reduction::Min,
                ReductionFlag::Max => Reduction::Max,
                ReductionFlag::First => Reduction::First,
            };
            arrays.push(("features", download(&engine.reduce(rows, &voxels, reduction)?)?));
        }
        Ok((arrays, voxels.dropped.read()?))
    }
}
