//! Listing the public items of the libraries, so that a change to one shows in a diff.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::run;

/// Each listing, and the crates in it. `pointmill` re-exports the items of `pointmill-core`.
const LISTINGS: [(&str, &[&str]); 2] =
    [("pointmill", &["pointmill", "pointmill-core"]), ("pointmill-io", &["pointmill-io"])];

pub fn update(root: &Path, check: bool) -> Result<()> {
    for (name, crates) in LISTINGS {
        let path = root.join(format!("interface/{name}.txt"));
        let items = crates.iter().map(|name| public_items(root, name));
        let listing = items.collect::<Result<String>>()?;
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
    println!("the listings of {} libraries are current", LISTINGS.len());
    Ok(())
}

fn only_in(text: &str, other: &str, mark: char) -> String {
    let other: BTreeSet<_> = other.lines().collect();
    text.lines()
        .filter(|line| !other.contains(line))
        .map(|line| format!("{mark} {line}\n"))
        .collect()
}

fn public_items(root: &Path, name: &str) -> Result<String> {
    // Rustdoc's JSON is unstable. The variable that allows it would make other builds start over.
    let target = root.join("target/interface");
    run(Command::new(env!("CARGO"))
        .current_dir(root)
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["rustdoc", "--locked", "--lib", "--package", name, "--target-dir"])
        .arg(&target)
        .args(["--", "-Zunstable-options", "--output-format=json", "--deny=warnings"]))?;
    let json = target.join(format!("doc/{}.json", name.replace('-', "_")));
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // Of the automatic traits, these are the ones that programs depend on.
    let incidental = ["Freeze", "Unpin", "UnwindSafe"].map(|name| format!("{name} for "));
    let lines = api.items().map(|item| format!("{item}\n"));
    Ok(lines.filter(|line| !incidental.iter().any(|name| line.contains(name))).collect())
}
