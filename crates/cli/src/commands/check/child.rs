//! This program as a child process, so that a driver that crashes or hangs can be reported.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Sends a message to the parent. This fails once the parent is gone, which ends the child.
pub fn send(message: &impl Serialize) -> Result<()> {
    // A driver may have left half a line of its own.
    Ok(writeln!(io::stdout(), "\n{}", serde_json::to_string(message)?)?)
}

/// Hands each of the child's messages to `receive`. Says how the child ended, unless it ended well.
pub fn run<M: DeserializeOwned>(
    arguments: &[String],
    patience: Duration,
    mut receive: impl FnMut(M),
) -> Result<Option<String>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped());
    let mut child = command.spawn().context("cannot start a child process; try --in-process")?;
    let output = BufReader::new(child.stdout.take().expect("its output is piped"));
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        output.split(b'\n').map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    loop {
        match lines.recv_timeout(patience) {
            Ok(line) => match serde_json::from_slice(&line) {
                Ok(message) => receive(message),
                Err(_) if line.is_empty() => {}
                Err(_) => writeln!(io::stderr(), "{}", String::from_utf8_lossy(&line))?,
            },
            Err(RecvTimeoutError::Timeout) => {
                // Not waited for: a process that is stuck in a driver may never end.
                child.kill()?;
                return Ok(Some(format!("was stopped after {patience:?} without an answer")));
            }
            Err(RecvTimeoutError::Disconnected) => {
                let status = child.wait()?;
                return Ok((!status.success()).then(|| format!("crashed ({status})")));
            }
        }
    }
}
