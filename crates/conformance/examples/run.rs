//! Runs the cases on one backend, and prints each failure.

use std::process::ExitCode;

use clap::Parser;
use pointmill::{BackendKind, Engine};
use pointmill_conformance::{Checker, Operation, Report, Selection, Verdict, cases, parse_backend};

#[derive(Parser)]
struct Arguments {
    /// cpu, cuda or opencl
    #[arg(value_parser = parse_backend)]
    backend: BackendKind,
    /// Only this operation
    #[arg(long)]
    operation: Option<Operation>,
    /// Only the cases whose name contains this
    #[arg(long, default_value = "")]
    filter: String,
    /// Only the small cases
    #[arg(long)]
    small: bool,
    /// Add this many random cases of each operation
    #[arg(long, default_value_t = 0)]
    random: u64,
    /// The seed of the first random case
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Name each case before it runs, to find one that crashes or hangs
    #[arg(long)]
    verbose: bool,
}

fn main() -> Result<ExitCode, pointmill::Error> {
    let Arguments { backend, operation, filter, small, random, seed, verbose } = Arguments::parse();
    let selection = Selection { filter, small_only: small, random, first_seed: seed };
    let engine = Engine::with_backend(backend)?;
    println!("{backend}: {}", engine.device().name);
    let (mut passed, mut failed) = (0, 0);
    for operation in operation.map_or(Operation::ALL.to_vec(), |one| vec![one]) {
        let checker = Checker::new(&engine, operation);
        let mut report = Report::default();
        for case in cases(operation, &selection) {
            if verbose {
                println!("{}", case.name());
            }
            let verdict = checker.check(&case);
            if let Verdict::Failed(failures) = &verdict {
                failures.iter().for_each(|failure| println!("FAILED {failure}"));
            }
            report.add(verdict);
        }
        println!("{operation}: {report} ({})", checker.strategies().join(", "));
        passed += report.passed;
        failed += report.failed;
    }
    Ok(if passed > 0 && failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
