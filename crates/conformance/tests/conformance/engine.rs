//! What an engine promises beside the results: errors, chaining, sharing and memory.

use std::thread;

use ndarray::{Array2, Array3, Axis, array};
use pointmill::{
    Blend, Camera, CompositeOptions, Engine, ErrorKind, Grid, Image, InvertOptions, MeshOptions,
    NeighborLists, RasterizeOptions, Reduction, Result, SampleOptions, Volume, VoxelizeOptions,
};
use pointmill_conformance::Operation;

use crate::backends::backends;
use crate::support::{engines, fresh_engines, host, scattered};

const IMAGE: Image = Image { height: 48, width: 64 };

/// The bytes of a result of each operation, on input that depends on `size`.
fn all_operations(engine: &Engine, size: usize) -> Result<Vec<Vec<u8>>> {
    let points = scattered(size);
    let voxels = engine.voxelize(&points, &VoxelizeOptions::new(Grid::new(0.1)))?;
    let result = |operation| match operation {
        Operation::Voxelize => voxels.coords.buffer().to_bytes(),
        Operation::Sample => {
            let options = SampleOptions::new(Grid::new(0.05));
            engine.sample(&points, &options)?.indices.buffer().to_bytes()
        }
        Operation::Invert => {
            let lists = NeighborLists::ragged(&voxels.point_indices, &voxels.row_splits);
            engine.invert_neighbors(lists, &InvertOptions::new(size))?.indices.buffer().to_bytes()
        }
        Operation::Rasterize => {
            let options = RasterizeOptions::new(IMAGE).k(3);
            engine.rasterize(&points, 0.05, &options)?.indices.buffer().to_bytes()
        }
        Operation::Neighbors => {
            engine.knn(&points, &pointmill::KnnOptions::new(3))?.indices.buffer().to_bytes()
        }
        Operation::Gradients => {
            let highest = engine.reduce(&points, &voxels, Reduction::Max)?;
            engine.reduce_backward(&points, &voxels, Reduction::Max, &highest)?.buffer().to_bytes()
        }
        Operation::Fusion => {
            let (depth, pose) =
                (&points + 1.0, [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);
            let mut volume = engine.tsdf(&pointmill::TsdfOptions::new(0.1))?;
            let rows = depth.slice(ndarray::s![..size.min(100), ..]);
            volume.integrate(&pointmill::DepthFrame::new(rows, [3.0, 100.0], [1.0, 50.0], pose))?;
            volume.blocks()?.values.buffer().to_bytes()
        }
        Operation::MarchingCubes => {
            let sample = |(z, y, x)| points[[z * y + x, size % 3]];
            let volume = Array3::from_shape_fn((9, 10, 11), sample);
            let mesh = engine.marching_cubes(Volume::new(&volume), &MeshOptions::new(0.5))?;
            mesh.vertices.buffer().to_bytes()
        }
    };
    Operation::ALL.into_iter().map(result).collect()
}

#[test]
fn a_device_that_does_not_exist_is_a_plain_error() {
    for backend in backends() {
        let error = Engine::with_device(backend, 99).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().contains(&format!("{backend} device 99 does not exist")));
    }
}

#[test]
fn an_engine_works_after_an_error_found_on_the_device() {
    for engine in engines() {
        let before = all_operations(engine, 500).unwrap();
        let outside = array![[0, 1], [i32::MAX, 7]];
        let error = engine.invert_neighbors(NeighborLists::dense(&outside), &InvertOptions::new(2));
        let error = error.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().starts_with("indices[1, 0] is 2147483647, but"), "{error}");
        assert_eq!(all_operations(engine, 500).unwrap(), before, "{engine:?}");
    }
}

#[test]
fn a_chain_on_the_device_equals_one_through_the_host() {
    let points = scattered(20_000);
    let thinning = SampleOptions::new(Grid::new(0.07));
    let camera = Camera::pinhole(IMAGE, [50.0; 2], [31.5, 23.5]).look_at(
        [2.0, 1.5, 1.5],
        [0.5; 3],
        [0.0, 0.0, 1.0],
    );
    let (drawing, blend) = (RasterizeOptions::new(IMAGE).k(4), CompositeOptions::new(Blend::Alpha));
    for engine in engines() {
        let resident = engine.upload(&points).unwrap();
        let samples = engine.sample(&resident, &thinning).unwrap();
        let kept = engine.gather(&resident, &samples.indices).unwrap();
        let projected = engine.project(&kept, &camera).unwrap();
        let fragments = engine.rasterize(&projected, 0.06, &drawing).unwrap();
        let chained = host(&engine.composite(&fragments, &kept, &blend).unwrap());

        let rows = host(&engine.sample(&points, &thinning).unwrap().indices);
        let kept = points.select(Axis(0), &rows.mapv(|row| row as usize).to_vec());
        let projected = host(&engine.project(&kept, &camera).unwrap());
        let fragments = engine.rasterize(&projected, 0.06, &drawing).unwrap();
        assert_eq!(chained, host(&engine.composite(&fragments, &kept, &blend).unwrap()));
        assert!(chained.iter().filter(|&&value| value > 0.0).count() > 1000);
    }
}

