//! Checks that take too long or too much memory for every change. `huge` needs 64 GiB on the device
//! and 100 GiB on the host.

use clap::{Parser, ValueEnum};
use ndarray::{Array2, Array3};
use pointmill::backend::Buffer;
use pointmill::{
    BackendKind, Blend, CompositeOptions, DepthFrame, Engine, FarthestOptions, Grid, Image,
    InvertOptions, KnnOptions, MeshOptions, NeighborLists, Order, RadiusOptions, RasterizeOptions,
    Result, SampleOptions, TsdfOptions, Volume, VoxelizeOptions, Wanted,
};
use pointmill_conformance::parse_backend;
use rayon::prelude::*;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Check {
    /// A thousand runs of each operation on a million points give the CPU's bytes
    Repeats,
    /// Memory does not grow over 100,000 calls
    Flat,
    /// Arrays past 4 GiB and a volume of 2048³ give the CPU's bytes
    Huge,
}

#[derive(Parser)]
struct Arguments {
    /// cpu, cuda or opencl
    #[arg(value_parser = parse_backend)]
    backend: BackendKind,
    #[arg(required = true)]
    checks: Vec<Check>,
}

type Call = Box<dyn Fn(&Engine) -> Result<Vec<Buffer>>>;

fn uniform(index: usize) -> f32 {
    let mixed = (index as u64 ^ 0x5851_f42d).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 40) as f32 / (1 << 24) as f32
}

fn points(count: usize) -> Array2<f32> {
    let values = (0..3 * count).into_par_iter().map(uniform).collect();
    Array2::from_shape_vec((count, 3), values).expect("three a point")
}

macro_rules! buffers {
    ($result:expr; $($field:ident),*) => {{
        let result = $result?;
        Ok(vec![$(result.$field.buffer().clone()),*])
    }};
}

fn voxelize(count: usize) -> Call {
    let (points, options) = (points(count), VoxelizeOptions::new(Grid::new(1.0 / 64.0)));
    Box::new(
        move |engine| buffers!(engine.voxelize(&points, &options); coords, point_indices, row_splits),
    )
}

fn voxelize_padded(count: usize) -> Call {
    let options = VoxelizeOptions::new(Grid::new(1.0 / 40.0)).order(Order::FirstSeen);
    let (points, options) = (points(count), options.max_points_per_voxel(8));
    Box::new(
        move |engine| buffers!(engine.voxelize_padded(&points, &options); voxels, coords, point_to_voxel),
    )
}

fn sample(count: usize) -> Call {
    let cells = (count as f64 / 4.0).cbrt();
    let (points, options) = (points(count), SampleOptions::new(Grid::new(1.0 / cells)));
    Box::new(move |engine| buffers!(engine.sample(&points, &options); indices))
}

fn invert(entries: usize) -> Call {
    let rows = entries / 32;
    let target = |entry| (f64::from(uniform(entry)) * rows as f64) as i64;
    let targets = (0..rows * 32).into_par_iter().map(target).collect();
    let targets = Array2::from_shape_vec((rows, 32), targets).expect("32 a row");
    Box::new(move |engine| {
        let inverted =
            engine.invert_neighbors(NeighborLists::dense(&targets), &InvertOptions::new(rows));
        buffers!(inverted; indices, row_splits)
    })
}

fn rasterize(count: usize, side: usize) -> Call {
    let (points, image) = (points(count) * 2.0 - 1.0, Image { height: side, width: side });
    let (radius, options) = (image.radius_of_pixels(2.0), RasterizeOptions::new(image).k(5));
    Box::new(
        move |engine| buffers!(engine.rasterize(&points, radius, &options); indices, depth, distance2),
    )
}

fn mesh(side: usize) -> Call {
    let square = |i: usize| (i as f32 / side as f32 - 0.5).powi(2);
    let mut values = vec![0.0; side.pow(3)];
    values.par_chunks_mut(side).enumerate().for_each(|(row, values)| {
        let across = square(row / side) + square(row % side);
        values.iter_mut().enumerate().for_each(|(x, value)| *value = across + square(x));
    });
    let volume = Array3::from_shape_vec([side; 3], values).expect("a cube");
    // The sphere leaves the volume, so the surface reaches its first and last planes.
    let options = MeshOptions::new(0.3);
    Box::new(
        move |engine| buffers!(engine.marching_cubes(Volume::new(&volume), &options); vertices, faces),
    )
}

fn knn(count: usize) -> Call {
    let (points, options) = (points(count), KnnOptions::new(4));
    Box::new(move |engine| buffers!(engine.knn(&points, &options); indices, distance2))
}

fn radius_lists(count: usize) -> Call {
    let (points, options) = (points(count), RadiusOptions::new((count as f64).cbrt().recip()));
    Box::new(
        move |engine| buffers!(engine.radius_neighbors(&points, &options); indices, row_splits),
    )
}

fn farthest(count: usize) -> Call {
    let (points, options) = (points(count), FarthestOptions::new(count.isqrt()));
    Box::new(move |engine| buffers!(engine.sample_farthest(&points, &options); indices))
}

