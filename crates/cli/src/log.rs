//! Showing the libraries' `tracing` events on standard error.

use anyhow::Result;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use crate::failure::Usage;

const VARIABLE: &str = "POINTMILL_LOG";

/// Nothing is logged unless the variable names a level, or `TARGET=LEVEL` pairs.
pub fn start() -> Result<()> {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(());
    };
    let targets: Targets = text.to_string_lossy().parse().map_err(|error| {
        Usage(format!("{VARIABLE} is {text:?}, but it must be a level such as debug: {error}"))
    })?;
    let lines = fmt::layer().with_timer(fmt::time::uptime()).with_writer(std::io::stderr);
    tracing_subscriber::registry().with(lines).with(targets).init();
    Ok(())
}
