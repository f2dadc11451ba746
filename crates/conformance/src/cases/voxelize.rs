//! The cases of voxelize, padded voxels and reduce.

use ndarray::{Array2, arr2};
use pointmill::{AxisOrder, Engine, Order, Reduction, VoxelizeOptions};

use super::clouds::{self, Cloud, OnGrid, along_x};
use super::grid_errors;
use super::refusals::{invalid, repeated, too_many};
use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::Voxelize;
use crate::reference::Float;
use crate::reference::grid::Grid;

const SELECTIONS: [Reduction; 3] = [Reduction::Min, Reduction::Max, Reduction::First];
const SUMS: [Reduction; 2] = [Reduction::Sum, Reduction::Mean];

/// Keeps padded results within a few megabytes.
const MOST_PADDED_ROWS: usize = 400_000;

pub(super) struct Calls;

impl OnGrid for Calls {
    fn plain<T: Float>(cloud: Cloud<T>) -> Call {
        Call::new(cloud.label.clone(), Voxelize { point_to_voxel: false, ..problem(cloud) })
    }

    fn varied<T: Float>(cloud: Cloud<T>, rng: &mut Rng) -> Call {
        let points = cloud.points.nrows();
        let order = rng.pick(&[Order::Key, Order::FirstSeen, Order::FirstSeen]);
        let per_voxel = rng.pick(&[None, Some(1), Some(2), Some(3), Some(5), Some(32), Some(100)]);
        let voxels = rng.pick(&[None, None, Some(2), Some(points / 20 + 1), Some(points / 4 + 1)]);
        let (label, mut problem) = capped(cloud, order, per_voxel, voxels);
        problem.options.axis_order = rng.pick(&[AxisOrder::Xyz, AxisOrder::Zyx]);
        problem.point_to_voxel = !rng.one_in(4);
        let reductions = if T::IS_F64 && rng.one_in(2) { &SUMS[..] } else { &SELECTIONS };
        problem.reductions = vec![rng.pick(reductions)];
        Call::new(label, problem)
    }
}

fn problem<T: Float>(cloud: Cloud<T>) -> Voxelize<T> {
    let mut problem = Voxelize { layout: cloud.layout, ..Voxelize::new(cloud.points, cloud.grid) };
    problem.options.batch_splits = cloud.batch_splits;
    problem
}

/// Padded too, where that is possible and not huge.
fn capped<T: Float>(
    cloud: Cloud<T>,
    order: Order,
    per_voxel: Option<usize>,
    voxels: Option<usize>,
) -> (String, Voxelize<T>) {
    let show = |cap: Option<usize>| cap.map_or("all".into(), |cap| cap.to_string());
    let label = format!(
        "{}, {order:?}, {} points of {} voxels",
        cloud.label,
        show(per_voxel),
        show(voxels)
    );
    let rows = per_voxel.map(|slots| slots.saturating_mul(cloud.points.nrows().max(1)));
    let mut problem = problem(cloud);
    problem.padded = rows.is_some_and(|rows| rows <= MOST_PADDED_ROWS);
    problem.options.order = order;
    problem.options.max_points_per_voxel = per_voxel;
    problem.options.max_voxels = voxels;
    (label, problem)
}

/// Both orders with each pair of caps.
fn with_caps(cloud: &Cloud<f32>, caps: &[(Option<usize>, Option<usize>)]) -> Vec<Call> {
    let both_orders = |&(per_voxel, voxels)| {
        [Order::Key, Order::FirstSeen].map(|order| {
            let (label, problem) = capped(cloud.clone(), order, per_voxel, voxels);
            Call::new(label, problem)
        })
    };
    caps.iter().flat_map(both_orders).collect()
}

