//! The worked example: depth frames, fused and meshed, give no false walls.

#[path = "../../crates/cli/examples/fuse/frames.rs"]
mod frames;
#[path = "../../crates/cli/examples/fuse/tsdf.rs"]
mod fusion;

use std::collections::HashSet;

use frames::Frame;
use glam::{DVec3, Mat3, Mat4};
use ndarray::Array2;

use crate::support::{Folder, data};

/// The share of the mesh's vertices that have no measured point in their own or a touching cell of
/// one sample: with the weights, and without them.
fn shares_of_false_vertices(frames: &[Frame], spacing: f32) -> [f64; 2] {
    let folder = Folder::new();
    fusion::fuse(frames, spacing, &folder.path("tsdf.npz")).unwrap();
    let cell = |point: DVec3| (point / f64::from(spacing)).floor().as_ivec3();
    let measured: HashSet<_> =
        frames.iter().flat_map(Frame::points).map(|point| cell(point.as_dvec3())).collect();
    let around = Vec::from_iter(
        (0..27).map(|index| glam::IVec3::new(index % 3, index / 3 % 3, index / 9) - 1),
    );
    ["", "--min-weight -1"].map(|flags| {
        folder.run(&format!("mesh tsdf.npz -o room.ply {flags}"));
        let vertices = folder.points("room.ply");
        assert!(vertices.len() > 500);
        let is_false = |vertex: &&[f64; 3]| {
            !around.iter().any(|&step| measured.contains(&(cell(DVec3::from(**vertex)) + step)))
        };
        vertices.iter().filter(is_false).count() as f64 / vertices.len() as f64
    })
}

#[test]
fn a_wall_has_no_twin_behind_it() {
    let intrinsics = Mat3::from_cols_array(&[60.0, 0.0, 0.0, 0.0, 60.0, 0.0, 32.0, 24.0, 1.0]);
    let frame = Frame {
        depth: Array2::from_elem((48, 64), 1.01),
        intrinsics,
        camera_to_world: Mat4::IDENTITY,
    };
    let [weighted, unweighted] = shares_of_false_vertices(&[frame], 0.02);
    assert!(weighted == 0.0 && unweighted > 0.4, "{weighted} {unweighted}");
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_real_room_has_no_false_walls() {
    let [weighted, unweighted] =
        shares_of_false_vertices(&frames::read(&data().join("rgbd")).unwrap(), 0.04);
    assert!(weighted < 0.02 && unweighted > 0.3, "{weighted} {unweighted}");
}
