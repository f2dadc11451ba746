//! Checking and timing one workload on every contender.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pointmill::{BackendKind, Engine};
use pointmill_bench::{Arrays, Contender, Task, Workload, median_ms, time_call};
use serde_json::Value;

use super::options::Options;
use super::report::Report;

/// What one contender took for one workload.
pub struct Figures {
    pub label: String,
    pub backend: BackendKind,
    pub ms: f64,
    /// Its time in the file of `--against`.
    pub earlier_ms: Option<f64>,
    /// The most that a call held beside its input.
    pub peak_bytes: u64,
    /// That, less the result.
    pub scratch_bytes: u64,
    /// The input and the result.
    pub moved_bytes: u64,
}

pub struct Runner {
    pub options: Options,
    pub report: Report,
    pub contenders: Vec<Contender>,
    /// Gives the expected results.
    cpu: Engine,
    /// The file of `--against`, or null.
    earlier: Value,
    /// The last input that was made, which the next task may share.
    made: Option<(Task, Arrays)>,
}

impl Runner {
    /// A backend that does not open is a failure, but the others are still measured.
    pub fn new(options: Options) -> Result<Self> {
        let earlier = options.against.as_deref().map(read_figures).transpose()?.unwrap_or_default();
        let mut report = Report::new(&options);
        let open = |name: &String| report.attempt("open", name, || Contender::open(name));
        let contenders: Vec<_> = options.backend.iter().filter_map(open).collect();
        contenders.iter().for_each(|contender| report.add_device(&contender.engine));
        let cpu = Engine::with_backend(BackendKind::Cpu)?;
        Ok(Self { options, report, contenders, cpu, earlier, made: None })
    }

    /// The figures of the contenders that gave the right result.
    pub fn measure(&mut self, workload: &Workload) -> Vec<Figures> {
        let Workload { name, task, .. } = workload;
        let contenders = match &self.options.strategy {
            Some(strategy) => {
                let forced = |contender: &Contender| contender.forced(task.operation(), strategy);
                self.contenders.iter().flat_map(forced).collect()
            }
            None => self.contenders.clone(),
        };
        let prepare = || {
            let kept = self.made.take().filter(|(last, _)| last.shares_input_with(task));
            let inputs = kept.map_or_else(|| task.inputs(), |(_, inputs)| Ok(inputs))?;
            self.made = Some((task.clone(), inputs.clone()));
            let expected = (!self.options.no_verify).then(|| task.call(&self.cpu, &inputs)?());
            Ok((expected.transpose()?, inputs))
        };
        let Some((expected, inputs)) = self.report.attempt(name, "input", prepare) else {
            return Vec::new();
        };
        self.report.record(name, "items", task.items());
        let mut all = Vec::new();
        for contender in &contenders {
            let (label, runs) = (&contender.label, self.options.runs);
            let work = || measure_one(contender, task, &inputs, expected.as_ref(), runs);
            if let Some(figures) = self.report.attempt(name, label, || contender.install(work)) {
                self.report.record(name, format!("{label}_ms"), figures.ms);
                self.report.record(name, format!("{label}_scratch_bytes"), figures.scratch_bytes);
                self.report.record(name, "moved_bytes", figures.moved_bytes);
                let earlier_ms = self.earlier["workloads"][name][format!("{label}_ms")].as_f64();
                all.push(Figures { earlier_ms, ..figures });
            }
            contender.engine.release_memory();
        }
        drop(expected);
        self.cpu.release_memory();
        all
    }
}

fn read_figures(path: &Path) -> Result<Value> {
    let read = || -> Result<Value> {
        let figures: Value = serde_json::from_slice(&std::fs::read(path)?)?;
        ensure!(figures["workloads"].is_object(), "it has no workloads");
        Ok(figures)
    };
    read().with_context(|| format!("reading {}", path.display()))
}

fn measure_one(
    contender: &Contender,
    task: &Task,
    inputs: &Arrays,
    expected: Option<&Arrays>,
    runs: usize,
) -> Result<Figures> {
    let engine = &contender.engine;
    let backend = engine.device().backend;
    let inputs = inputs.upload(engine)?;
    let call = task.call(engine, &inputs)?;
    engine.synchronize()?;
    engine.release_memory();
    let before = engine.memory_use();
    let result = call()?;
    engine.synchronize()?;
    let after = engine.memory_use();
    if let Some(expected) = expected {
        result.check_against(expected).context("the result is not the CPU's")?;
    }
    let moved_bytes = inputs.bytes() + result.bytes();
    drop(result);
    Ok(Figures {
        label: contender.label.clone(),
        backend,
        ms: median_ms(runs, || time_call(engine, &call))? / task.repeats() as f64,
        earlier_ms: None,
        peak_bytes: after.peak.saturating_sub(before.in_use),
        scratch_bytes: after.peak.saturating_sub(after.in_use),
        moved_bytes,
    })
}
