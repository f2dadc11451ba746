//! `pointmill demo`: one knot as thinned points, as voxels and as a mesh.

mod knot;
mod studio;
mod surfels;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use glam::Vec3;
use indicatif::HumanCount;
use pointmill::{
    Engine, Grid, Image, InvertOptions, MeshOptions, NeighborLists, Reduction, SampleOptions,
    Volume, VoxelizeOptions,
};
use pointmill_io::{Coordinates, Mesh, WriteOptions, write_mesh, write_png};

use surfels::Surfels;

use crate::flags::{Common, numbers};
use crate::matrix::triples;
use crate::progress;
use crate::summary::Summary;

const BEAD_CELL: f32 = 0.04;
const VOXEL_SIZE: f32 = 0.045;
/// The x where the beads give way to voxels, and where those give way to the mesh.
const SEAMS: [f32; 2] = [-0.585, 0.585];

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill demo
  pointmill demo -o /tmp/knot --backend cuda")]
pub struct Demo {
    /// The folder for demo.png and demo.ply
    #[arg(short, long, value_name = "DIR", default_value = "pointmill-demo")]
    output: PathBuf,
    /// The picture's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1440x600", value_parser = numbers::image)]
    image: Image,
}

impl Demo {
    pub fn run(self, common: &Common) -> Result<Summary> {
        let engine = common.engine(0, false)?;
        std::fs::create_dir_all(&self.output).with_context(|| self.output.display().to_string())?;
        let _progress = progress::spinner("making the demo");
        let start = Instant::now();
        let count = |items: usize| HumanCount(items as u64);
        let mut summary = Summary::default();

        let field = knot::distance_field();
        let options = MeshOptions::new(0.0)
            .spacing(f64::from(knot::SPACING))
            .origin(knot::CORNER.as_dvec3().to_array());
        let mesh = engine.marching_cubes(Volume::new(&field), &options.normals(true))?;
        let (vertices, faces): (Vec<[f32; 3]>, Vec<[u32; 3]>) =
            (triples(&mesh.vertices)?, triples(&mesh.faces)?);
        let normals = triples(mesh.normals.as_ref().expect("they were asked for"))?;
        summary.add(
            "marching_cubes",
            format!("{} samples to {} faces", count(field.len()), count(faces.len())),
        );

        let around = engine.invert_neighbors(
            NeighborLists::dense(&mesh.faces),
            &InvertOptions::new(vertices.len()),
        )?;
        let normals =
            smooth(&normals, &faces, &around.indices.to_vec()?, &around.row_splits.to_vec()?);
        summary.add(
            "invert",
            format!(
                "the faces around each of {} vertices, to smooth the normals",
                count(vertices.len())
            ),
        );

        let mut scene = Surfels::new(studio::sample_size(self.image), studio::EYE);
        let beads = thin(&engine, &mesh.vertices)?;
        summary.add(
            "sample",
            format!("{} points thinned to {}", count(vertices.len()), count(beads.len())),
        );
        scene.add_beads(beads.into_iter().filter(|bead| bead.x < SEAMS[0]), BEAD_CELL * 0.36);

        let voxels = engine
            .voxelize(&mesh.vertices, &VoxelizeOptions::new(Grid::new(f64::from(VOXEL_SIZE))))?;
        let centroids = triples(&engine.reduce(&mesh.vertices, &voxels, Reduction::Mean)?)?;
        summary.add(
            "voxelize",
            format!("{} points in {} voxels", count(vertices.len()), count(centroids.len())),
        );
        let cubes = triples(&voxels.coords)?.into_iter().zip(centroids.into_iter().map(Vec3::from));
        scene.add_cubes(
            cubes.filter(|(_, centroid)| (SEAMS[0]..SEAMS[1]).contains(&centroid.x)).collect(),
            VOXEL_SIZE,
        );

        let corners = |face: &[u32; 3]| {
            face.map(|index| {
                (Vec3::from(vertices[index as usize]), Vec3::from(normals[index as usize]))
            })
        };
        scene.add_triangles(
            faces
                .iter()
                .map(corners)
                .filter(|corners| corners[0].0.x > SEAMS[1] - VOXEL_SIZE / 2.0),
        );
        let picture = studio::photograph(&engine, &scene, self.image)?;
        summary.add(
            "rasterize",
            format!(
                "{} points, and their shadows from {} lights",
                count(scene.positions.len()),
                studio::LIGHTS
            ),
        );

        let mut file = Mesh::new(Coordinates::F32(vertices.clone()), faces);
        file.normals = Some(normals);
        file.colors = Some(vertices.iter().map(|&vertex| knot::color(vertex.into())).collect());
        let [mesh_path, picture_path] = ["demo.ply", "demo.png"].map(|name| self.output.join(name));
        write_mesh(&mesh_path, &file, &WriteOptions::default())?;
        write_png(&picture_path, picture.view())?;
        summary
            .add("seconds", start.elapsed().as_millis() as f64 / 1e3)
            .wrote(&self.output, &engine)
            .add("mesh", mesh_path.to_string_lossy())
            .add("picture", picture_path.to_string_lossy());
        Ok(summary)
    }
}

fn thin(engine: &Engine, points: &pointmill::DeviceArray<f32, ndarray::Ix2>) -> Result<Vec<Vec3>> {
    let kept = engine.sample(points, &SampleOptions::new(Grid::new(f64::from(BEAD_CELL))))?;
    Ok(triples(&engine.gather(points, &kept.indices)?)?.into_iter().map(Vec3::from_array).collect())
}

/// Each vertex's normal, averaged over the corners of the faces that `splits` list for it.
fn smooth(
    normals: &[[f32; 3]],
    faces: &[[u32; 3]],
    around: &[i32],
    splits: &[i64],
) -> Vec<[f32; 3]> {
    let average = |ends: &[i64]| {
        let corners = around[ends[0] as usize..ends[1] as usize]
            .iter()
            .flat_map(|&face| faces[face as usize]);
        corners
            .map(|corner| Vec3::from(normals[corner as usize]))
            .sum::<Vec3>()
            .normalize()
            .to_array()
    };
    splits.windows(2).map(average).collect()
}