#[test]
fn a_result_outlives_later_calls_its_input_and_its_engine() {
    let options = VoxelizeOptions::new(Grid::new(1.0));
    for engine in fresh_engines() {
        let mut points = array![[0.5f32, 0.5, 0.5]];
        let first = engine.voxelize(&points, &options).unwrap();
        let highest = engine.reduce(&points, &first, Reduction::Max).unwrap();
        points[[0, 0]] = 3.5;
        let second = engine.voxelize(&points, &options).unwrap();
        all_operations(&engine, 3000).unwrap();
        engine.release_memory();
        drop((engine, points));
        assert_eq!(host(&first.coords), array![[0, 0, 0]]);
        assert_eq!(host(&highest), array![[0.5, 0.5, 0.5]]);
        assert_eq!(host(&second.coords), array![[3, 0, 0]]);
        assert_eq!(first.dropped.read().unwrap().total(), 0);
    }
}

#[test]
fn an_array_is_copied_into_a_slice_of_its_own_length_only() {
    let points = scattered(700_001);
    for engine in engines() {
        let resident = engine.upload(&points).unwrap();
        let mut copy = vec![-1.0; points.len()];
        resident.copy_to(&mut copy).unwrap();
        assert!(copy == points.as_slice().unwrap(), "{engine:?}");
        let error = resident.copy_to(&mut copy[1..]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
}

#[test]
fn a_full_voxel_keeps_the_same_points_on_every_run() {
    let points = Array2::from_elem((1000, 3), 0.5f32);
    let options = VoxelizeOptions::new(Grid::new(1.0)).max_points_per_voxel(3);
    for engine in engines() {
        for _ in 0..20 {
            let voxels = engine.voxelize(&points, &options).unwrap();
            assert_eq!(host(&voxels.point_indices), array![0, 1, 2], "{engine:?}");
        }
    }
}

#[test]
fn sixteen_threads_share_an_engine() {
    for engine in engines() {
        let sizes: Vec<usize> = (0..16).map(|thread| 200 + 1301 * thread).collect();
        let alone: Vec<_> = sizes.iter().map(|&size| all_operations(engine, size)).collect();
        thread::scope(|scope| {
            for (&size, expected) in sizes.iter().zip(&alone) {
                scope.spawn(move || {
                    for _ in 0..3 {
                        let got = all_operations(engine, size).unwrap();
                        assert!(Ok(&got) == expected.as_ref(), "{engine:?} on {size} points");
                    }
                });
            }
        });
    }
}

#[test]
fn two_engines_share_a_device() {
    for (shared, own) in engines().iter().zip(fresh_engines()) {
        let [first, second] = thread::scope(|scope| {
            let run = |engine| scope.spawn(move || all_operations(engine, 9000).unwrap());
            [shared, &own].map(run).map(|thread| thread.join().unwrap())
        });
        assert!(first == second, "{own:?}");
    }
}

#[test]
fn passing_the_memory_limit_is_an_error_that_holds_nothing() {
    for engine in fresh_engines() {
        let expected = all_operations(&engine, 30_000).unwrap();
        engine.synchronize().unwrap();
        let idle = engine.memory_use();
        // Each limit stops the calls at a different allocation.
        for limit in (1..8).map(|eighths| idle.in_use + (idle.peak - idle.in_use) * eighths / 8) {
            engine.release_memory();
            engine.set_memory_limit(Some(limit));
            let error = all_operations(&engine, 30_000).map(drop).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
            let needed = format!(" {} more bytes were needed", error.bytes_needed().unwrap());
            assert!(error.to_string().contains(&needed), "{error}");
            engine.synchronize().unwrap();
            assert!(engine.memory_use().peak <= limit, "{engine:?}");
            assert_eq!(engine.memory_use().in_use, idle.in_use, "{engine:?}");
        }
        engine.set_memory_limit(None);
        assert!(all_operations(&engine, 30_000).unwrap() == expected, "{engine:?}");
    }
}

#[test]
fn a_result_that_cannot_fit_is_refused() {
    let largest = RasterizeOptions::new(Image { height: 16_384, width: 16_384 });
    let batch = largest.clone().k(256).batch_splits([vec![0; 4096], vec![1]].concat());
    for engine in fresh_engines() {
        // Each of the three arrays of 1 GiB a slot fits the device, and together they do not.
        let slots = engine.device().memory_bytes.map(|bytes| (bytes >> 31) as usize + 1);
        for options in slots.map(|k| largest.clone().k(k.min(256))).iter().chain([&batch]) {
            let error = engine.rasterize(&scattered(1), 0.1, options).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
            let needed = format!(" {} more bytes were needed", error.bytes_needed().unwrap());
            assert!(error.to_string().contains(&needed), "{error}");
        }
        all_operations(&engine, 500).unwrap();
    }
}

#[test]
fn repeated_calls_hold_no_more_memory_and_the_pool_can_be_emptied() {
    for engine in fresh_engines() {
        let in_use_after = |rounds: usize| {
            (0..rounds).for_each(|_| drop(all_operations(&engine, 20_000).unwrap()));
            engine.synchronize().unwrap();
            engine.memory_use().in_use
        };
        assert_eq!(in_use_after(2), in_use_after(10), "{engine:?}");
        engine.release_memory();
        let memory = engine.memory_use();
        assert_eq!((memory.pooled, memory.peak), (0, memory.in_use), "{engine:?}");
    }
}
