//! The record of the checks that only a GPU can run, and whether it speaks of today's PTX.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use twox_hash::XxHash64;

use super::source::Source;

const RECORD: &str = "kernels-cuda/checked.txt";
/// How `.ci/card` ends when everything has passed.
const PASSED: &str = "all checks passed";

/// The first line of a current record. A comment in the sources changes only a PTX file's banner.
fn heading(root: &Path) -> Result<String> {
    let files = Source::all(root, "kernels-cuda/ptx")?;
    let code: String = files.iter().flat_map(|file| file.text.lines().skip(1)).collect();
    Ok(format!("ptx {:016x}\n", XxHash64::oneshot(0, code.as_bytes())))
}

/// Keeps `log`, the output of `.ci/card`, under the hash of the PTX.
pub fn write_record(root: &Path, log: &Path) -> Result<()> {
    let text = fs::read_to_string(log).with_context(|| format!("reading {}", log.display()))?;
    ensure!(text.trim_end().ends_with(PASSED), "{} does not end with `{PASSED}`", log.display());
    Ok(fs::write(root.join(RECORD), heading(root)? + &text)?)
}

pub fn check_record(root: &Path) -> Result<()> {
    let record = fs::read_to_string(root.join(RECORD)).context(RECORD)?;
    ensure!(
        record.starts_with(&heading(root)?),
        "the PTX has changed since it was checked on a GPU: run `.ci/card` on one"
    );
    println!("the PTX is that which was checked on a GPU");
    Ok(())
}