pub(super) fn add(suite: &mut Suite) {
    suite.small("reported-faults", |_| reported_faults());
    suite.small("errors", |_| errors());
    suite.small("caps", |rng| {
        let cloud = Cloud::ordinary(rng, 300, true).batch(vec![0, 200, 200, 210, 300]);
        with_caps(&cloud, &[(None, None), (Some(2), None), (None, Some(20)), (Some(3), Some(20))])
    });
    suite.large("extreme-caps", |rng| {
        let cloud = Cloud::ordinary(rng, 700, false).batch(vec![0, 300, 700]);
        let (one, most) = (Some(1), Some(usize::MAX));
        with_caps(&cloud, &[(one, one), (most, most), (one, most), (Some(500), one)])
    });
    suite.large("caps-on-crowded-voxels", |rng| {
        let caps = [1, 8, 31, 32, 33, 64, 65, 256, 257, 1025].map(|cap| (Some(cap), Some(12)));
        let mut cloud =
            runs::<f32>(rng, &[1, 2, 31, 32, 33, 64, 65, 255, 256, 257, 1024, 1025, 5000]);
        cloud.grid = Grid::ranged(&[1.0], &[0.0], &[16.0]);
        let padded = |&(cap, voxels)| {
            [Order::Key, Order::FirstSeen].map(|order| {
                let (label, problem) = capped(cloud.clone(), order, cap, voxels);
                Call::new(label, Voxelize { padded: true, ..problem })
            })
        };
        caps.iter().flat_map(padded).collect()
    });
    suite.large("detector-batch", |rng| {
        let cloud = Cloud::ordinary(rng, 70_000, true).batch(vec![0, 30_000, 31_000, 70_000]);
        with_caps(&cloud, &[(Some(5), Some(4096))])
    });
    add_reductions::<f32>(suite);
    add_reductions::<f64>(suite);
    suite.small("select-f32", |rng| vec![reduced::<f32>(rng, &[1, 2, 3, 40, 300], 5, &SELECTIONS)]);
    clouds::add::<Calls>(suite);
}

/// Voxels of these sizes, with their points shuffled together.
fn runs<T: Float>(rng: &mut Rng, lengths: &[usize]) -> Cloud<T> {
    let cells = lengths.iter().enumerate().flat_map(|(cell, &length)| vec![cell; length]);
    let mut cells: Vec<_> = cells.map(|cell| (rng.bits(), cell)).collect();
    cells.sort_unstable();
    let point = |&(_, cell): &(u64, usize)| [cell as f64, rng.uniform(0.0, 0.9), 0.5].map(T::of);
    let points = arr2(&cells.iter().map(point).collect::<Vec<_>>());
    Cloud::new(format_args!("{} voxels", lengths.len()), points, Grid::new(&[1.0]))
}

/// Features whose sums depend on their order, even in f64, and some that are not numbers.
fn reduced<T: Float>(rng: &mut Rng, lengths: &[usize], width: usize, how: &[Reduction]) -> Call {
    let cloud = runs::<T>(rng, lengths);
    let features =
        Array2::from_shape_fn((cloud.points.nrows(), width), |(_, column)| match column % 5 {
            0 if rng.one_in(30) => T::of(rng.pick(&[1e17, -1e17])),
            1 => T::of(rng.scaled(40)),
            2 => T::of(rng.pick(&[-0.0, -0.0, 0.0])),
            3 if rng.one_in(20) => rng.hostile(),
            4 => T::with_bits(rng.bits() >> 45),
            _ => T::of(rng.uniform(-1.0, 1.0)),
        });
    let layout = rng.pick(&Layout::ALL);
    let label = format!("{}, {width} features, {layout:?}", cloud.label);
    let (features, reductions) = (Some(features), how.to_vec());
    Call::new(label, Voxelize { features, reductions, layout, ..problem(cloud) })
}

fn add_reductions<T: Float>(suite: &mut Suite) {
    let all = || [&SUMS[..], &SELECTIONS].concat();
    suite.small(format_args!("reduce-{}", T::DTYPE), move |rng| {
        vec![reduced::<T>(rng, &[1, 1, 2, 3, 9, 257], 5, &all()), reduced::<T>(rng, &[], 2, &all())]
    });
    suite.large(format_args!("reduce-runs-{}", T::DTYPE), move |rng| {
        let lengths = [255, 256, 257, 511, 512, 513, 1, 2047, 2048, 2049, 8193, 66_000];
        vec![reduced::<T>(rng, &lengths, 5, &all())]
    });
    suite.large(format_args!("reduce-widths-{}", T::DTYPE), move |rng| {
        let lengths: Vec<usize> = (0..300).map(|_| rng.between(1, 6)).chain([600]).collect();
        [0, 1, 2, 3, 4, 8, 33, 70].map(|width| reduced::<T>(rng, &lengths, width, &all())).into()
    });
}

