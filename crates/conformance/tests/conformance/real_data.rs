//! Real scans, against the counts that other libraries give and against the reference.

use std::path::PathBuf;

use ndarray::{Array2, arr2};
use pointmill::{
    DepthFrame, Grid, Inside, KnnOptions, MeshOptions, Order, Real, SampleOptions, Samples,
    TsdfOptions, Volume, VoxelizeOptions,
};
use pointmill_conformance::reference;
use pointmill_io::{Coordinates, DepthFolder, FrameOptions, ReadOptions, read_points, read_volume};

use crate::support::{engines, host};

fn data(name: &str) -> PathBuf {
    let folder = std::env::var_os("POINTMILL_DATA").expect("POINTMILL_DATA names the data folder");
    PathBuf::from(folder).join(name)
}

fn coordinates(name: &str) -> Coordinates {
    read_points(data(name), &ReadOptions::default()).unwrap().coordinates().clone()
}

fn f32_points(name: &str) -> Array2<f32> {
    let Coordinates::F32(points) = coordinates(name) else { panic!("{name} holds f32") };
    arr2(&points)
}

fn kitti() -> Array2<f32> {
    f32_points("lidar/kitti_000000.bin")
}

/// Each engine's samples, which must be the reference's.
fn sampled<T: Real + reference::Float>(points: &Array2<T>, size: f64) -> Vec<Samples> {
    let grid = reference::grid::Grid::new(&[size]);
    let options = reference::sample::Options { grid, batch_splits: None, rule: Default::default() };
    let expected = reference::sample::sample(points, &options).unwrap();
    let options = SampleOptions::new(Grid::new(size)).counts(true);
    let run = |engine: &pointmill::Engine| {
        let samples = engine.sample(points, &options).unwrap();
        assert_eq!(host(&samples.indices), expected.indices, "{engine:?}");
        samples
    };
    engines().iter().map(run).collect()
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_kitti_sweep_gives_the_voxels_of_spconv_and_open3d() {
    let (size, min, max) = ([0.05, 0.05, 0.1], [0.0, -40.0, -3.0], [70.4, 40.0, 1.0]);
    let (points, options) = (kitti(), VoxelizeOptions::new(Grid::new(size).range(min, max)));
    for (order, lost) in [(Order::FirstSeen, (5_499, 20)), (Order::Key, (2_122, 43))] {
        let mut same =
            reference::voxelize::Options::new(reference::grid::Grid::ranged(&size, &min, &max));
        (same.order, same.max_points_per_voxel, same.max_voxels) = (order, Some(5), Some(40_000));
        let expected = reference::voxelize::voxelize(&points, &same).unwrap();
        let uncapped = options.clone().order(order);
        let capped = uncapped.clone().max_points_per_voxel(5).max_voxels(40_000);
        for engine in engines() {
            let all = engine.voxelize(&points, &uncapped).unwrap();
            assert_eq!((all.point_indices.shape()[0], all.coords.shape()[0]), (62_553, 41_969));
            let padded = engine.voxelize_padded(&points, &capped).unwrap();
            let dropped = padded.dropped.read().unwrap();
            assert_eq!((dropped.over_voxel_cap, dropped.over_point_cap), lost, "{engine:?}");
            assert_eq!(host(&padded.voxels), expected.padded(&points, 5), "{engine:?}");
            assert_eq!(host(&padded.coords), expected.coords, "{engine:?}");
            assert_eq!(host(&padded.point_to_voxel), expected.point_to_voxel, "{engine:?}");
        }
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_kitti_sweep_gives_the_pillars_of_spconv() {
    let grid = Grid::new([0.16, 0.16, 4.0]).range([0.0, -39.68, -3.0], [69.12, 39.68, 1.0]);
    let (points, options) = (kitti(), VoxelizeOptions::new(grid.clone()).max_points_per_voxel(32));
    for engine in engines() {
        let pillars = engine.voxelize_padded(&points, &options).unwrap();
        assert_eq!(pillars.voxels.shape(), [8_282, 32, 3], "{engine:?}");
        assert_eq!(pillars.dropped.read().unwrap().over_point_cap, 8_172, "{engine:?}");
        let samples = engine.sample(&points, &SampleOptions::new(grid.clone()).coords(true));
        assert_eq!(engine.dense_table(&samples.unwrap()).unwrap().shape(), [1, 1, 496, 432]);
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_survey_in_map_coordinates_keeps_its_cells_in_f64() {
    let Coordinates::F64(points) = coordinates("lidar/lone-star.copc.laz") else { panic!("f64") };
    let points = arr2(&points);
    for samples in sampled(&points, 0.1) {
        assert_eq!(samples.indices.shape(), [174_980]);
    }
    for samples in sampled(&points.mapv(|value| value as f32), 0.1) {
        assert!(samples.indices.shape()[0] < 174_980 / 2);
    }
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn the_holes_of_a_depth_frame_are_counted() {
    for samples in sampled(&f32_points("scans/office1.pcd"), 0.02) {
        assert_eq!(samples.dropped.read().unwrap().non_finite, 52_744);
        assert_eq!(host(&samples.counts.unwrap()).sum(), 307_200 - 52_744);
    }
}

/// The numbers of vertices and faces of a mesh on which every engine agrees with the reference.
fn mesh_size(name: &str, level: f64, inside: Inside) -> (usize, usize) {
    use reference::marching_cubes::{Options, Placement, marching_cubes};
    let volume = read_volume(data(name), &ReadOptions::default()).unwrap();
    let mut options = MeshOptions::new(level).inside(inside).normals(true);
    let mut same = Options { level, inside, ..Options::default() };
    if let Some(affine) = volume.affine {
        (options, same.placement) = (options.affine(affine), Placement::Affine(affine));
    }
    let expected = marching_cubes::<f32>(&volume.values, None, &same);
    for engine in engines() {
        let mesh = engine.marching_cubes(Volume::new(&volume.values), &options).unwrap();
        assert_eq!(host(&mesh.faces), expected.faces, "{engine:?}");
        assert_eq!(host(&mesh.vertices), expected.vertices, "{engine:?}");
        assert_eq!(host(&mesh.normals.unwrap()), expected.normals, "{engine:?}");
    }
    (expected.vertices.nrows(), expected.faces.nrows())
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_ct_scan_gives_the_faces_of_pymcubes_and_scikit_image() {
    assert_eq!(mesh_size("volumes/stent.npz", 300.0, Inside::Below), (167_475, 325_229));
    assert_eq!(mesh_size("volumes/stent.npz", 300.0, Inside::Above), (167_475, 325_867));
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_mirrored_big_endian_mri_gives_the_faces_of_pymcubes() {
    assert_eq!(mesh_size("volumes/anatomical.nii", 8000.5, Inside::Below).1, 27_188);
}

#[test]
#[ignore = "needs POINTMILL_DATA"]
fn a_kitchen_is_fused_as_the_reference_fuses_it_and_has_no_false_walls() {
    use reference::fusion::{Depth, Frame, Options, Volume};
    let folder = DepthFolder::open(data("rgbd"), &FrameOptions::default()).unwrap();
    let options = Options {
        spacing: 0.02,
        truncation: None,
        origin: [0.0; 3],
        max_weight: None,
        color: true,
    };
    let mut expected = Volume::new(options, [-150, -100, 35], [135, 65, 205]);
    let start =
        |engine: &pointmill::Engine| engine.tsdf(&TsdfOptions::new(0.02).color(true)).unwrap();
    let (mut volumes, mut measured) = (Vec::from_iter(engines().iter().map(start)), Vec::new());
    for frame in folder.frames().map(Result::unwrap) {
        let ([fx, fy, cx, cy], pose) = (frame.intrinsics, frame.pose);
        let (focal, principal, color) = ([fx, fy], [cx, cy], frame.color.as_ref().unwrap());
        let (depth, depth_scale) = (Depth::U16(frame.depth.clone()), Some(0.001));
        let plain = Frame {
            depth,
            color: Some(color.clone()),
            focal,
            principal,
            pose,
            depth_scale,
            clip: None,
        };
        let updated = expected.integrate(&plain).unwrap();
        let built =
            DepthFrame::new(&frame.depth, focal, principal, pose).color(color).depth_scale(0.001);
        for volume in &mut volumes {
            assert_eq!(volume.integrate(&built).unwrap().updated, updated, "{volume:?}");
        }
        let readings = frame.depth.indexed_iter().filter(|&(_, raw)| (1..u16::MAX).contains(raw));
        measured.extend(readings.step_by(5).map(|((row, column), &raw)| {
            let ray = [(column as f64 - cx) / fx, (row as f64 - cy) / fy, 1.0];
            let posed = |n: usize| ray[n] * f64::from(raw) / 1000.0 - pose[n][3];
            [0, 1, 2].map(|axis| (0..3).map(|n| pose[n][axis] * posed(n)).sum::<f64>() as f32)
        }));
    }
    let expected = expected.blocks();
    for volume in &volumes {
        let blocks = volume.blocks().unwrap();
        let is_same = host(&blocks.coords) == expected.coords
            && host(&blocks.values) == expected.values
            && host(&blocks.colors.unwrap()) == expected.colors;
        assert!(is_same, "{volume:?}");
    }
    let mesh = volumes[0].mesh(&MeshOptions::new(0.0)).unwrap();
    let index = engines()[0].neighbor_index(&arr2(&measured)).unwrap();
    let near = index.knn_of(&mesh.vertices, &KnnOptions::new(1).radius(0.06)).unwrap();
    let astray = host(&near.indices).mapv(|index| f64::from(index < 0)).mean().unwrap();
    // A dense loop in NumPy gives about 126,000 faces, with 0.6% of the vertices astray.
    let faces = mesh.faces.shape()[0];
    assert!(faces.abs_diff(126_000) < 2000 && astray < 0.008, "{faces} faces, {astray} astray");
}
