//! `pointmill check`

mod child;
mod outcome;

use std::time::Duration;

use anyhow::{Result, bail};
use clap::Args;
use pointmill::{BackendKind, Engine};
use pointmill_conformance::{Checker, Operation, Selection, Verdict, cases, parse_backend};
use serde_json::json;

use outcome::{Event, Outcome};

use super::devices::{Device, Listing, Unavailable};
use crate::flags::{BACKENDS, Common};
use crate::progress;
use crate::summary::{print, printable, table};

#[derive(Args)]
#[command(after_help = "\
Without --backend every device is checked, and a backend that has none is only mentioned.
A backend that is named must have one.

Examples:
  pointmill check
  pointmill check --backend cuda --operation sample --random 1000
  compute-sanitizer pointmill check --backend cuda --small --in-process")]
pub struct Check {
    #[arg(long, help = operation_help())]
    operation: Option<Operation>,
    /// Only the cases whose name contains this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// Only the small cases
    #[arg(long)]
    small: bool,
    /// Add this many random cases of each operation
    #[arg(long, value_name = "N", default_value_t = 0)]
    random: u64,
    /// The seed of the first random case
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Give up on an operation when one of its cases takes longer than this
    #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = seconds)]
    time_limit: Duration,
    /// Run in this process and without a time limit, for debuggers and sanitizers
    #[arg(long)]
    in_process: bool,
    /// Be the child process: print an event on each line
    #[arg(long, hide = true, requires = "operation")]
    worker: bool,
}

fn operation_help() -> String {
    let [others @ .., last] = Operation::ALL.map(Operation::name);
    format!("Only this operation: {} or {last}", others.join(", "))
}

fn seconds(text: &str) -> Result<Duration, String> {
    Duration::try_from_secs_f64(crate::flags::numbers::positive(text)?)
        .map_err(|error| error.to_string())
}

impl Check {
    pub fn run(self, common: &Common) -> Result<()> {
        if let (true, Some(operation)) = (self.worker, self.operation) {
            let engine = common.engine(0, false).map_err(|error| error.to_string());
            return self.check_here(engine, operation, |event| child::send(&event));
        }
        let operations = self.operation.map_or(Operation::ALL.to_vec(), |one| vec![one]);
        let listing = self.devices(common)?;
        let mut results = Vec::new();
        for device in &listing.devices {
            let outcomes = operations.iter().map(|&operation| self.check(device, operation));
            results.push((device, outcomes.collect::<Result<Vec<_>>>()?));
        }
        print(&match common.json {
            true => as_json(&results, &listing),
            false => as_text(&results, &listing),
        })?;
        let outcomes = || results.iter().flat_map(|(_, outcomes)| outcomes);
        match outcomes().map(|outcome| outcome.failed).sum::<usize>() {
            0 if outcomes().all(|outcome| outcome.passed == 0) => bail!("no case was run"),
            0 => Ok(()),
            1 => bail!("1 case failed"),
            failed => bail!("{failed} cases failed"),
        }
    }

    fn selection(&self) -> Selection {
        Selection {
            filter: self.filter.clone(),
            small_only: self.small,
            random: self.random,
            first_seed: self.seed,
        }
    }

    fn devices(&self, common: &Common) -> Result<Listing> {
        let mut listing = Listing::default();
        for backend in common.backend().map_or(BACKENDS.to_vec(), |one| vec![one]) {
            let found = if self.in_process {
                Listing::of(&[backend], Device::from)
            } else {
                self.list_in_child(backend)?
            };
            listing.devices.extend(found.devices);
            listing.unavailable.extend(found.unavailable);
        }
        if let (Some(_), [Unavailable { reason, .. }]) =
            (common.backend(), &listing.unavailable[..])
        {
            bail!("{reason}");
        }
        if let Some(index) = common.device {
            listing.devices.retain(|device| device.index == index);
            if listing.devices.is_empty() {
                bail!("there is no device {index}; `pointmill devices` lists them");
            }
        }
        Ok(listing)
    }

