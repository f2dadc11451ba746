//! Chores of the workspace, run as `cargo xtask`.

mod interface;
mod kernels;
mod process;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
enum Chore {
    /// Make the kernels' Rust bindings and their PTX, which are both committed.
    Kernels {
        /// Change nothing, and fail if a committed file is stale.
        #[arg(long)]
        check: bool,
        /// Leave the PTX alone, which needs no compiler.
        #[arg(long)]
        no_ptx: bool,
        /// The CUDA 12.4 compiler.
        #[arg(long, env = "NVCC", default_value = "nvcc")]
        nvcc: PathBuf,
    },
    /// Fail unless today's PTX has been checked on a GPU, or record that it has.
    Checked {
        /// The output of `.ci/card`, to record.
        log: Option<PathBuf>,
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
        Chore::Kernels { check, no_ptx, nvcc } => {
            kernels::update(&root, (!no_ptx).then_some(&nvcc), check)
        }
        Chore::Checked { log: Some(log) } => kernels::write_record(&root, &log),
        Chore::Checked { log: None } => kernels::check_record(&root),
        Chore::Interface { check } => interface::update(&root, check),
    }
}
