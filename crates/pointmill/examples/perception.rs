//! A perception loop on a CUDA stream of the program's own. Each sweep of `glam` points goes into
//! one device buffer, where pointmill thins it, measures the clearance ahead and makes a
//! detector's pillars. It needs the feature `cudarc-0-19`. Without a GPU it runs on the CPU.

use std::error::Error;

use glam::{Affine3A, Vec3};
use pointmill::interop::cudarc_0_19::{CudarcEngine, cudarc::driver::CudaContext};
use pointmill::ndarray::Ix2;
use pointmill::{
    BackendKind, Engine, Grid, Input, KnnOptions, Order, PaddedVoxels, SampleOptions,
    VoxelizeOptions,
};

const SWEEPS: usize = 10;
const MOST_POINTS: usize = 40_000;
const METRES_A_SWEEP: f32 = 0.5;
const WALL_X: f32 = 12.0;
const BUMPER: Vec3 = Vec3::new(2.0, 0.0, 0.5);

/// The ground and a wall across the road, in the frame of a car that drives toward it.
fn sweep(number: usize) -> Vec<Vec3> {
    let to_car = Affine3A::from_translation(Vec3::NEG_X * METRES_A_SWEEP * number as f32);
    let steps = |count| (0..count).map(|step| step as f32 * 0.05);
    let ground = steps(200).map(|x| Vec3::new(WALL_X - x, 0.0, 0.0));
    let wall = steps(40).map(|z| Vec3::new(WALL_X, 0.0, z));
    let across = |point| steps(160).map(move |y| point + Vec3::Y * (y - 4.0));
    ground.chain(wall).flat_map(across).map(|point| to_car.transform_point3(point)).collect()
}

/// The same on any engine, for points on the host or on its device.
fn perceive(
    engine: &Engine,
    number: usize,
    points: Input<'_, f32, Ix2>,
) -> pointmill::Result<PaddedVoxels<f32>> {
    let above_ground = Grid::new(0.1).range([0.0, -20.0, 0.2], [40.0, 20.0, 3.0]);
    let kept = engine.sample(&points, &SampleOptions::new(above_ground))?;
    let obstacles = engine.neighbor_index(&engine.gather(&points, &kept.indices)?)?;
    let nearest = obstacles.knn_of(&[BUMPER.to_array()][..], &KnnOptions::new(1))?;
    let clearance = nearest.distance2.to_vec()?[0].sqrt();
    let expected = WALL_X - BUMPER.x - METRES_A_SWEEP * number as f32;
    assert!((clearance - expected).abs() < 0.01);

    let columns = Grid::new([0.16, 0.16, 4.0]).range([0.0, -20.0, -1.0], [40.0, 20.0, 3.0]);
    let options = VoxelizeOptions::new(columns).max_points_per_voxel(32).order(Order::FirstSeen);
    let pillars = engine.voxelize_padded(&points, &options)?;
    println!("sweep {number}: {clearance:.2} m clear, {} pillars", pillars.counts.shape()[0]);
    Ok(pillars)
}

fn on_the_card() -> Result<(), Box<dyn Error>> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let gpu = CudarcEngine::new(stream.clone())?;
    println!("running on {}", gpu.engine().device().name);
    let mut buffer = stream.alloc_zeros::<f32>(MOST_POINTS * 3)?;
    for number in 0..SWEEPS {
        let points = sweep(number);
        stream.memcpy_htod(bytemuck::cast_slice::<Vec3, f32>(&points), &mut buffer)?;
        let pillars = perceive(gpu.engine(), number, gpu.borrow(&buffer, (points.len(), 3))?)?;
        // A detector's kernels would take this slice as an argument.
        let for_detector = gpu.lend(&pillars.voxels)?;
        assert!(stream.clone_dtoh(&for_detector.slice(..3))?[0] > 0.0);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    // Ask first, because cudarc panics where there is no driver.
    let Err(why) = pointmill::devices(BackendKind::Cuda) else {
        return on_the_card();
    };
    println!("{why}; running on the CPU");
    let engine = Engine::with_backend(BackendKind::Cpu)?;
    for number in 0..SWEEPS {
        let points = sweep(number);
        perceive(&engine, number, bytemuck::cast_slice::<Vec3, [f32; 3]>(&points).into())?;
    }
    Ok(())
}
