//! Public files, against what independent readers and the libraries that we replace give.

use serde_json::{Map, Value, json};

use crate::las::{contains, records};
use crate::render::Picture;
use crate::support::{Folder, assert_close, data};

/// The point files of `expected.json`, each in a folder and with its name there.
fn point_files() -> impl Iterator<Item = (Folder, String, Value)> {
    let all: Map<String, Value> =
        serde_json::from_slice(&std::fs::read(data().join("expected.json")).unwrap()).unwrap();
    let files: Vec<_> = all.into_iter().filter(|(_, entry)| entry.get("shape").is_none()).collect();
    assert!(files.len() >= 47);
    files.into_iter().map(|(path, entry)| {
        (Folder::with_data(&[&path]), path.rsplit('/').next().unwrap().into(), entry)
    })
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn every_point_file_is_read_as_others_read_it() {
    for (folder, name, expected) in point_files() {
        if expected.get("error").is_some() {
            folder.fails(&format!("info {name}"), &["no z"]);
            continue;
        }
        let info = folder.run(&format!("info {name}"));
        for key in ["points", "finite_points", "las_version", "point_format"] {
            assert_eq!(info[key], expected[key], "{name} {key}");
        }
        for (end, axis) in ["min", "max"].into_iter().flat_map(|end| [(end, 0), (end, 1), (end, 2)])
        {
            match expected[end][axis].as_f64() {
                Some(bound) => assert_close(&info[end][axis], bound, bound.abs() * 1e-14),
                None => assert_eq!(info[end], Value::Null),
            }
        }
        assert_eq!(info["fields"], expected["fields"], "{name}");
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn every_las_file_keeps_its_records_and_its_crs() {
    for (folder, name, _) in
        point_files().filter(|(_, name, _)| name.ends_with(".las") || name.starts_with("v1"))
    {
        folder.run(&format!("sample {name} -o thin.las --cell-size 2"));
        let [before, after] = [&name, "thin.las"].map(|name| folder.run(&format!("info {name}")));
        for key in ["las_version", "point_format", "scale", "offset", "crs", "fields"] {
            assert_eq!(before[key], after[key], "{name} {key}");
        }
        let (input, output) = (folder.bytes(&name), folder.bytes("thin.las"));
        assert!(!contains(&output, b"copc\0"));
        if name.ends_with(".las") {
            let mut originals = records(&input).into_iter();
            assert!(
                records(&output).iter().all(|record| originals.any(|original| original == *record)),
                "{name}"
            );
        }
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn every_point_file_gives_a_picture() {
    for (folder, name, expected) in
        point_files().filter(|(.., expected)| expected["points"].as_u64() > Some(0))
    {
        folder.run(&format!("render {name} -o out.png --image 160x100"));
        let least = if expected["points"].as_u64() > Some(5000) { 0.1 } else { 0.0 };
        assert!(Picture::read(&folder, "out.png").covered() > least, "{name}");
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn the_kitti_sweep_gives_the_voxels_of_spconv_and_open3d() {
    let folder = Folder::with_data(&["lidar/kitti_000000.bin"]);
    let run = |flags: &str| folder.run(&format!("voxelize kitti_000000.bin -o out.npz {flags}"));
    let grid = "--cell-size 0.05,0.05,0.1 --range 0,-40,-3,70.4,40,1";
    let all = run(grid);
    assert_eq!([&all["kept"], &all["voxels"]], [62_553, 41_969]);
    for (order, lost) in [("first-seen", [5499, 20]), ("key", [2122, 43])] {
        let dropped = &run(&format!(
            "{grid} --max-points 5 --max-voxels 40000 --padded --order {order}"
        ))["dropped"];
        assert_eq!([&dropped["over_voxel_cap"], &dropped["over_point_cap"]], lost);
    }
    let pillars = run("--cell-size 0.16,0.16,4 --range 0,-39.68,-3,69.12,39.68,1 --max-points 32");
    assert_eq!([&pillars["voxels"], &pillars["dropped"]["over_point_cap"]], [8282, 8172]);
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn scans_thin_to_their_known_counts() {
    let folder = Folder::with_data(&["lidar/lone-star.copc.laz", "scans/office1.pcd"]);
    assert_eq!(folder.run("sample lone-star.copc.laz -o a.laz --cell-size 0.1")["kept"], 174_980);
    folder.run("sample lone-star.copc.laz -o b.laz --cell-size 0.1 --batch 50000");
    assert!(folder.bytes("a.laz") == folder.bytes("b.laz"));
    assert_eq!(
        folder.run("sample office1.pcd -o out.pcd --cell-size 0.05")["dropped"]["non_finite"],
        52_744
    );
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn volumes_give_the_meshes_of_pymcubes() {
    let folder = Folder::with_data(&["volumes/stent.npz", "volumes/anatomical.nii"]);
    for (inside, faces) in [("below", 325_229), ("above", 325_867)] {
        let summary =
            folder.run(&format!("mesh stent.npz -o out.ply --level 300 --inside {inside}"));
        assert_eq!([&summary["vertices"], &summary["faces"]], [167_475, faces]);
    }
    assert_eq!(folder.run("mesh anatomical.nii -o out.stl --level 8000.5")["faces"], 27_188);
    let closed =
        folder.run("mesh anatomical.nii -o out.stl --level 8000.5 --inside above --close-border");
    assert!(closed["volume"].as_f64() > Some(0.0));
    let info = folder.run("info anatomical.nii");
    assert_eq!(
        [&info["shape"], &info["min"], &info["max"]],
        [&json!([25, 41, 33]), &json!(-610.0), &json!(30393.0)]
    );
    assert_eq!(
        info["affine"],
        json!([[-2.0, 0.0, 0.0, 32.0], [0.0, 2.0, 0.0, -40.0], [0.0, 0.0, 2.0, -16.0]])
    );
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_survey_as_text_has_the_decimals_of_its_steps() {
    let folder = Folder::with_data(&["lidar/autzen_trim.laz"]);
    folder.run("convert autzen_trim.laz -o out.xyz --fields");
    let text = folder.text("out.xyz");
    assert!(text.contains(" 849393.95 "));
    let decimals = |number: &str| number.split_once('.').map_or(0, |(_, digits)| digits.len());
    assert_eq!(text.split_whitespace().map(decimals).max(), Some(2));
}
