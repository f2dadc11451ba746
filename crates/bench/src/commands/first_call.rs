//! The time from opening an engine to its first result, in a new process.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use pointmill::backend::Operation;
use pointmill_bench::{open_engine, time_call, workloads};

use super::options::Options;
use super::report::Report;

/// The workload that stands for `operation`.
fn usual(operation: Operation) -> String {
    String::from(match operation {
        Operation::Voxelize => "voxelize-sweep",
        Operation::Sample => "sample-cube-10m",
        Operation::Invert => "invert-random",
        Operation::Rasterize => "rasterize-100k",
        Operation::MarchingCubes => "mesh-sphere-256",
        Operation::Neighbors => "knn-cube-1m",
        Operation::Gradients => "step-render-1m",
        Operation::Fusion => "fuse-frame-10mm",
    })
}

/// Inputs are cut down to this, so that the time is that of starting.
const MOST_ITEMS: f64 = 1e6;

/// Where the drivers and pointmill keep compiled kernels.
const CACHE_VARIABLES: [&str; 3] = ["CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME"];

pub fn measure(options: Options) -> Result<()> {
    // This process opens no device: holding one would spare the children the driver's start.
    let mut report = Report::new(&Options { no_verify: true, ..options.clone() });
    let names =
        if options.only.is_empty() { Operation::ALL.map(usual).into() } else { options.only };
    for name in &names {
        let mut columns = Vec::new();
        for backend in &options.backend {
            let cache = tempfile::tempdir()?;
            let child = || in_new_process(backend, name, cache.path());
            if let Some((cold, warm)) = report.attempt(name, backend, || Ok((child()?, child()?))) {
                report.record(name, format!("{backend}_first_ever_ms"), cold);
                report.record(name, format!("{backend}_later_process_ms"), warm);
                columns.push(format!("{backend} first ever {cold:>6.0} ms, later {warm:>5.0} ms"));
            }
        }
        report.print(name, columns)?;
    }
    report.finish()
}

fn in_new_process(backend: &str, name: &str, cache: &Path) -> Result<f64> {
    let output = Command::new(std::env::current_exe()?)
        .args(["once", backend, name])
        .envs(CACHE_VARIABLES.map(|variable| (variable, cache)))
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// Prints the milliseconds that opening `backend` and one call on host arrays take.
pub fn once(backend: &str, name: String) -> Result<()> {
    let task = workloads(&[name])?.remove(0).task;
    let task = task.scaled((MOST_ITEMS / task.items() as f64).min(1.0));
    let inputs = task.inputs()?;
    let start = Instant::now();
    let engine = open_engine(backend)?;
    time_call(&engine, &task.call(&engine, &inputs)?)?;
    println!("{}", start.elapsed().as_secs_f64() * 1e3);
    Ok(())
}
