//! From a result of marching cubes to a finished file, for `mesh` and `fuse`.

mod measure;

use std::path::Path;

use anyhow::Result;
use clap::Args;
use indicatif::HumanCount;
use pointmill::finishing::{self, PartOptions, Surface, Topology};
use pointmill::limits::MAX_SMOOTHING_ROUNDS;
use pointmill::{Engine, Real};
use pointmill_io::{Format, Space, WriteOptions, expect_memory, write_mesh};
use pointmill_stream::file_mesh;
use serde_json::json;

use crate::flags::numbers;
use crate::summary::Summary;

/// About what the steps hold for each face at their peak: smoothing, and counting the edges.
const BYTES_PER_FACE: [u128; 2] = [130, 50];

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Finishing")]
pub struct Finishing {
    /// Keep only the connected part with the most faces
    #[arg(long)]
    largest: bool,
    /// Drop the connected parts with fewer faces than this
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    min_faces: Option<usize>,
    /// Smooth for this many rounds, without shrinking; 10 take out the steps of voxels
    #[arg(long, value_name = "N", value_parser = numbers::within::<0, MAX_SMOOTHING_ROUNDS>)]
    smooth: Option<usize>,
}

impl Finishing {
    /// Finishes `mesh`, writes it to `output` and describes it.
    pub fn write<T: Real>(
        &self,
        engine: &Engine,
        mesh: pointmill::Mesh<T>,
        space: Space,
        output: &Path,
        summary: &mut Summary,
    ) -> Result<Written> {
        let mut surface = Surface::from_mesh(&mesh)?;
        drop(mesh);
        let found = surface.faces.len();
        let bytes = found as u128 * BYTES_PER_FACE[usize::from(self.smooth.is_none())];
        expect_memory(bytes, &format!("finishing a mesh of {found} faces"))?;

        let mut dropped = [0; 2];
        if self.largest || self.min_faces.is_some() {
            let min_faces = self.min_faces.unwrap_or(0);
            let options = PartOptions::default().largest(self.largest).min_faces(min_faces);
            let kept = finishing::keep_parts(&mut surface, &options)?;
            dropped = [kept.dropped_parts, kept.dropped_faces];
            if surface.faces.is_empty() && found > 0 {
                summary
                    .warn(format!("no part has the {min_faces} faces that --min-faces asks for"));
            }
        }
        if let Some(rounds) = self.smooth {
            finishing::smooth(engine, &mut surface, rounds)?;
        }
        let topology = finishing::topology(&surface)?;

        let mut mesh = file_mesh(surface)?;
        mesh.space = space;
        write_mesh(output, &mesh, &WriteOptions::default())?;
        if mesh.colors.is_some() && Format::of(output, Format::MESH_OUTPUTS)? == Format::Stl {
            summary.warn("the colours are left out, as .stl cannot hold them");
        }

        let [area, enclosed] = measure::area_and_volume(&mesh);
        let has_volume = topology.open_edges == 0 && topology.parts > 0;
        let if_any = |count: usize| (count > 0).then(|| HumanCount(count as u64).to_string());
        summary
            .add("vertices", mesh.vertices.len())
            .add("faces", mesh.faces.len())
            .add_as("parts", topology.parts, Some(self.parts_in_words(topology.parts)))
            .add("removed", json!({"parts": dropped[0], "faces": dropped[1]}))
            .add("closed", topology.is_watertight())
            .add("open_edges", topology.open_edges)
            .add("non_manifold_edges", topology.non_manifold_edges)
            .add_as("collapsed_faces", topology.collapsed_faces, if_any(topology.collapsed_faces))
            .add("area", area)
            .add("volume", has_volume.then_some(enclosed));
        Ok(Written { had_faces: found > 0, topology })
    }

    fn parts_in_words(&self, parts: usize) -> String {
        let advice = match parts > 1 && self.min_faces.is_none() {
            true => " (--largest keeps one; --min-faces N drops the small ones)",
            false => "",
        };
        format!("{}{advice}", HumanCount(parts as u64))
    }
}

/// What a command needs to know in order to give advice.
pub struct Written {
    /// Before any part was dropped.
    pub had_faces: bool,
    pub topology: Topology,
}
