//! The figures of one run, saved after every line so that a run that is cut off keeps them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use pointmill::Engine;
use serde::Serialize;
use serde_json::Value;

use super::options::Options;

#[derive(Serialize)]
pub struct Report {
    /// The first GPU, or else the processor.
    device: String,
    devices: BTreeMap<String, String>,
    commit: Option<String>,
    /// Whether each result was compared with the CPU's.
    verified: bool,
    workloads: BTreeMap<String, BTreeMap<String, Value>>,
    #[serde(skip)]
    output: Option<PathBuf>,
    #[serde(skip)]
    failures: usize,
}

fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model.trim());
    format!("{model}, {} threads", rayon::current_num_threads())
}

impl Report {
    pub fn new(options: &Options) -> Self {
        Self {
            device: processor(),
            devices: BTreeMap::from([("cpu".into(), processor())]),
            commit: options.commit.clone(),
            verified: !options.no_verify,
            workloads: BTreeMap::new(),
            output: options.output.clone(),
            failures: 0,
        }
    }

    pub fn add_device(&mut self, engine: &Engine) {
        let device = engine.device();
        if device.is_gpu && self.device == self.devices["cpu"] {
            self.device = device.name.clone();
        }
        let backend = device.backend;
        let name = self.devices.entry(backend.to_string()).or_insert_with(|| device.name.clone());
        println!("{backend}: {name}");
    }

    pub fn record(&mut self, workload: &str, key: impl Into<String>, value: impl Into<Value>) {
        self.workloads.entry(workload.into()).or_default().insert(key.into(), value.into());
    }

    /// Records an error or a panic of `work`, so that the run can go on.
    pub fn attempt<R>(
        &mut self,
        workload: &str,
        label: &str,
        work: impl FnOnce() -> Result<R>,
    ) -> Option<R> {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        let error = match outcome.unwrap_or_else(|_| Err(anyhow!("it panicked"))) {
            Ok(value) => return Some(value),
            Err(error) => format!("{error:#}"),
        };
        println!("{workload}: {label} FAILED: {error}");
        self.record(workload, format!("{label}_error"), error);
        self.failures += 1;
        None
    }

    pub fn print(&self, workload: &str, columns: impl IntoIterator<Item = String>) -> Result<()> {
        println!("{workload:<34} {}", columns.into_iter().collect::<Vec<_>>().join("  "));
        self.save()
    }

    fn save(&self) -> Result<()> {
        let Some(path) = &self.output else { return Ok(()) };
        let text = serde_json::to_string_pretty(self)? + "\n";
        std::fs::write(path, text).with_context(|| format!("writing {}", path.display()))
    }

    pub fn finish(self) -> Result<()> {
        self.save()?;
        ensure!(self.failures == 0, "{} of the measurements failed", self.failures);
        Ok(())
    }
}
