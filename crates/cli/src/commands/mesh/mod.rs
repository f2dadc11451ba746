//! `pointmill mesh`

mod advice;
mod affine;
mod border;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use pointmill::{Engine, Inside, MeshOptions, Real};
use pointmill_io::{BlockVolume, Format, ReadOptions, Space, Volume, expect_memory, read_volume};
use pointmill_stream::load_tsdf;

pub use self::advice::value_range;
use self::affine::{Affine, needs_f64};
use crate::failure::wrong_usage;
use crate::flags::{Common, check_output, numbers};
use crate::progress;
use crate::summary::Summary;
use crate::surface::{Finishing, Written};

/// Meshing this many samples is about as much work as sampling one point.
const SAMPLES_PER_POINT: u64 = 16;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum InsideFlag {
    /// Values below the level, as in a signed distance field
    Below,
    /// Values above the level, as in CT or occupancy
    Above,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill mesh ct.nii.gz -o bone.stl --level 300.5 --inside above --close-border
  pointmill mesh organs.nii.gz -o liver.stl --label 5 --close-border --largest --smooth 10
  pointmill mesh tsdf.npy -o room.ply --weights weights.npy --min-weight 1 --spacing 0.02 --normals")]
pub struct Mesh {
    /// The volume: .npy or .npz of shape [nz, ny, nx], .nii, .nii.gz, or the .npz that `fuse` saved
    input: PathBuf,
    /// The mesh to write: .ply, .stl, .obj, .glb or .npz
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The value that the surface follows
    #[arg(long, value_name = "L", default_value_t = 0.0, value_parser = numbers::finite, allow_hyphen_values = true)]
    level: f64,
    /// Which side of the level is the inside
    #[arg(long, default_value = "below")]
    inside: InsideFlag,
    /// Mesh the samples that equal this, in a map of labels
    #[arg(long, value_name = "N", allow_hyphen_values = true, conflicts_with_all = ["level", "inside"])]
    label: Option<i64>,
    /// A volume of weights; only cells whose corners all have weight give faces
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Take the samples whose weight is not above this as unobserved [default: 0]
    #[arg(long, value_name = "W", value_parser = numbers::finite, allow_hyphen_values = true)]
    min_weight: Option<f64>,
    /// The distance between samples along x, y and z, in place of the file's affine
    #[arg(long, value_name = "S[,S,S]", value_parser = numbers::per_axis, allow_hyphen_values = true)]
    spacing: Option<[f64; 3]>,
    /// The position of the first sample
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::per_axis, allow_hyphen_values = true)]
    origin: Option<[f64; 3]>,
    /// Also write a normal for each vertex
    #[arg(long)]
    normals: bool,
    /// Cap the surface where the inside meets the volume's border
    #[arg(long)]
    close_border: bool,
    /// Weld the vertices that land on one sample, and drop the faces that this collapses
    #[arg(long)]
    clean_up: bool,
    /// Write f32 vertices even far from the origin, where they are otherwise f64
    #[arg(long)]
    narrow: bool,
    /// The array of an .npz file to read
    #[arg(long, value_name = "NAME")]
    array: Option<String>,
    /// The volume of a NIfTI series, counted from 0
    #[arg(long, value_name = "N")]
    volume: Option<u64>,
    #[command(flatten)]
    finishing: Finishing,
}

impl Mesh {
    pub fn run(self, common: &Common) -> Result<Summary> {
        check_output(
            &self.output,
            Format::MESH_OUTPUTS,
            [&self.input].into_iter().chain(&self.weights),
        )?;
        let _progress = progress::spinner("meshing");
        if BlockVolume::is_in(&self.input) {
            self.run_fused(common)
        } else {
            self.run_dense(common)
        }
    }

    fn run_fused(&self, common: &Common) -> Result<Summary> {
        let for_dense = [
            ("--label", self.label.is_some()),
            ("--weights", self.weights.is_some()),
            ("--spacing", self.spacing.is_some()),
            ("--origin", self.origin.is_some()),
            ("--close-border", self.close_border),
            ("--array", self.array.is_some()),
            ("--volume", self.volume.is_some()),
        ];
        if let Some((flag, _)) = for_dense.into_iter().find(|&(_, is_given)| is_given) {
            wrong_usage!(
                "{flag} is for a dense volume, but {} is a fused one",
                self.input.display()
            );
        }
        // A sample takes at least a value and a weight.
        let samples = self.input.metadata()?.len() / size_of::<[f32; 2]>() as u64;
        let engine = common.engine(samples / SAMPLES_PER_POINT, false)?;
        let volume = load_tsdf(&engine, &self.input)?;
        let mut summary = Summary::default();
        summary.add("has_color", volume.has_color()).add("blocks", volume.block_count());
        let mesh = volume.mesh(&self.options())?;
        drop(volume);
        if !self
            .finishing
            .write(&engine, mesh, Space::Unknown, &self.output, &mut summary)?
            .had_faces
        {
            summary.warn(format!(
                "there is no surface at --level {} among the samples that weigh more than --min-weight {}",
                self.level,
                self.min_weight.unwrap_or(0.0)
            ));
        }
        summary.add("unit", unit(Space::Unknown)).wrote(&self.output, &engine);
        Ok(summary)
    }