    /// A broken driver can crash or hang as soon as it is asked for its devices.
    fn list_in_child(&self, backend: BackendKind) -> Result<Listing> {
        let mut listing = Listing::default();
        let arguments = ["devices", "--json", "--untested", "--backend", &backend.to_string()]
            .map(String::from);
        if let Some(fault) = child::run(&arguments, self.time_limit, |found| listing = found)? {
            bail!("listing the devices of {backend} {fault}; check the others with --backend");
        }
        Ok(listing)
    }

    fn check(&self, device: &Device, operation: Operation) -> Result<Outcome> {
        let name = operation.name();
        let bar = progress::bar(
            format!("{} {name}", device.label()),
            cases(operation, &self.selection()).count() as u64,
        );
        let mut outcome = Outcome::new(name);
        let mut record = |event: Event| {
            bar.inc(u64::from(matches!(event, Event::Started(_))));
            outcome.record(event);
        };
        if self.in_process {
            let open = |backend| {
                Engine::with_device(backend, device.index).map_err(|error| error.to_string())
            };
            self.check_here(parse_backend(&device.backend).and_then(open), operation, |event| {
                record(event);
                Ok(())
            })?;
            return Ok(outcome);
        }
        let mut arguments = vec![
            "check".into(),
            "--worker".into(),
            format!("--backend={}", device.backend),
            format!("--device={}", device.index),
            format!("--operation={name}"),
            format!("--filter={}", self.filter),
            format!("--random={}", self.random),
            format!("--seed={}", self.seed),
        ];
        arguments.extend(self.small.then(|| "--small".into()));
        let fault = child::run(&arguments, self.time_limit, record)?;
        outcome.end(fault);
        Ok(outcome)
    }

    fn check_here(
        &self,
        engine: Result<Engine, String>,
        operation: Operation,
        mut report: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        match engine {
            Ok(engine) => {
                let checker = Checker::new(&engine, operation);
                for case in cases(operation, &self.selection()) {
                    report(Event::Started(case.name().into()))?;
                    report(checker.check(&case).into())?;
                }
                let missed = checker.paths_not_taken();
                if self.selection().has_all_named() && !missed.is_empty() {
                    report(Verdict::Failed(missed).into())?;
                }
            }
            Err(reason) => report(Event::Failed(vec![reason]))?,
        }
        report(Event::Finished)
    }
}

fn as_json(results: &[(&Device, Vec<Outcome>)], listing: &Listing) -> String {
    let entry = |(device, outcomes): &(&Device, Vec<Outcome>)| json!({"backend": device.backend, "index": device.index, "name": device.name, "operations": outcomes});
    let devices: Vec<_> = results.iter().map(entry).collect();
    format!("{}\n", json!({"devices": devices, "unavailable": listing.unavailable}))
}

fn as_text(results: &[(&Device, Vec<Outcome>)], listing: &Listing) -> String {
    let (mut rows, mut failures) = (Vec::new(), String::new());
    for (device, outcomes) in results {
        if rows.is_empty() {
            let names = outcomes.iter().map(|outcome| outcome.operation);
            rows.push(
                ["backend"].into_iter().chain(names).chain(["device"]).map(String::from).collect(),
            );
        }
        let cells = outcomes.iter().map(Outcome::to_string);
        rows.push([device.label()].into_iter().chain(cells).chain([device.name.clone()]).collect());
        for failure in outcomes.iter().flat_map(|outcome| &outcome.failures) {
            failures += &format!("FAILED on {}: {}\n", device.label(), printable(failure));
        }
    }
    let skipped = |missing: &Unavailable| {
        vec![missing.backend.clone(), format!("not checked: {}", missing.reason)]
    };
    rows.extend(listing.unavailable.iter().map(skipped));
    failures + &table(&rows)
}
