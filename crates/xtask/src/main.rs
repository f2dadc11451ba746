//! Chores of the workspace, run as `cargo xtask`.

mod interface;
mod kernels;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;

#[derive(Parser)]
enum Chore {
    /// Compile the CUDA kernels to the PTX that is committed and embedded.
    Kernels {
        /// Change nothing, and fail if the committed PTX is stale.
        #[arg(long)]
        check: bool,
        /// The CUDA 12.4 compiler.
        #[arg(long, env = "NVCC", default_value = "nvcc")]
        nvcc: PathBuf,
    },
    /// List what is public in the Rust libraries, in `interface/`.
    Interface {
        /// Change nothing, and fail if a listing is stale.
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    interface::stand_in_for_rustdoc()?;
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    match Chore::parse() {
        Chore::Kernels { check, nvcc } => kernels::update(&root, &nvcc, check),
        Chore::Interface { check } => interface::update(&root, check),
    }
}

fn run(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("running {:?}", command.get_program()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
