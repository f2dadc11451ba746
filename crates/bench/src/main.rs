//! `pointmill-bench`: checks and times the workloads, and writes the figures as JSON.

mod commands;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use commands::{Options, export, first_call, suites, transfers};

/// Measures pointmill. Real data is looked for in the folder that POINTMILL_DATA names.
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Time the workloads
    Run(Options),
    /// Time inputs near each workload: other sizes, grids, K, widths, f64, scan order
    Nearby(Options),
    /// Time each workload from a thousand items up to its own size, to find cliffs
    Sweep(Options),
    /// Compare time and memory at ten times the size, or at a tenth for the largest workloads
    Growth(Options),
    /// Time inputs with everything in one cell, pixel, target or row, and with many tiny clouds
    Skew(Options),
    /// Time the CPU backend on 1, 2, 4 ... threads
    Threads(Options),
    /// Compare the scratch memory of each workload with its allowance
    Memory(Options),
    /// Time copies of host arrays to the device and back
    Transfers(Options),
    /// Time opening an engine and its first call, with empty caches and then with filled ones
    FirstCall(Options),
    /// Time the serial reference on the rasterizer's workloads
    #[cfg(feature = "reference")]
    Reference(Options),
    /// Write a workload's input and the CPU's result as raw arrays, for the comparison with peers
    Export {
        /// The workload
        name: String,
        /// An existing folder
        folder: PathBuf,
    },
    /// The child process of first-call
    #[command(hide = true)]
    Once { backend: String, name: String },
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Run(options) => suites::run(options),
        Command::Nearby(options) => suites::nearby(options),
        Command::Sweep(options) => suites::sweep(options),
        Command::Growth(options) => suites::growth(options),
        Command::Skew(options) => suites::skew(options),
        Command::Threads(options) => suites::threads(options),
        Command::Memory(options) => suites::memory(options),
        Command::Transfers(options) => transfers::measure(options),
        Command::FirstCall(options) => first_call::measure(options),
        #[cfg(feature = "reference")]
        Command::Reference(options) => commands::reference::measure(options),
        Command::Export { name, folder } => export::write(name, &folder),
        Command::Once { backend, name } => first_call::once(&backend, name),
    }
}

fn main() -> ExitCode {
    match run(Arguments::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
