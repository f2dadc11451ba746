//! The `pointmill` program.

mod classes;
mod commands;
mod failure;
mod flags;
mod inputs;
mod interrupt;
mod log;
mod matrix;
mod picture;
mod progress;
mod subset;
mod summary;
mod surface;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use commands::Command;
use flags::Common;

/// It reuses freed pages and asks for huge ones. Faulting in new pages is much of a file job's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Thin, voxelize, render and mesh point clouds and volumes, with the same bytes on CUDA, OpenCL
/// and the CPU
#[derive(Parser)]
#[command(
    name = "pointmill",
    version,
    after_help = "\
Examples:
  pointmill demo
  pointmill sample survey.laz -o thin.laz --cell-size 0.1
  pointmill render survey.laz -o survey.png
  pointmill mesh scan.nii.gz -o bone.stl --level 300.5 --inside above
  pointmill fuse frames/ -o room.ply --spacing 0.01

Exit status: 0 done, 1 failed, 2 wrong usage."
)]
struct Program {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

fn main() -> ExitCode {
    let Program { command, common } = Program::parse();
    failure::silence_caught_panics();
    interrupt::clean_up_on_signals();
    let outcome = log::start().and_then(|()| command.run(&common, Program::command));
    outcome.map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_flags_clash() {
        super::Program::command().debug_assert();
    }
}
