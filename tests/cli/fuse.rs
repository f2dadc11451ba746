//! `fuse`

use pointmill::KnnOptions;
use pointmill_io::{DepthFolder, FrameOptions};
use serde_json::json;

use crate::recordings::{IDENTITY, ORANGE, WALL_GRID, flat_depth};
use crate::support::{Folder, assert_warns, backends, cpu, data};

fn wall() -> Folder {
    let folder = Folder::new();
    folder.add_wall("in/0", 1000, IDENTITY);
    folder
}

#[test]
fn one_frame_gives_a_wall_in_its_colour_without_a_twin() {
    let folder = wall();
    let summary = folder.run(&format!("fuse in -o out.ply {WALL_GRID}"));
    assert_eq!([&summary["frames"], &summary["parts"], &summary["faces"]], [1, 1, 162]);
    assert_eq!(summary["warnings"], json!([]));
    assert!(folder.points("out.ply").iter().all(|vertex| (vertex[2] - 1.0).abs() < 1e-6));
    for (channel, value) in ["red", "green", "blue"].into_iter().zip(ORANGE) {
        assert_eq!(folder.cloud("out.ply").numbers(channel).unwrap(), [f64::from(value); 100]);
    }
    assert_warns(&folder.run(&format!("fuse in -o out.stl {WALL_GRID}")), "colours are left out");
    folder.run(&format!("fuse in -o out.ply {WALL_GRID} --no-color"));
    assert_eq!(folder.cloud("out.ply").numbers("red"), None);
}

#[test]
fn a_tum_folder_needs_intrinsics_and_its_unpaired_frames_are_counted() {
    let (folder, ahead) = (Folder::new(), "0 0 2 0 0 0 1");
    folder.add_tum(&[0, 100_000, 200_000], &[1000], &[(0, ahead), (100_000, ahead)]);
    let line = format!("fuse tum -o out.ply {WALL_GRID}");
    folder.fails(&line, &["--intrinsics", "525,525,319.5,239.5"]);
    let summary = folder.run(&format!("{line} --intrinsics 8,8,3.5,3.5"));
    assert_eq!([&summary["frames"], &summary["faces"]], [2, 162]);
    assert_eq!(summary["unpaired"], json!({"without_pose": 1, "without_color": 1}));
    assert_warns(&summary, "for want of a pose: 1");
    assert!(folder.points("out.ply").iter().all(|vertex| (vertex[2] - 3.0).abs() < 1e-5));
}

#[test]
fn an_empty_mesh_names_the_depth_scale_and_what_else_left_readings_out() {
    let folder = wall();
    let clipped = folder.run(&format!("fuse in -o out.ply {WALL_GRID} --far 0.5"));
    assert_eq!(clipped["dropped"], json!({"no_reading": 0, "clipped": 64}));
    assert_warns(&clipped, "--far leave out 64");
    assert_warns(
        &folder.run(&format!("fuse in -o out.ply {WALL_GRID} --min-weight 1")),
        "--min-weight",
    );

    // Metres, taken for millimetres.
    folder.write("in/0.depth.png", flat_depth(1));
    for output in ["out.npz", "out.ply"] {
        let summary = folder.run(&format!("fuse in -o {output} {WALL_GRID}"));
        assert_warns(&summary, "the mesh is empty");
        assert_warns(&summary, "with --depth-scale 0.001 the readings run from 0.001 to 0.001");
    }
    assert_eq!(
        folder.run(&format!("fuse in -o out.ply {WALL_GRID} --depth-scale 1"))["faces"],
        162
    );
    for nothing in [0, u16::MAX] {
        folder.write("in/0.depth.png", flat_depth(nothing));
        assert_warns(&folder.run("fuse in -o out.glb --spacing 0.1"), "no pixel has a reading");
    }
}

#[test]
fn a_bad_frame_or_flag_leaves_no_file() {
    let folder = wall();
    // Other programs divide by their depth scale.
    folder.fails(
        "fuse in -o out.ply --spacing 0.01 --depth-scale 1000",
        &["0.depth.png", "--depth-scale 1000 the readings run from 1000000"],
    );
    folder.is_wrong_usage("fuse in -o out.ply", &["--spacing"]);
    folder.is_wrong_usage("fuse in -o out.ply --spacing 1 --near 2 --far 1", &["--near is 2"]);
    folder.is_wrong_usage("fuse in -o out.npz --spacing 1 --smooth 3", &["pointmill mesh"]);
    (1..6).for_each(|frame| folder.add_wall(&format!("in/{frame}"), 1000, IDENTITY));
    folder.write("in/1.color.png", "no picture");
    folder.fails("fuse in -o out.ply --spacing 0.1", &["1.color.png", "damaged"]);
}

/// The points that the depth images measured, in the world.
fn measured_points(folder: &DepthFolder) -> Vec<[f32; 3]> {
    let mut points = Vec::new();
    for frame in folder.frames().map(Result::unwrap) {
        let [fx, fy, cx, cy] = frame.intrinsics;
        let columns = [0, 1, 2, 3].map(|column| frame.pose.map(|row| row[column]));
        let to_world = glam::DAffine3::from_cols_array_2d(&columns).inverse();
        // Every other row and column is still far denser than the samples.
        let pixels =
            frame.depth.indexed_iter().filter(|((v, u), raw)| (u | v) & 1 == 0 && **raw > 0);
        points.extend(pixels.map(|((v, u), &raw)| {
            let ray = glam::dvec3((u as f64 - cx) / fx, (v as f64 - cy) / fy, 1.0);
            to_world.transform_point3(ray * f64::from(raw) * frame.depth_scale).as_vec3().to_array()
        }));
    }
    points
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_real_room_has_no_false_walls_and_the_same_bytes_on_every_backend() {
    let (folder, frames) = (Folder::new(), data().join("rgbd"));
    let line = format!("fuse '{}' --spacing 0.02 --normals", frames.display());
    let faces = folder.run(&format!("{line} -o cpu.ply --backend cpu"))["faces"].as_u64().unwrap();
    assert!((120_000..132_000).contains(&faces), "{faces}");
    for backend in backends().into_iter().filter(|backend| backend != "cpu") {
        folder.run(&format!("{line} -o other.ply --backend {backend}"));
        assert!(folder.bytes("other.ply") == folder.bytes("cpu.ply"), "{backend}");
    }

    let measured = measured_points(&DepthFolder::open(frames, &FrameOptions::default()).unwrap());
    let vertices = Vec::from_iter(folder.points("cpu.ply").iter().map(|it| it.map(|x| x as f32)));
    let index = cpu().neighbor_index(&measured[..]).unwrap();
    let nearest = index.knn_of(&vertices[..], &KnnOptions::new(1)).unwrap();
    let far =
        nearest.distance2.to_vec().unwrap().into_iter().filter(|&it| it > 0.06 * 0.06).count();
    assert!(far * 100 < vertices.len(), "{far} of {}", vertices.len());
}
