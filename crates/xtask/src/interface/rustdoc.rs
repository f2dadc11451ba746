//! Asking rustdoc for the public items of a crate.

use std::env;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use public_api::{Builder, PublicItem};

/// Set where cargo calls this program in place of rustdoc.
const STANDING_IN: &str = "XTASK_IS_RUSTDOC";

/// If cargo has called this program as rustdoc, runs the real one and exits.
///
/// Rustdoc's JSON is unstable. Given to cargo, the variable that allows it would make every
/// dependency build again, so only rustdoc gets it.
pub fn stand_in_for_rustdoc() -> Result<()> {
    if env::var_os(STANDING_IN).is_none() {
        return Ok(());
    }
    let mut rustdoc = Command::new("rustdoc");
    let status = rustdoc.env("RUSTC_BOOTSTRAP", "1").args(env::args_os().skip(1)).status();
    std::process::exit(status.context("running rustdoc")?.code().unwrap_or(1))
}

/// Without the implementations that every type has.
pub fn public_items(root: &Path, package: &str) -> Result<Vec<PublicItem>> {
    let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| root.join("target"), Into::into);
    let status = Command::new(env!("CARGO"))
        .current_dir(root)
        .env("RUSTDOC", env::current_exe()?)
        .env(STANDING_IN, "1")
        .args(["rustdoc", "--quiet", "--locked", "--lib", "--package", package, "--target-dir"])
        .arg(&target)
        .args((package == "pointmill").then_some("--features=cudarc-0-19"))
        .args(["--", "-Zunstable-options", "--output-format=json", "--deny=warnings"])
        .status()?;
    ensure!(status.success(), "documenting {package} failed");
    let json = root.join(target).join(format!("doc/{}.json", package.replace('-', "_")));
    Ok(Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?.into_items().collect())
}
