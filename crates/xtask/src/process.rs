//! Running other programs.

use std::process::Command;

use anyhow::{Context, Result, ensure};

/// What `command` prints, if it succeeds.
pub fn run(command: &mut Command) -> Result<String> {
    let output =
        command.output().with_context(|| format!("running {:?}", command.get_program()))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed:\n{errors}");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
