//! The options that the subcommands share.

use std::path::PathBuf;

use anyhow::{Context, Result};
use pointmill_bench::{Workload, workloads};
use serde_json::Value;

#[derive(Clone, clap::Args)]
pub struct Options {
    /// Any of cuda, opencl and cpu
    #[arg(long, value_delimiter = ',', default_value = "cpu")]
    pub backend: Vec<String>,
    /// Only these workloads; a name may end in *
    #[arg(long, value_delimiter = ',', value_name = "NAME")]
    pub only: Vec<String>,
    /// Change a field of each workload's task, such as k=16 or f64=true
    #[arg(long, value_name = "FIELD=VALUE")]
    pub set: Vec<String>,
    /// Force this path where the operation has it; `all` times every path
    #[arg(long)]
    pub strategy: Option<String>,
    /// The least number of timed calls
    #[arg(long, default_value_t = 9)]
    pub runs: usize,
    /// Do not compare results with the CPU's
    #[arg(long)]
    pub no_verify: bool,
    /// Also print each time as a multiple of the one in this earlier file of figures
    #[arg(long, value_name = "FILE")]
    pub against: Option<PathBuf>,
    /// The commit to record
    #[arg(long)]
    pub commit: Option<String>,
    /// Write the figures here, as JSON
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Options {
    pub fn workloads(&self) -> Result<Vec<Workload>> {
        let chosen = workloads(&self.only)?;
        if self.set.is_empty() {
            return Ok(chosen);
        }
        let change = |text: &String| {
            let (field, value) = text.split_once('=').context("--set takes FIELD=VALUE")?;
            Ok((field.to_owned(), value.parse().unwrap_or(Value::from(value))))
        };
        let changes = self.set.iter().map(change).collect::<Result<_>>()?;
        chosen.iter().map(|workload| workload.changed(&self.set.join(","), &changes)).collect()
    }
}
