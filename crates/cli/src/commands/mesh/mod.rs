//! `pointmill mesh`

mod affine;
mod border;
mod measure;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use ndarray::ArrayView3;
use pointmill::{Engine, Inside, MeshOptions, Real};
use pointmill_io::{
    Coordinates, Format, ReadOptions, Space, Volume, WriteOptions, expect_memory, read_volume,
    write_mesh,
};

use self::affine::{Affine, needs_f64};
use crate::flags::{Common, check_output, numbers};
use crate::matrix::triples;
use crate::progress;
use crate::summary::Summary;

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
  pointmill mesh ct.nii.gz -o bone.stl --level 300 --inside above --close-border
  pointmill mesh tsdf.npy -o room.ply --weights weights.npy --min-weight 1 --spacing 0.02 --normals")]
pub struct Mesh {
    /// The volume: .npy or .npz of shape [nz, ny, nx], .nii or .nii.gz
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
}

impl Mesh {
    pub fn run(self, common: &Common) -> Result<Summary> {
        check_output(
            &self.output,
            Format::MESH_OUTPUTS,
            [&self.input].into_iter().chain(&self.weights),
        )?;
        let _progress = progress::spinner("meshing");
        let mut volume = self.read()?;
        let shape = volume.values.shape().to_vec();
        let mut affine = self.affine(volume.affine);
        let above = self.inside == InsideFlag::Above;
        if self.close_border {
            let padded: u128 = shape.iter().map(|&len| len as u128 + 2).product();
            expect_memory(padded * size_of::<f32>() as u128, "closing the border")?;
            border::close(&mut volume, &mut affine, self.level as f32, above);
        }
        let options = MeshOptions::new(self.level)
            .inside(if above { Inside::Above } else { Inside::Below })
            .min_weight(self.min_weight.unwrap_or(0.0))
            .affine(affine)
            .normals(self.normals)
            .clean_up(self.clean_up);
        let is_f64 = !self.narrow && needs_f64(&affine);
        let engine = common.engine(volume.values.len() as u64 / SAMPLES_PER_POINT, is_f64)?;
        let mut mesh = match is_f64 {
            true => extract(&engine, &volume, &options, Coordinates::F64),
            false => extract(&engine, &volume, &options, Coordinates::F32),
        }?;
        // What the file states of its axes does not hold for a spacing that replaces them.
        mesh.space = if self.spacing.is_some() { Space::Unknown } else { volume.space };
        write_mesh(&self.output, &mesh, &WriteOptions::default())?;

        let mut summary = Summary::default();
        if mesh.faces.is_empty() {
            summary.warn(match value_range(volume.values.view()) {
                Some([min, max]) => format!(
                    "there is no surface at --level {}; the values run from {min} to {max}",
                    self.level
                ),
                None => "there is no surface: the volume has no finite value".into(),
            });
        }
        let open_edges = measure::open_edges(&mesh.faces);
        let closed = open_edges == 0 && !mesh.faces.is_empty();
        let [area, enclosed] = measure::area_and_volume(&mesh);
        summary
            .add("shape", shape)
            .add("vertices", mesh.vertices.len())
            .add("faces", mesh.faces.len())
            .add("closed", closed)
            .add("open_edges", open_edges)
            .add("area", area)
            .add("volume", closed.then_some(enclosed))
            .add("unit", unit(mesh.space))
            .wrote(&self.output, &engine);
        Ok(summary)
    }

    fn read(&self) -> Result<Volume> {
        let options = self.array.iter().fold(ReadOptions::default(), ReadOptions::array);
        let options = self.volume.into_iter().fold(options, ReadOptions::volume);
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

/// Runs marching cubes and brings the mesh to the host.
fn extract<T: Real>(
    engine: &Engine,
    volume: &Volume,
    options: &MeshOptions,
    coordinates: fn(Vec<[T; 3]>) -> Coordinates,
) -> Result<pointmill_io::Mesh> {
    let samples = match &volume.weights {
        Some(weights) => pointmill::Volume::weighted(&volume.values, weights),
        None => pointmill::Volume::new(&volume.values),
    };
    let found = engine.marching_cubes_as::<T>(samples, options)?;
    let mut mesh =
        pointmill_io::Mesh::new(coordinates(triples(&found.vertices)?), triples(&found.faces)?);
    mesh.normals = found.normals.as_ref().map(triples).transpose()?;
    Ok(mesh)
}

/// The least and the greatest finite value.
pub fn value_range(values: ArrayView3<f32>) -> Option<[f32; 2]> {
    let finite = values.iter().filter(|value| value.is_finite());
    finite
        .map(|&value| [value; 2])
        .reduce(|[min, max], [value, _]| [min.min(value), max.max(value)])
}

/// The unit of length, if it is known.
pub fn unit(space: Space) -> Option<&'static str> {
    (space != Space::Unknown).then_some("mm")
}
