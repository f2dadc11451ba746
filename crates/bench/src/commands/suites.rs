//! The subcommands that time workloads and their variants.

use anyhow::Result;
use pointmill::BackendKind;
use pointmill_bench::{Contender, Workload};

use super::options::Options;
use super::runner::{Figures, Runner};

/// Larger workloads show their growth from a tenth of their size.
const MOST_GROWN_ITEMS: usize = 400_000_000;

const LEAST_SWEPT_ITEMS: usize = 1000;

/// Gives `each` the chosen workloads in turn.
fn for_each(
    mut runner: Runner,
    mut each: impl FnMut(&mut Runner, &Workload) -> Result<()>,
) -> Result<()> {
    runner.options.workloads()?.iter().try_for_each(|workload| each(&mut runner, workload))?;
    runner.report.finish()
}

fn time(figures: &Figures) -> String {
    let change =
        figures.earlier_ms.map(|earlier| format!(" [{:.2}x before]", figures.ms / earlier));
    format!("{} {:>9.3} ms{}", figures.label, figures.ms, change.unwrap_or_default())
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

fn same_contender<'a>(all: &'a [Figures], one: &Figures) -> Option<&'a Figures> {
    all.iter().find(|other| other.label == one.label)
}

pub fn run(options: Options) -> Result<()> {
    for_each(Runner::new(options)?, |runner, workload| {
        let all = runner.measure(workload);
        let mut columns: Vec<_> = all.iter().map(time).collect();
        if let Some(target) = &workload.gpu {
            let rival = target.rivals.iter().map(|rival| rival.ms).reduce(f64::min);
            let rival = rival.map(|ms| format!(", rival {ms}")).unwrap_or_default();
            columns.push(format!("| H100 must {}, aim {}{rival}", target.must_ms, target.aim_ms));
            let on = |backend| all.iter().find(|figures| figures.backend == backend);
            let (cuda, opencl) = (on(BackendKind::Cuda), on(BackendKind::OpenCl));
            if cuda.is_some_and(|cuda| cuda.ms > target.must_ms) {
                columns.push("CUDA IS SLOWER THAN IT MUST BE".into());
            }
            if opencl.is_some_and(|opencl| opencl.ms > 3.0 * target.must_ms + 0.1) {
                columns.push("OPENCL IS SLOWER THAN IT MUST BE".into());
            }
        }
        runner.report.print(&workload.name, columns)
    })
}

/// Times each workload that has `variants`, and then those as multiples of it.
fn compare(options: Options, variants: fn(&Workload) -> Result<Vec<Workload>>) -> Result<()> {
    for_each(Runner::new(options)?, |runner, workload| {
        let mut variants = variants(workload)?;
        if variants.is_empty() {
            return Ok(());
        }
        // Those that share the workload's input go first, while the runner still has it.
        variants.sort_by_key(|variant| !variant.task.shares_input_with(&workload.task));
        let usual = runner.measure(workload);
        runner.report.print(&workload.name, usual.iter().map(time))?;
        for variant in variants {
            let column = |figures: &Figures| match same_contender(&usual, figures) {
                Some(usual) => {
                    let times = figures.ms / usual.ms;
                    let a_byte = times * usual.moved_bytes as f64 / figures.moved_bytes as f64;
                    format!("{} ({times:.2}x, {a_byte:.2}x a byte)", time(figures))
                }
                None => time(figures),
            };
            let all = runner.measure(&variant);
            runner.report.print(&variant.name, all.iter().map(column))?;
        }
        Ok(())
    })
}

pub fn nearby(options: Options) -> Result<()> {
    compare(options, Workload::nearby)
}

pub fn skew(options: Options) -> Result<()> {
    compare(options, Workload::skewed)
}

pub fn sweep(options: Options) -> Result<()> {
    for_each(Runner::new(options)?, |runner, workload| {
        let halvings = (workload.task.items() / LEAST_SWEPT_ITEMS).max(1).ilog2() as i32;
        let mut sizes: Vec<_> = (-halvings..=0).map(|n| workload.scaled(2f64.powi(n))).collect();
        sizes.dedup_by(|a, b| a.name == b.name);
        let mut previous = Vec::new();
        for size in sizes {
            let all = runner.measure(&size);
            let column = |figures: &Figures| {
                let step = same_contender(&previous, figures).map_or(1.0, |p| figures.ms / p.ms);
                format!("{} ({step:.2}x the last)", time(figures))
            };
            runner.report.print(&size.name, all.iter().map(column))?;
            previous = all;
        }
        Ok(())
    })
}

pub fn growth(options: Options) -> Result<()> {
    for_each(Runner::new(options)?, |runner, workload| {
        let can_grow = 10 * workload.task.items().max(workload.task.entries()) <= MOST_GROWN_ITEMS;
        let factors = if can_grow { [1.0, 10.0] } else { [0.1, 1.0] };
        let [small, large] = factors.map(|factor| workload.scaled(factor));
        let (before, after) = (runner.measure(&small), runner.measure(&large));
        let mut columns = Vec::new();
        for figures in &after {
            let (label, Some(before)) = (&figures.label, same_contender(&before, figures)) else {
                continue;
            };
            let time = figures.ms / before.ms;
            let memory = figures.peak_bytes as f64 / before.peak_bytes as f64;
            runner.report.record(&large.name, format!("{label}_time_growth"), time);
            runner.report.record(&large.name, format!("{label}_memory_growth"), memory);
            columns.push(format!("{label} {time:>5.1}x the time, {memory:>5.1}x the memory"));
        }
        runner.report.print(&large.name, columns)
    })
}

pub fn threads(options: Options) -> Result<()> {
    let mut runner = Runner::new(options)?;
    let most = rayon::current_num_threads();
    let counts = (0..).map(|n| 1 << n).take_while(|&count| count < most).chain([most]);
    runner.contenders = counts.map(Contender::on_threads).collect::<Result<_>>()?;
    for_each(runner, |runner, workload| {
        let all = runner.measure(workload);
        let column = |figures| format!("{} ({:.1}x)", time(figures), all[0].ms / figures.ms);
        runner.report.print(&workload.name, all.iter().map(column))
    })
}

pub fn memory(options: Options) -> Result<()> {
    for_each(Runner::new(Options { runs: 1, ..options })?, |runner, workload| {
        let allowance = workload.task.scratch_allowance();
        let column = |figures: &Figures| {
            let verdict = if figures.scratch_bytes > allowance { " TOO MUCH" } else { "" };
            format!("{} {:>8.1} MiB{verdict}", figures.label, mebibytes(figures.scratch_bytes))
        };
        let all = runner.measure(workload);
        runner.report.record(&workload.name, "allowance_bytes", allowance);
        let allowed = format!("| allowed {:.1} MiB", mebibytes(allowance));
        runner.report.print(&workload.name, all.iter().map(column).chain([allowed]))
    })
}
