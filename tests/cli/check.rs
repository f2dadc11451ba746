//! `check`, `devices` and `demo`

use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Folder, PROGRAM};

#[test]
fn child_processes_report_what_this_process_finds() {
    let folder = Folder::new();
    let report = folder.run("check --backend cpu --small --random 2");
    assert_eq!(report, folder.run("check --backend cpu --small --random 2 --in-process"));
    let operations = report["devices"][0]["operations"].as_array().unwrap();
    let named = folder.run("check --backend cpu --small");
    assert_eq!(operations.len(), pointmill_conformance::Operation::ALL.len());
    for (index, outcome) in operations.iter().enumerate() {
        let without_random = named["devices"][0]["operations"][index]["passed"].as_u64().unwrap();
        assert_eq!(
            (&outcome["passed"], &outcome["failed"]),
            (&json!(without_random + 2), &json!(0))
        );
    }
}

#[test]
fn the_table_has_a_row_for_each_device() {
    let output = Folder::new().output("check --backend cpu --operation invert --filter reported");
    let table = String::from_utf8(output.stdout).unwrap();
    assert!(table.starts_with("backend  invert    device\ncpu 0    1 passed  "), "{table}");
}

#[test]
fn checking_nothing_is_not_a_pass() {
    let folder = Folder::new();
    folder.fails("check --backend cpu --filter no-such-case", &["no case was run"]);
    folder.fails("check --backend cpu --device 7", &["no device 7"]);
    folder.fails("check --backend cuda --device 99", &[]);
}

/// Sends `signal` to the worker of an endless check, as a faulty driver would, and gives the report.
#[cfg(target_os = "linux")]
fn report_after(signal: &str, time_limit: &str) -> String {
    let arguments = [
        "check",
        "--backend=cpu",
        "--operation=invert",
        "--small",
        "--random=1000000",
        "--time-limit",
        time_limit,
    ];
    let mut parent = Command::new(PROGRAM)
        .args(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let worker = loop {
        assert_eq!(parent.try_wait().unwrap(), None, "the check ended before it had a worker");
        let child = read(format!("/proc/{0}/task/{0}/children", parent.id())).trim().to_owned();
        if !child.is_empty() && read(format!("/proc/{child}/cmdline")).contains("--worker") {
            break child;
        }
        std::thread::sleep(std::time::Duration::from_millis(5));
    };
    crate::manners::send(signal, &worker);
    let output = parent.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn a_crash_and_a_hang_are_reported() {
    let crash = report_after("KILL", "300");
    assert!(
        crash.contains("FAILED on cpu 0: invert") && crash.contains("crashed (signal: 9"),
        "{crash}"
    );
    let hang = report_after("STOP", "3");
    assert!(hang.contains("stopped after 3s") && hang.contains("1 FAILED, STOPPED"), "{hang}");
}

#[test]
fn every_backend_is_listed_or_explained() {
    let listing = Folder::new().run("devices");
    let entries =
        ["devices", "unavailable"].into_iter().flat_map(|key| listing[key].as_array().unwrap());
    let backends = std::collections::BTreeSet::from_iter(
        entries.map(|entry| entry["backend"].as_str().unwrap()),
    );
    assert_eq!(Vec::from_iter(backends), ["cpu", "cuda", "opencl"]);
}

#[test]
fn a_named_backend_never_falls_back() {
    let folder = Folder::new();
    folder.write("in.xyz", "0 0 0\n");
    folder.fails("sample in.xyz -o out.xyz --cell-size 1 --backend cuda --device 99", &["cuda"]);
    assert_eq!(folder.run("sample in.xyz -o out.xyz --cell-size 1")["backend"], "cpu");
}

#[test]
fn the_demo_needs_nothing_and_writes_a_picture_and_a_mesh() {
    let folder = Folder::new();
    folder.run("demo -o new/folder --image 240x100");
    assert!(folder.cloud("new/folder/demo.ply").len() > 100_000);
    let picture = crate::render::Picture::read(&folder, "new/folder/demo.png");
    let count = |is_wanted: fn([u8; 3]) -> bool| {
        picture.pixels.iter().filter(|&&pixel| is_wanted(pixel)).count()
    };
    assert!(count(|[red, green, _]| green > 150 && red < 100) > 300, "the beads are green");
    assert!(count(|[red, _, blue]| red > 200 && blue < 170) > 300, "the mesh is orange");
}
