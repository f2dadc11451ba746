//! Embeds the digests of the snapshots, so that the runner needs no files.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=snapshots");
    let mut rows = Vec::new();
    for entry in fs::read_dir("snapshots")? {
        let path = entry?.path();
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".snap"));
        if let Some(name) = name {
            let text = fs::read_to_string(&path)?;
            let digests = text.lines().filter_map(|line| line.strip_prefix("  digest "));
            rows.push(format!("({name:?}, &{:?})", digests.collect::<Vec<_>>()));
        }
    }
    rows.sort();
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("digests.rs"), format!("&[{}]", rows.join(",\n")))
}
