//! `mesh`

use ndarray::{Array3, Axis, stack};
use serde_json::json;

use crate::support::{Folder, assert_close};

/// Eight faces around the middle sample.
fn octahedron() -> Folder {
    let folder = Folder::new();
    let volume =
        Array3::from_shape_fn((3, 3, 3), |index| if index == (1, 1, 1) { -1_i8 } else { 1 });
    folder.write_arrays("in.npz", &[("anything", volume.into())]);
    folder
}

#[test]
fn a_closed_mesh_has_a_positive_volume_also_when_mirrored() {
    let folder = octahedron();
    for (flags, volume) in [
        ("", 1.0 / 6.0),
        ("--spacing -1,1,1", 1.0 / 6.0),
        ("--spacing 2 --origin -5,0,9", 8.0 / 6.0),
    ] {
        let summary = folder.run(&format!("mesh in.npz -o out.ply {flags}"));
        assert_eq!(
            [&summary["vertices"], &summary["faces"], &summary["closed"]],
            [&json!(6), &json!(8), &json!(true)]
        );
        assert_close(&summary["volume"], volume, 1e-12);
    }
    assert_eq!(folder.run("info out.ply")["min"], json!([-4.0, 1.0, 10.0]));
}

#[test]
fn every_format_holds_the_same_triangles() {
    let folder = octahedron();
    for format in ["npz", "obj", "stl", "glb", "ply"] {
        folder.run(&format!("mesh in.npz -o out.{format} --normals"));
    }
    let arrays = folder.arrays("out.npz");
    let (vertices, faces) = (arrays.triples("vertices"), arrays.integers("faces"));
    let floats = |point: &[f64; 3]| point.map(|value| (value as f32).to_le_bytes()).concat();
    let indices: Vec<u8> = faces.iter().flat_map(|&index| (index as u32).to_le_bytes()).collect();

    assert_eq!(folder.points("out.ply"), vertices);
    assert!(
        folder
            .bytes("out.ply")
            .ends_with(&Vec::from_iter(indices.chunks(12).flat_map(|face| [&[3], face].concat())))
    );
    let stl = folder.bytes("out.stl");
    let corners: Vec<u8> = stl[84..].chunks(50).flat_map(|face| face[12..48].to_vec()).collect();
    assert_eq!(
        corners,
        Vec::from_iter(faces.iter().flat_map(|&index| floats(&vertices[index as usize])))
    );
    let positions =
        Vec::from_iter(vertices.iter().chain(&arrays.triples("normals")).flat_map(floats));
    assert!(folder.bytes("out.glb").ends_with(&[indices, positions].concat()));
    let [a, b, c] = [0, 1, 2].map(|corner| faces[corner] + 1);
    let obj = folder.text("out.obj");
    assert!(
        obj.starts_with("v 1 1 0.5\n")
            && obj.contains(&format!("\nf {a}//{a} {b}//{b} {c}//{c}\n")),
        "{obj}"
    );
}

#[test]
fn weights_remove_the_false_wall_however_they_are_given() {
    let along_x = |values: [f32; 4]| Array3::from_shape_fn((2, 2, 4), |(_, _, x)| values[x]);
    let (values, weights, folder) =
        (along_x([0.5, -0.5, -1.0, 1.0]), along_x([3.0, 3.0, 1.0, 0.0]), Folder::new());
    folder.write_arrays("pairs.npz", &[("tsdf", stack![Axis(3), values, weights].into())]);
    folder.write_arrays(
        "both.npz",
        &[("weights", weights.clone().into()), ("tsdf", values.clone().into())],
    );
    folder.write_arrays("values.npz", &[("tsdf", values.into())]);
    folder.write_arrays("weights.npz", &[("w", weights.into())]);
    for input in
        ["pairs.npz", "both.npz", "values.npz --weights weights.npz", "both.npz --min-weight 2"]
    {
        let summary = folder.run(&format!("mesh {input} -o out.npz"));
        assert_eq!(
            [&summary["faces"], &summary["closed"], &summary["open_edges"]],
            [&json!(2), &json!(false), &json!(4)]
        );
        assert!(folder.arrays("out.npz").triples("vertices").iter().all(|vertex| vertex[0] == 0.5));
    }
    assert_eq!(folder.run("mesh values.npz -o out.npz")["faces"], 4);
    assert_eq!(folder.run("mesh both.npz -o out.npz --min-weight 3")["faces"], 0);
    folder.fails("mesh values.npz -o none.ply --min-weight 1", &["--weights"]);
    folder.write_arrays("small.npz", &[("w", Array3::<f32>::ones((2, 2, 2)).into())]);
    folder.fails("mesh values.npz -o none.ply --weights small.npz", &["[2, 2, 2]", "[2, 2, 4]"]);
}

#[test]
fn the_border_is_capped_half_a_sample_out() {
    let folder = Folder::new();
    folder.write_arrays(
        "in.npz",
        &[(
            "ct",
            Array3::from_shape_fn((4, 3, 3), |(z, _, _)| if z < 2 { 900_u16 } else { 100 }).into(),
        )],
    );
    let line = "mesh in.npz -o out.ply --level 500 --spacing 2 --inside";
    assert_eq!(folder.run(&format!("{line} above"))["closed"], false);
    for (inside, [low, high]) in [("above", [-1.0, 3.0]), ("below", [3.0, 7.0])] {
        let summary = folder.run(&format!("{line} {inside} --close-border"));
        assert!(summary["closed"] == true && summary["volume"].as_f64().unwrap() > 100.0);
        let info = folder.run("info out.ply");
        assert_eq!(
            [&info["min"], &info["max"]],
            [&json!([-1.0, -1.0, low]), &json!([5.0, 5.0, high])]
        );
    }
}

#[test]
fn the_clean_up_drops_collapsed_faces_and_opens_no_edge() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(8));
    folder.write_arrays(
        "in.npz",
        &[("ties", Array3::from_shape_simple_fn((9, 9, 9), || random.i8(-2..=2)).into())],
    );
    let collapsed = |flags: &str| {
        let summary = folder.run(&format!("mesh in.npz -o out.npz --close-border {flags}"));
        assert_eq!(summary["open_edges"], 0);
        let arrays = folder.arrays("out.npz");
        let vertices = arrays.triples("vertices");
        let corners = arrays
            .triples("faces")
            .into_iter()
            .map(|face| face.map(|index| vertices[index as usize]));
        corners.filter(|[a, b, c]| a == b || b == c || c == a).count()
    };
    assert!(collapsed("") > 0);
    assert_eq!(collapsed("--clean-up"), 0);
}

#[test]
fn map_coordinates_are_not_narrowed_unasked() {
    let (folder, placed) = (octahedron(), "--spacing 0.02 --origin 600000,5400000,0");
    folder.run(&format!("mesh in.npz -o out.ply {placed}"));
    assert_close(&folder.run("info out.ply")["min"][1], 5400000.01, 1e-8);
    folder.fails(&format!("mesh in.npz -o out.stl {placed}"), &["STL holds only f32", "--narrow"]);
    assert_eq!(folder.run(&format!("mesh in.npz -o out.stl {placed} --narrow"))["faces"], 8);
}

#[test]
fn a_level_outside_the_values_says_what_they_are() {
    let summary = octahedron().run("mesh in.npz -o out.glb --level -7");
    assert_eq!(
        summary["warnings"],
        json!(["there is no surface at --level -7; the values run from -1 to 1"])
    );
}
