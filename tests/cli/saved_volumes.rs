//! The volume that `fuse` saves: meshing it, going on from it, and refusing a bad one.

use pointmill_io::{Array, Values};
use serde_json::json;

use crate::recordings::{IDENTITY, WALL_GRID, flat_color};
use crate::support::{Folder, assert_warns, backends};

/// With `in.npz`, the volume of `first/`.
fn saved_wall(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.add_wall("first/0", 1000, IDENTITY);
    folder.run(&format!("fuse first -o in.npz {WALL_GRID} {flags}"));
    folder
}

#[test]
fn a_saved_volume_goes_on_to_the_same_bytes_on_every_backend() {
    for flags in ["--max-weight 2", "--no-color"] {
        let folder = saved_wall(flags);
        folder.add_wall("all/0", 1000, IDENTITY);
        for (frame, shift) in [(1, 0.33), (2, -0.7), (3, 0.1)] {
            for name in [format!("all/{frame}"), format!("rest/{frame}")] {
                folder.add_wall(
                    &name,
                    1000 + 17 * frame,
                    &format!("1 0 0 {shift} 0 1 0 0 0 0 1 0"),
                );
                folder.write(&format!("{name}.color.png"), flat_color([frame as u8 * 70, 3, 99]));
            }
        }
        folder.run(&format!("fuse all -o whole.npz {WALL_GRID} {flags}"));
        folder.run(&format!("fuse all -o whole.ply {WALL_GRID} {flags} --normals --smooth 2"));
        for backend in backends() {
            folder.run(&format!("fuse rest --resume in.npz -o out.npz --backend {backend}"));
            folder
                .run(&format!("mesh out.npz -o out.ply --normals --smooth 2 --backend {backend}"));
            assert!(folder.bytes("out.npz") == folder.bytes("whole.npz"), "{backend} {flags}");
            assert!(folder.bytes("out.ply") == folder.bytes("whole.ply"), "{backend} {flags}");
        }
    }
}

#[test]
fn mesh_and_info_know_a_saved_volume() {
    let folder = saved_wall("");
    let info = folder.run("info in.npz");
    assert_eq!([&info["spacing"], &info["origin"]], [&json!(0.1), &json!([0.05, 0.05, 0.05])]);
    assert_eq!(folder.run("mesh in.npz -o out.ply")["faces"], 162);
    assert_warns(&folder.run("mesh in.npz -o out.ply --min-weight 1"), "--min-weight 1");
    folder.is_wrong_usage("mesh in.npz -o none.ply --spacing 2", &["--spacing", "fused"]);
    folder.is_wrong_usage("fuse first --resume in.npz -o in.npz", &["also an input"]);
}

#[test]
fn a_newer_or_damaged_volume_is_refused() {
    let folder = saved_wall("");
    let arrays = folder.arrays("in.npz").0;
    let blocks = arrays["block_coords"].shape()[0];
    let array = |shape: &[usize], values: Values| Some(Array::new(shape, values).unwrap());
    let samples = |value: f32| array(&[blocks, 8, 8, 8], vec![value; blocks * 512].into());
    for (name, replacement, phrase) in [
        ("tsdf_version", array(&[], vec![2_i64].into()), "version 2 of the layout"),
        ("block_color_weights", None, "no array \"block_color_weights\""),
        ("origin", array(&[2], vec![0.0_f32; 2].into()), "origin [2] has the wrong shape"),
        ("spacing", array(&[], vec![0.1_f64].into()), "spacing holds f64, not f32"),
        ("spacing", array(&[], vec![-1.0_f32].into()), "damaged"),
        ("block_coords", array(&[blocks, 3], vec![0_i32; blocks * 3].into()), "damaged"),
        ("block_weights", array(&[1, 8, 8, 8], vec![1.0_f32; 512].into()), "damaged"),
        ("block_values", samples(f32::NAN), "damaged"),
    ] {
        let mut changed = arrays.clone();
        changed.remove(name);
        changed.extend(replacement.map(|array| (name.into(), array)));
        pointmill_io::write_npz(folder.path("bad.npz"), &Vec::from_iter(changed)).unwrap();
        folder.fails("mesh bad.npz -o out.ply", &["bad.npz", phrase]);
    }

    let mut bytes = folder.bytes("in.npz");
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    for damaged in [&bytes[..], &bytes[..middle]] {
        folder.write("bad.npz", damaged);
        for line in
            ["mesh bad.npz -o out.ply", "info bad.npz", "fuse first --resume bad.npz -o out.ply"]
        {
            folder.fails(line, &["bad.npz", "damaged or cut off"]);
        }
    }
    folder.write_arrays("dense.npz", &[("values", array(&[1, 1, 1], vec![0_u8].into()).unwrap())]);
    folder.fails("fuse first --resume dense.npz -o out.ply", &["not a fused volume"]);
}
