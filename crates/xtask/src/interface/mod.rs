//! Listing the public items of the libraries, so that a change to one shows in a diff.

mod listing;
mod rustdoc;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use listing::listing;
use rustdoc::public_items;
pub use rustdoc::stand_in_for_rustdoc;

/// The crates that programs depend on. `pointmill` re-exports items of `pointmill-core`.
const LIBRARIES: [&str; 3] = ["pointmill", "pointmill-io", "pointmill-stream"];

pub fn update(root: &Path, check: bool) -> Result<()> {
    let core = public_items(root, "pointmill-core")?;
    for name in LIBRARIES {
        let path = root.join(format!("interface/{name}.txt"));
        let listing = listing(&public_items(root, name)?, "pointmill_core", &core);
        if check {
            let recorded =
                fs::read_to_string(&path).with_context(|| format!("reading {name}.txt"))?;
            let changes = only_in(&recorded, &listing, '-') + &only_in(&listing, &recorded, '+');
            ensure!(
                changes.is_empty(),
                "the interface of {name} has changed:\n{changes}\
                 A line that is gone breaks programs. Record new ones with `cargo xtask interface`."
            );
        } else {
            fs::write(&path, listing).with_context(|| format!("writing {}", path.display()))?;
        }
    }
    println!("the listings of {} libraries are current", LIBRARIES.len());
    Ok(())
}

fn only_in(text: &str, other: &str, mark: char) -> String {
    let other: BTreeSet<_> = other.lines().collect();
    text.lines()
        .filter(|line| !other.contains(line))
        .map(|line| format!("{mark} {line}\n"))
        .collect()
}
