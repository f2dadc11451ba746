//! The serial reference as the rasterizer's peer: no other library rasterizes this way on a CPU.

use std::time::Instant;

use anyhow::{Result, anyhow, bail, ensure};
use pointmill::ndarray::{Ix2, Ix4};
use pointmill::{BackendKind, Engine};
use pointmill_bench::{Task, median_ms};
use pointmill_conformance::reference::rasterize::{Radius, Scene};

use super::options::Options;
use super::report::Report;

pub fn measure(options: Options) -> Result<()> {
    let mut report = Report::new(&options);
    for workload in options.workloads()? {
        let ms = time(&workload.task, options.runs)?;
        report.record(&workload.name, "reference_ms", ms);
        report.print(&workload.name, [format!("reference {ms:.3} ms")])?;
    }
    report.finish()
}

fn time(task: &Task, runs: usize) -> Result<f64> {
    let Task::Rasterize(wanted) = task else { bail!("choose a rasterize workload with --only") };
    let (cpu, inputs) = (Engine::with_backend(BackendKind::Cpu)?, task.inputs()?);
    let points = inputs.get("points")?.view().host::<f32, Ix2>()?.to_owned();
    let scene = Scene::new(points, Radius::Uniform(wanted.radius()), wanted.image());
    let rasterize = || scene.rasterize(wanted.k()).map_err(|refusal| anyhow!("{refusal:?}"));
    let ours = task.call(&cpu, &inputs)?()?;
    let agrees = ours.get("indices")?.view().host::<i32, Ix4>()? == rasterize()?.indices;
    ensure!(agrees, "the reference finds other points than the CPU backend");
    median_ms(runs, || {
        let start = Instant::now();
        let _fragments = rasterize()?;
        Ok(start.elapsed())
    })
}
