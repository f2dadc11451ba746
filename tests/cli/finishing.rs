//! `mesh`: labels, parts, smoothing, and what the summary says of a mesh that is not watertight.

use ndarray::{Array3, s};
use serde_json::json;

use crate::support::{Folder, assert_close, assert_warns, backends};

/// Two labels that are one number in f32.
const LABELS: [u32; 2] = [484_682_470, 484_682_471];

/// The first label is a cube of 8³ samples, one of 2³ and a single sample; the second is a slab.
fn label_map() -> Folder {
    let (folder, mut labels) = (Folder::new(), Array3::<u32>::zeros((16, 12, 12)));
    labels.slice_mut(s![1..9, 1..9, 1..9]).fill(LABELS[0]);
    labels.slice_mut(s![12..14, 1..3, 1..3]).fill(LABELS[0]);
    labels[[12, 8, 8]] = LABELS[0];
    labels.slice_mut(s![9..11, .., ..]).fill(LABELS[1]);
    folder.write_arrays("in.npz", &[("labels", labels.into())]);
    folder
}

#[test]
fn a_label_is_meshed_alone_and_its_parts_are_chosen() {
    let (folder, line) = (label_map(), format!("mesh in.npz -o out.ply --label {}", LABELS[0]));
    // A box of n³ samples has 12 n² - 4 faces.
    for (flags, parts, faces) in
        [("", 3, 764 + 44 + 8), ("--min-faces 44", 2, 764 + 44), ("--largest", 1, 764)]
    {
        let summary = folder.run(&format!("{line} {flags}"));
        assert_eq!([&summary["parts"], &summary["faces"]], [parts, faces]);
        assert_eq!(summary["removed"], json!({"parts": 3 - parts, "faces": 816 - faces}));
        assert_eq!([&summary["closed"], &summary["warnings"]], [&json!(true), &json!([])]);
    }
    let info = folder.run("info out.ply");
    assert_eq!([&info["min"], &info["max"]], [&json!([0.5, 0.5, 0.5]), &json!([8.5, 8.5, 8.5])]);

    let none = folder.run(&format!("{line} --min-faces 765"));
    assert_eq!(none["warnings"], json!(["no part has the 765 faces that --min-faces asks for"]));
    let slab = folder.run(&format!("mesh in.npz -o out.ply --label {} --close-border", LABELS[1]));
    assert_eq!([&slab["parts"], &slab["closed"]], [&json!(1), &json!(true)]);
    folder.is_wrong_usage(&format!("{line} --level 3"), &["--label", "--level"]);
    folder.is_wrong_usage(&format!("{line} --smooth 201"), &["from 0 to 200"]);
}

#[test]
fn a_missing_label_lists_those_there_are() {
    let folder = Folder::new();
    let labels = Array3::from_shape_fn((3, 2, 2), |(z, _, _)| [7_i16, -2, 0][z]);
    folder.write_arrays("in.npz", &[("labels", labels.into())]);
    assert_warns(&folder.run("mesh in.npz -o out.ply --label 3"), "the labels are -2, 0, 7");
    assert_eq!(folder.run("mesh in.npz -o out.ply --label -2")["faces"], 4);
}

#[test]
fn smoothing_keeps_the_volume_and_is_the_same_on_every_backend() {
    let folder = label_map();
    let line = format!("mesh in.npz -o out.npz --label {} --largest --normals", LABELS[0]);
    let rough = folder.run(&line);
    let smooth = folder.run(&format!("{line} --smooth 10 --backend cpu"));
    assert_close(&smooth["volume"], rough["volume"].as_f64().unwrap(), 10.0);
    assert!(smooth["area"].as_f64().unwrap() < 0.98 * rough["area"].as_f64().unwrap());
    let bytes = folder.bytes("out.npz");
    for backend in backends() {
        folder.run(&format!("{line} --smooth 10 --backend {backend}"));
        assert!(folder.bytes("out.npz") == bytes, "{backend}");
    }
}

#[test]
fn a_surface_that_touches_itself_is_not_called_closed() {
    // Two bars with a row of samples at the level between them.
    let (folder, mut ct) = (Folder::new(), Array3::<i16>::zeros((3, 5, 4)));
    ct.slice_mut(s![1, 1..4, 1..3]).fill(200);
    ct.slice_mut(s![1, 2, 1..3]).fill(100);
    folder.write_arrays("in.npz", &[("ct", ct.into())]);
    let line = "mesh in.npz -o out.stl --inside above --level";
    for flags in ["", "--clean-up"] {
        let summary = folder.run(&format!("{line} 100 {flags}"));
        assert_eq!([&summary["open_edges"], &summary["non_manifold_edges"]], [0, 1]);
        assert!(summary["closed"] == false && summary["volume"].is_f64());
        assert_warns(&summary, "--level 100.5");
    }
    let summary = folder.run(&format!("{line} 100.5"));
    assert_eq!([&summary["closed"], &summary["warnings"]], [&json!(true), &json!([])]);
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn the_edges_that_spoil_a_real_scan_are_counted() {
    let summary = Folder::with_data(&["volumes/stent.npz"])
        .run("mesh stent.npz -o out.ply --level 250 --inside above --close-border --clean-up");
    assert_eq!([&summary["closed"], &summary["non_manifold_edges"]], [&json!(false), &json!(5063)]);
    assert_warns(&summary, "--level 250.5");
}