    fn run_dense(&self, common: &Common) -> Result<Summary> {
        let mut volume = self.read()?;
        let mut summary = Summary::default();
        summary.add("shape", volume.values.shape());
        let mut affine = self.affine(volume.affine);
        // What the file states of its axes does not hold for a spacing that replaces them.
        if self.spacing.is_some() {
            volume.space = Space::Unknown;
        }
        let (level, above) = self.side();
        if self.close_border {
            let padded: u128 = volume.values.shape().iter().map(|&len| len as u128 + 2).product();
            expect_memory(padded * size_of::<f32>() as u128, "closing the border")?;
            border::close(&mut volume, &mut affine, level as f32, above);
        }
        let options = self.options().affine(affine);
        let is_f64 = !self.narrow && needs_f64(&affine);
        let engine = common.engine(volume.values.len() as u64 / SAMPLES_PER_POINT, is_f64)?;
        let extract = if is_f64 { Self::extract::<f64> } else { Self::extract::<f32> };
        let written = extract(self, &engine, &volume, &options, &mut summary)?;
        summary.add("unit", unit(volume.space)).wrote(&self.output, &engine);

        let values = volume.values.view();
        summary.warn_all(match self.label {
            _ if written.had_faces => advice::pinched(&written.topology, values, level, above),
            None => Some(advice::no_surface(values, level)),
            Some(label) => {
                drop(volume);
                let labels = read_volume(&self.input, &self.read_options())?.values;
                Some(advice::no_region(labels.view(), label))
            }
        });
        Ok(summary)
    }

    /// The level, and whether the inside is above it. A label is read as 1 among zeros.
    fn side(&self) -> (f64, bool) {
        self.label.map_or((self.level, self.inside == InsideFlag::Above), |_| (0.5, true))
    }

    fn options(&self) -> MeshOptions {
        let (level, above) = self.side();
        MeshOptions::new(level)
            .inside(if above { Inside::Above } else { Inside::Below })
            .min_weight(self.min_weight.unwrap_or(0.0))
            .normals(self.normals)
            .clean_up(self.clean_up)
    }

    fn extract<T: Real>(
        &self,
        engine: &Engine,
        volume: &Volume,
        options: &MeshOptions,
        summary: &mut Summary,
    ) -> Result<Written> {
        let samples = match &volume.weights {
            Some(weights) => pointmill::Volume::weighted(&volume.values, weights),
            None => pointmill::Volume::new(&volume.values),
        };
        let mesh = engine.marching_cubes_as::<T>(samples, options)?;
        self.finishing.write(engine, mesh, volume.space, &self.output, summary)
    }

    fn read_options(&self) -> ReadOptions {
        let options = self.array.iter().fold(ReadOptions::default(), ReadOptions::array);
        self.volume.into_iter().fold(options, ReadOptions::volume)
    }

    fn read(&self) -> Result<Volume> {
        let options = self.label.into_iter().fold(self.read_options(), ReadOptions::label);
        let mut volume = read_volume(&self.input, &options)?;
        if let Some(path) = &self.weights {
            let file = read_volume(path, &ReadOptions::default())?;
            let weights = file.weights.unwrap_or(file.values);
            if weights.shape() != volume.values.shape() {
                bail!(
                    "{}: the weights have the shape {:?}, but the volume has {:?}",
                    path.display(),
                    weights.shape(),
                    volume.values.shape()
                );
            }
            volume.weights = Some(weights);
        }
        if self.min_weight.is_some() && volume.weights.is_none() {
            bail!(
                "--min-weight needs weights, and {} has none; give them with --weights",
                self.input.display()
            );
        }
        Ok(volume)
    }

    fn affine(&self, of_file: Option<Affine>) -> Affine {
        let [x, y, z] = self.spacing.unwrap_or([1.0; 3]);
        let spaced = [[x, 0.0, 0.0, 0.0], [0.0, y, 0.0, 0.0], [0.0, 0.0, z, 0.0]];
        let mut affine = of_file.filter(|_| self.spacing.is_none()).unwrap_or(spaced);
        for (row, origin) in affine.iter_mut().zip(self.origin.into_iter().flatten()) {
            row[3] = origin;
        }
        affine
    }
}

/// The unit of length, if it is known.
pub fn unit(space: Space) -> Option<&'static str> {
    (space != Space::Unknown).then_some("mm")
}
