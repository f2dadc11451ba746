//! Voxelize, in lists and padded, with reductions chained to it.

use ndarray::Array2;
use pointmill::{Engine, Reduction, VoxelizeOptions};

use super::builders::{engine_grid, set};
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output};
use crate::reference::Float;
use crate::reference::grid::Grid;
use crate::reference::voxelize::{Options, voxelize};

#[derive(Clone)]
pub(crate) struct Voxelize<T> {
    pub points: Array2<T>,
    pub options: Options,
    pub point_to_voxel: bool,
    /// Also asks for the padded form, which needs `max_points_per_voxel`.
    pub padded: bool,
    pub reductions: Vec<Reduction>,
    /// What to reduce, if not the points.
    pub features: Option<Array2<T>>,
    pub layout: Layout,
}

impl<T: Float> Voxelize<T> {
    pub fn new(points: Array2<T>, grid: Grid) -> Self {
        Self {
            points,
            options: Options::new(grid),
            point_to_voxel: true,
            padded: false,
            reductions: Vec::new(),
            features: None,
            layout: Layout::Packed,
        }
    }

    fn features(&self) -> &Array2<T> {
        self.features.as_ref().unwrap_or(&self.points)
    }

    fn engine_options(&self) -> VoxelizeOptions {
        let Options { grid, batch_splits, max_points_per_voxel, max_voxels, order, axis_order } =
            self.options.clone();
        let mut options = VoxelizeOptions::new(engine_grid(&grid));
        options = set(options, batch_splits, VoxelizeOptions::batch_splits);
        options = set(options, max_points_per_voxel, VoxelizeOptions::max_points_per_voxel);
        options = set(options, max_voxels, VoxelizeOptions::max_voxels);
        options.order(order).axis_order(axis_order).point_to_voxel(self.point_to_voxel)
    }
}

fn array_name(reduction: Reduction) -> String {
    format!("{reduction:?}").to_lowercase()
}

impl<T: Float> Problem for Voxelize<T> {
    fn needs_f64(&self) -> bool {
        T::IS_F64 || self.reductions.iter().any(|r| matches!(r, Reduction::Sum | Reduction::Mean))
    }

    fn reference(&self) -> Outcome {
        let voxels = voxelize(&self.points, &self.options)?;
        let mut output = Output::default();
        output.push("coords", &voxels.coords);
        output.push("point_indices", &voxels.point_indices());
        output.push("row_splits", &voxels.row_splits());
        output.push("batch_splits", &voxels.batch_splits);
        if self.point_to_voxel {
            output.push("point_to_voxel", &voxels.point_to_voxel);
        }
        output.push_dropped("dropped", voxels.dropped);
        for &reduction in &self.reductions {
            output.push(array_name(reduction), &voxels.reduce(self.features(), reduction));
        }
        if self.padded {
            let slots = self.options.max_points_per_voxel.expect("padding needs a cap");
            output.push("padded.coords", &voxels.coords);
            output.push("padded.counts", &voxels.counts());
            output.push("padded.batch_splits", &voxels.batch_splits);
            output.push("padded.point_to_voxel", &voxels.point_to_voxel);
            output.push("padded.voxels", &voxels.padded(&self.points, slots));
            output.push_dropped("padded.dropped", voxels.dropped);
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (points, options) = (self.layout.place(&self.points, engine)?, self.engine_options());
        // The first result is read only after the second call, which must leave it alone.
        let voxels = if_memory_sufficed(engine.voxelize(points.input(), &options))?;
        let pad = || if_memory_sufficed(engine.voxelize_padded(points.input(), &options));
        let padded = self.padded.then(pad).transpose()?;
        if let Some(padded) = &padded {
            assert_eq!(padded.as_ref().err(), voxels.as_ref().err(), "padded and listed errors");
        }
        let voxels = voxels?;
        let mut output = Output::default();
        output.fetch("coords", &voxels.coords)?;
        output.fetch("point_indices", &voxels.point_indices)?;
        output.fetch("row_splits", &voxels.row_splits)?;
        output.fetch("batch_splits", &voxels.batch_splits)?;
        output.fetch("point_to_voxel", &voxels.point_to_voxel)?;
        output.push_dropped("dropped", voxels.dropped.read()?);
        for &reduction in &self.reductions {
            let features = self.layout.place(self.features(), engine)?;
            let reduced = engine.reduce(features.input(), &voxels, reduction)?;
            output.fetch(array_name(reduction), &reduced)?;
        }
        if let Some(padded) = padded.transpose()? {
            output.fetch("padded.coords", &padded.coords)?;
            output.fetch("padded.counts", &padded.counts)?;
            output.fetch("padded.batch_splits", &padded.batch_splits)?;
            output.fetch("padded.point_to_voxel", &padded.point_to_voxel)?;
            output.fetch("padded.voxels", &padded.voxels)?;
            output.push_dropped("padded.dropped", padded.dropped.read()?);
        }
        Ok(output)
    }
}

/// Running out of memory is the one error that two calls with the same arguments need not share.
fn if_memory_sufficed<T>(result: pointmill::Result<T>) -> pointmill::Result<pointmill::Result<T>> {
    match result {
        Err(error) if error.kind() == pointmill::ErrorKind::OutOfMemory => Err(error),
        result => Ok(result),
    }
}
