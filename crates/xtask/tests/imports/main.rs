//! No files of a crate import each other in a circle, so that each can be read after those it uses.

mod graph;
mod scan;

use std::fs;
use std::path::Path;

/// Each circle of the crate whose root is `file`, as `a.rs -> b.rs`.
fn circles(file: &Path) -> Vec<String> {
    let short =
        |other: &&Path| other.strip_prefix(file.parent().unwrap()).unwrap().display().to_string();
    let show = |circle: &Vec<&Path>| circle.iter().map(short).collect::<Vec<_>>().join(" -> ");
    graph::circles(&scan::modules(file)).iter().map(show).collect()
}

#[test]
fn no_crate_has_an_import_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folders = [root.join("crates"), root].map(|folder| fs::read_dir(folder).unwrap());
    let (mut crates, mut found) = (0, Vec::new());
    for folder in folders.into_iter().flatten().map(Result::unwrap) {
        let name = folder.file_name().into_string().unwrap();
        let roots = ["src/lib.rs", "src/main.rs"].map(|file| folder.path().join(file));
        for file in roots.iter().filter(|file| file.exists()) {
            found.extend(circles(file).iter().map(|circle| format!("{name}: {circle}")));
            crates += 1;
        }
    }
    assert!(crates > 5, "only {crates} crates were found");
    assert!(
        found.is_empty(),
        "the last file of each line imports the first:\n{}",
        found.join("\n")
    );
}

fn circles_among(files: [(&str, &str); 3]) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    circles(&folder.path().join("lib.rs"))
}

#[test]
fn a_circle_is_seen_through_re_exports_but_they_make_none() {
    let lib = ("lib.rs", "mod a; mod b; pub use a::A; pub use b::{self as c, B};");
    let a = ("a.rs", "use crate::B; pub struct A(B);");
    let in_tests = "pub struct B; #[cfg(test)] mod tests { use crate::A; }";
    assert_eq!(circles_among([lib, a, ("b.rs", in_tests)]), [""; 0]);
    for back in
        ["use super::{A as Z};", "fn f() { g(crate::a::A::new()) }", "use crate::*; type Z = A;"]
    {
        let b = format!("pub struct B; {back}");
        assert_eq!(circles_among([lib, a, ("b.rs", &b)]), ["a.rs -> b.rs"], "{back}");
    }
}

#[test]
fn a_parent_that_calls_its_child_may_not_be_imported_by_it() {
    let lib = ("lib.rs", "mod a; mod b; pub struct Shared; fn run() { a::work() }");
    let children =
        [("a.rs", "use super::Shared; pub fn work() {}"), ("b.rs", "use super::Shared;")];
    assert_eq!(circles_among([lib, children[0], children[1]]), ["a.rs -> lib.rs"]);
}
