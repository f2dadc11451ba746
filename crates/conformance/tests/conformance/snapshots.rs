//! The reference against the snapshots. `INSTA_UPDATE=always` records new ones.

use std::collections::BTreeSet;
use std::fs;

use pointmill_conformance::{Case, Operation, Selection, cases};
use rayon::prelude::*;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/snapshots");

fn named_cases() -> Vec<Case> {
    Operation::ALL
        .into_iter()
        .flat_map(|operation| cases(operation, &Selection::default()))
        .collect()
}

#[test]
fn the_reference_gives_the_snapshots() {
    let cases = named_cases();
    let snapshots: Vec<_> = cases.par_iter().map(Case::snapshot).collect();
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(FOLDER);
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    let mut contradictions = Vec::new();
    for (case, snapshot) in cases.iter().zip(snapshots) {
        match snapshot {
            Ok(text) => insta::assert_snapshot!(case.name(), text),
            Err(contradiction) => contradictions.push(contradiction),
        }
    }
    assert!(contradictions.is_empty(), "{contradictions:#?}");
}

#[test]
fn each_case_has_its_own_snapshot_and_none_is_left_over() {
    let cases = named_cases();
    let expected: BTreeSet<_> = cases.iter().map(|case| format!("{}.snap", case.name())).collect();
    assert_eq!(expected.len(), cases.len(), "two cases have one name");
    let files = fs::read_dir(FOLDER).unwrap().map(|file| file.unwrap().file_name());
    let found: BTreeSet<_> = files.map(|name| name.into_string().unwrap()).collect();
    assert_eq!(Vec::from_iter(expected.symmetric_difference(&found)), Vec::<&String>::new());
}