fn gradients(count: usize) -> Call {
    let (points, side) = (points(count) * 2.0 - 1.0, count.isqrt() / 3);
    let image = Image { height: side, width: side };
    let (drawing, over) = (RasterizeOptions::new(image).k(5), CompositeOptions::new(Blend::Over));
    Box::new(move |engine| {
        let fragments = engine.rasterize(&points, image.radius_of_pixels(2.0), &drawing)?;
        let images = engine.composite(&fragments, &points, &over)?;
        let wanted = Wanted::default().features(true).distance2(true);
        let of = engine.composite_backward(&fragments, &points, &over, &images, None, wanted)?;
        let of_distance2 = of.distance2.as_ref().map(Into::into);
        let of_points =
            engine.rasterize_backward(&points, &fragments.indices, None, of_distance2)?;
        Ok(of.features.iter().chain([&of_points]).map(|array| array.buffer().clone()).collect())
    })
}

fn fusion(pixels: usize) -> Call {
    let side = pixels.isqrt();
    let depth = Array2::from_shape_fn((side, side), |(y, x)| 1.0 + 0.05 * uniform(y * side + x));
    let (focal, principal) = ([side as f64; 2], [side as f64 / 2.0; 2]);
    Box::new(move |engine| {
        let mut volume = engine.tsdf(&TsdfOptions::new(8.0 / side as f64))?;
        for x in [0.0, 0.3] {
            let pose = [[1.0, 0.0, 0.0, x], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
            volume.integrate(&DepthFrame::new(&depth, focal, principal, pose))?;
        }
        buffers!(volume.mesh(&MeshOptions::new(0.0)); vertices, faces)
    })
}

fn ordinary(count: usize) -> [(&'static str, Call); 11] {
    [
        ("voxelize", voxelize(count)),
        ("voxelize, padded", voxelize_padded(count)),
        ("sample", sample(count)),
        ("invert", invert(count)),
        ("rasterize", rasterize(count, count.isqrt() / 3)),
        ("marching cubes", mesh((count as f64).cbrt() as usize)),
        ("knn", knn(count)),
        ("radius lists", radius_lists(count)),
        ("farthest points", farthest(count)),
        ("gradients", gradients(count)),
        ("fusion", fusion(count)),
    ]
}

fn compare(engine: &Engine, name: &str, call: &Call, runs: usize) -> Result<()> {
    let expected = call(&Engine::with_backend(BackendKind::Cpu)?)?;
    let expected = expected.iter().map(Buffer::to_bytes).collect::<Result<Vec<_>>>()?;
    for run in 0..runs {
        for (array, (got, wanted)) in call(engine)?.iter().zip(&expected).enumerate() {
            assert!(got.to_bytes()? == *wanted, "{name}: array {array} differs in run {run}");
        }
    }
    engine.release_memory();
    let bytes: usize = expected.iter().map(Vec::len).sum();
    assert!(bytes > 0, "{name} gave nothing");
    println!("{name}: {runs} of {runs} runs gave the CPU's {bytes} bytes");
    Ok(())
}

/// The pages that this process has in memory.
fn resident_pages() -> u64 {
    let sizes = std::fs::read_to_string("/proc/self/statm").expect("Linux");
    sizes.split(' ').nth(1).and_then(|pages| pages.parse().ok()).expect("a count of pages")
}

fn flat(engine: &Engine) -> Result<()> {
    /// The host's allocator may settle by this much, which is 42 bytes a call.
    const SLACK_PAGES: u64 = 1024;
    let calls = ordinary(2000);
    let held_after = |count: usize| {
        calls.iter().cycle().take(count).try_for_each(|(_, call)| call(engine).map(drop))?;
        engine.synchronize()?;
        let memory = engine.memory_use();
        Ok((memory.in_use + memory.pooled, resident_pages()))
    };
    let (warm, after) = (held_after(3000)?, held_after(100_000)?);
    println!("(engine's bytes, host's pages): {warm:?}, and 100,000 calls later {after:?}");
    assert!(after.0 <= warm.0 && after.1 <= warm.1 + SLACK_PAGES, "memory grew");
    Ok(())
}

fn main() -> Result<()> {
    let Arguments { backend, checks } = Arguments::parse();
    let engine = Engine::with_backend(backend)?;
    println!("{backend}: {}", engine.device().name);
    for check in checks {
        match check {
            Check::Repeats => {
                for (name, call) in ordinary(1_000_000) {
                    compare(&engine, name, &call, 1000)?;
                }
            }
            Check::Flat => flat(&engine)?,
            Check::Huge => {
                compare(&engine, "voxelize 400M points", &voxelize(400_000_000), 1)?;
                compare(&engine, "sample 400M points", &sample(400_000_000), 1)?;
                compare(&engine, "invert 600M i64 entries", &invert(600_000_000), 1)?;
                compare(&engine, "rasterize 16,384² × 5", &rasterize(20_000_000, 16_384), 1)?;
                compare(&engine, "mesh 2048³", &mesh(2048), 1)?;
            }
        }
    }
    Ok(())
}
