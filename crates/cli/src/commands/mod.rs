//! One module for each command.

mod check;
mod convert;
mod demo;
mod denoise;
mod devices;
mod fuse;
mod info;
mod invert;
mod mesh;
mod neighbors;
mod render;
mod sample;
mod voxelize;

use anyhow::Result;
use clap::Subcommand;
use clap_complete::Shell;

use crate::flags::Common;
use crate::summary;

#[derive(Subcommand)]
pub enum Command {
    /// Mesh, thin, voxelize and draw a generated scene, and write a picture and a mesh
    Demo(demo::Demo),
    /// List the devices, and say which are refused and why a backend has none
    Devices(devices::Devices),
    /// Check that this machine's devices give the documented bytes
    Check(check::Check),
    /// Describe point files or volumes
    Info(info::Info),
    /// Merge, filter and convert point files, without thinning
    Convert(convert::Convert),
    /// Thin point clouds to one point in each grid cell, or to a number of points
    Sample(sample::Sample),
    /// Remove stray points
    Denoise(denoise::Denoise),
    /// Group points by grid cell
    Voxelize(voxelize::Voxelize),
    /// Find each point's nearest neighbours, or all within a radius
    Neighbors(neighbors::Neighbors),
    /// Turn each row's list of neighbours into each target's list of rows
    Invert(invert::Invert),
    /// Draw a point cloud, or write each pixel's nearest points
    Render(render::Render),
    /// Extract a surface from a volume
    Mesh(mesh::Mesh),
    /// Fuse a folder of depth frames into a coloured mesh, or into a volume
    Fuse(fuse::Fuse),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  source <(pointmill completions bash)")]
    Completions {
        /// The shell that will run the script
        shell: Shell,
    },
}

impl Command {
    /// `program` describes the whole command line, from which completions are made.
    pub fn run(self, common: &Common, program: fn() -> clap::Command) -> Result<()> {
        let summary = match self {
            Self::Devices(command) => return command.run(common),
            Self::Check(check) => return check.run(common),
            Self::Completions { shell } => return completions(shell, program()),
            Self::Demo(demo) => demo.run(common),
            Self::Info(info) => info.run(),
            Self::Convert(convert) => convert.run(),
            Self::Sample(sample) => sample.run(common),
            Self::Denoise(denoise) => denoise.run(common),
            Self::Voxelize(voxelize) => voxelize.run(common),
            Self::Neighbors(neighbors) => neighbors.run(common),
            Self::Invert(invert) => invert.run(common),
            Self::Render(render) => render.run(common),
            Self::Mesh(mesh) => mesh.run(common),
            Self::Fuse(fuse) => fuse.run(common),
        };
        summary?.print(common.json)
    }
}

fn completions(shell: Shell, mut program: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "pointmill", &mut script);
    summary::print(&String::from_utf8_lossy(&script))
}