/// Faults that other libraries have had.
fn reported_faults() -> Vec<Call> {
    let within = |max: f64, points| Voxelize::new(points, Grid::ranged(&[1.0], &[0.0], &[max]));
    let mut batch = within(4.0, along_x(&[0.5]));
    batch.options.batch_splits = Some(vec![0, 0, 1]);
    let mut two_voxels = within(4.0, along_x(&[3.5, 0.5, 2.5, 3.6]));
    (two_voxels.options.max_voxels, two_voxels.options.order) = (Some(2), Order::FirstSeen);
    let mut full = Voxelize::new(along_x(&[0.5; 1000]), Grid::new(&[1.0]));
    (full.options.max_points_per_voxel, full.padded) = (Some(3), true);
    let xyz = within(4.0, arr2(&[[2.5, 1.5, 0.5]]));
    let mut zyx = xyz.clone();
    zyx.options.axis_order = AxisOrder::Zyx;
    vec![
        Call::new("the upper face", within(2.0, arr2(&[[2.0, 0.5, 0.5], [0.5, 1.5, 0.5]])))
            .answer("coords", [0, 1, 0])
            .answer("point_indices", [1]),
        Call::new("nothing in range", within(4.0, arr2(&[[9.0; 3]])))
            .answer("coords", [])
            .answer("row_splits", [0])
            .answer("dropped", [0, 1, 0, 0, 0, 0]),
        Call::new("no points", within(4.0, along_x(&[])))
            .answer("row_splits", [0])
            .answer("batch_splits", [0, 0]),
        Call::new("an empty first cloud", batch).answer("batch_splits", [0, 0, 1]),
        Call::new("two voxels", two_voxels).answer("point_to_voxel", [0, 1, -1, 0]),
        Call::new("division", Voxelize::new(along_x(&[1.3]), Grid::new(&[0.1, 1.0, 1.0])))
            .answer("coords", [12, 0, 0]),
        Call::new("a full voxel", full)
            .answer("point_indices", [0, 1, 2])
            .answer("padded.dropped", [0, 0, 0, 997, 0, 0]),
        Call::new("xyz", xyz).answer("coords", [2, 1, 0]),
        Call::new("zyx", zyx).answer("coords", [0, 1, 2]),
    ]
}

fn errors() -> Vec<Call> {
    let options = || VoxelizeOptions::new(pointmill::Grid::new(1.0));
    let lists = |engine: &Engine, options| engine.voxelize(repeated(&0.5f32, [4, 3]), &options);
    let padded =
        |engine: &Engine, options| engine.voxelize_padded(repeated(&0.5f32, [4, 3]), &options);
    let mut calls = grid_errors::calls(|engine, points, grid, splits| {
        engine.voxelize(points, &VoxelizeOptions::new(grid).batch_splits(splits)).map(drop)
    });
    calls.extend([
        invalid("max_voxels is 0, but a cap must be at least 1", move |engine| {
            lists(engine, options().max_voxels(0))
        }),
        invalid("max_points_per_voxel is 0, but a cap must be at least 1", move |engine| {
            lists(engine, options().max_points_per_voxel(0))
        }),
        invalid("max_points_per_voxel is not set, but padded voxels need it", move |engine| {
            padded(engine, options())
        }),
        too_many("3221225472 elements in one padded voxel", move |engine| {
            padded(engine, options().max_points_per_voxel(1 << 30))
        }),
        invalid(
            "the shape of features is [5, 2], but it must be [4, F], one row for each point",
            move |engine| {
                engine.reduce(repeated(&0.0f32, [5, 2]), &lists(engine, options())?, Reduction::Min)
            },
        ),
        Call::new("too far", Voxelize::new(along_x(&[0.5, 3e9]), Grid::new(&[1.0]))).error(
            "points[1, 0] is 3000000000.0, but its cell on axis 0 must fit a 32-bit integer, and \
             at size 1.0 it does not; a size of 1e1 would work",
        ),
        Call::new("works afterwards", Voxelize::new(along_x(&[0.5, 3e9]), Grid::new(&[10.0])))
            .answer("coords", [0, 0, 0, 300_000_000, 0, 0]),
    ]);
    calls
}
