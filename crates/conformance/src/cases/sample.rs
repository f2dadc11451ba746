//! The cases of sample, the dense table and gather.

use ndarray::{Array1, Array2, arr1, arr2};
use pointmill::{Element, Engine, Rule, SampleOptions};

use super::clouds::{self, Cloud, OnGrid, along_x};
use super::grid_errors;
use super::refusals::{invalid, repeated, too_many};
use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::{Gather, Sample};
use crate::reference::Float;
use crate::reference::grid::Grid;

/// The cells of the largest dense table, for each point.
const MOST_CELLS_PER_POINT: f64 = 8.0;

pub(super) struct Calls;

impl OnGrid for Calls {
    fn plain<T: Float>(cloud: Cloud<T>) -> Call {
        let (label, problem) = ruled(cloud, Rule::Center);
        let (coords, counts, point_to_cell, dense_table) = Default::default();
        Call::new(label, Sample { coords, counts, point_to_cell, dense_table, ..problem })
    }

    fn varied<T: Float>(cloud: Cloud<T>, rng: &mut Rng) -> Call {
        let rules = rules(rng.below(cloud.points.ncols()), rng.bits());
        let (label, mut problem) = ruled(cloud, rng.pick(&rules));
        [problem.coords, problem.counts, problem.point_to_cell] = [(); 3].map(|()| !rng.one_in(3));
        problem.dense_table &= problem.coords;
        problem.gather = rng.one_in(3);
        Call::new(label, problem)
    }
}

fn rules(column: usize, seed: u64) -> [Rule; 6] {
    let (lowest, highest) = (Rule::Lowest(column), Rule::Highest(column));
    [Rule::Center, Rule::Corner, Rule::First, lowest, highest, Rule::Random(seed)]
}

/// With every array, and with the dense table where there is one that is not huge.
fn ruled<T: Float>(cloud: Cloud<T>, rule: Rule) -> (String, Sample<T>) {
    let Cloud { label, points, grid, batch_splits, layout } = cloud;
    let clouds = batch_splits.as_ref().map_or(1, |splits| splits.len() - 1) as f64;
    let most = (points.nrows() + 10) as f64 * MOST_CELLS_PER_POINT;
    let dense_table = grid.cell_total(points.ncols()).is_some_and(|cells| cells * clouds <= most);
    let mut problem = Sample { dense_table, layout, ..Sample::new(points, grid) };
    (problem.options.rule, problem.options.batch_splits) = (rule, batch_splits);
    (format!("{label}, {rule:?}"), problem)
}

fn every_rule<T: Float>(cloud: &Cloud<T>, column: usize) -> Vec<Call> {
    let call = |rule| {
        let (label, problem) = ruled(cloud.clone(), rule);
        Call::new(label, problem)
    };
    rules(column, 0xfeed_0000_0000_0007).map(call).into()
}

pub(super) fn add(suite: &mut Suite) {
    suite.small("reported-faults", |_| reported_faults());
    suite.small("errors", |_| errors());
    add_rules::<f32>(suite);
    add_rules::<f64>(suite);
    suite.large("crowded-cells", |rng| {
        let points = rng.matrix::<f32>([280_000, 1], 0.0, 1.99);
        every_rule(&Cloud::new("two cells", points, Grid::new(&[1.0])), 0)
    });
    suite.small("gather", |rng| {
        let mut calls = gathers(rng, 40);
        calls.extend(bad_gathers(rng));
        calls.push(gathered::<f32>(rng, [0, 3], 0, Layout::Packed));
        calls
    });
    suite.large("gather-many", |rng| gathers(rng, 4097));
    clouds::add::<Calls>(suite);
}

fn add_rules<T: Float>(suite: &mut Suite) {
    suite.small(format_args!("rules-{}", T::DTYPE), |rng| {
        let cloud = Cloud::<T>::ordinary(rng, 200, true).batch(vec![0, 150, 200]);
        every_rule(&Cloud { points: rng.spoil(cloud.points, 9, Rng::hostile), ..cloud }, 3)
    });
    suite.large(format_args!("ties-{}", T::DTYPE), |rng| {
        // 0.25 and 0.75 are equally far from the centre; the third differs from 0.75 only in f64.
        let places = [0.25, 0.75, 0.75 - 1e-12, -0.25, -0.0, 0.0, 1.25];
        let points = Array2::from_shape_simple_fn((9000, 3), || T::of(rng.pick(&places)));
        every_rule(&Cloud::new("lattice", points, Grid::new(&[1.0])), 2)
    });
    suite.large(format_args!("score-column-{}", T::DTYPE), |rng| {
        // The f64 values round to infinity, to zero and to one another.
        let heights = [0.0, -0.0, 1e300, 2e300, -1e300, 1e-60, -1e-60, 1e-44, 1.0, 1.0 + 1e-12];
        let mut points = rng.matrix::<T>([3000, 3], -15.0, 15.0);
        points.column_mut(2).mapv_inplace(|_| T::of(rng.pick(&heights)));
        let points = rng.spoil(points, 30, Rng::awkward);
        let grids = [Grid::new(&[1.0]), Grid::ranged(&[1.0], &[-14.0], &[14.0])];
        let ground = |grid: Grid| Cloud::new("ground", points.clone(), grid.dimensions(2));
        grids.map(ground).iter().flat_map(|cloud| every_rule(cloud, 2)).collect()
    });
}

fn gathered<T: Element>(rng: &mut Rng, shape: [usize; 2], count: usize, layout: Layout) -> Call {
    let indices = Array1::from_shape_simple_fn(count, || rng.below(shape[0]) as i32);
    let label = format!("{count} of {}{shape:?}, {layout:?}", T::DTYPE);
    Call::new(label, Gather::<T> { rows: rng.raw(shape), indices, layout })
}

fn gathers(rng: &mut Rng, count: usize) -> Vec<Call> {
    vec![
        gathered::<u8>(rng, [count, 3], count, Layout::Packed),
        gathered::<i8>(rng, [9, 16], count, Layout::Wide),
        gathered::<u16>(rng, [count, 1], count, Layout::Reversed),
        gathered::<f32>(rng, [count, 4], count, Layout::Device),
        gathered::<i32>(rng, [count, 5], count, Layout::DevicePlanar),
        gathered::<u32>(rng, [1, 2], count, Layout::Broadcast),
        gathered::<f64>(rng, [count, 3], count, Layout::Planar),
        gathered::<i64>(rng, [count, 7], count, Layout::Stepped),
        gathered::<f32>(rng, [count, 0], count, Layout::Packed),
        gathered::<f32>(rng, [count, 3], 0, Layout::Device),
    ]
}

fn bad_gathers(rng: &mut Rng) -> [Call; 4] {
    let mut bad = |shape: [usize; 2], indices: &[i32], first: &str| {
        let (rows, indices) = (rng.raw::<f32>(shape), arr1(indices));
        let rule = "it must be at least 0 and less than the number of rows";
        Call::new("a bad index", Gather { rows, indices, layout: Layout::Packed })
            .error(&format!("{first}, but {rule}, {}", shape[0]))
    };
    [
        bad([4, 3], &[0, 4, -1], "indices[1] is 4"),
        bad([4, 3], &[3, 3, -1, i32::MAX], "indices[2] is -1"),
        bad([0, 3], &[0], "indices[0] is 0"),
        bad([4, 0], &[1, 9], "indices[1] is 9"),
    ]
}

/// Faults that other libraries have had.
fn reported_faults() -> Vec<Call> {
    let points = arr2(&[5.01f32, 5.05, 5.09].map(|x| [x, 0.05, 0.05]));
    let unsorted = Sample::new(along_x(&[2.5, 0.5, 1.5]), Grid::new(&[1.0]));
    let ranged = Sample::new(along_x(&[2.5, 0.5]), Grid::ranged(&[1.0], &[0.0], &[3.0, 1.0, 1.0]));
    vec![
        Call::new("the centre", Sample::new(points, Grid::new(&[0.1]))).answer("indices", [1]),
        Call::new("key order", unsorted).answer("indices", [1, 2, 0]),
        Call::new("a dense table", Sample { dense_table: true, ..ranged })
            .answer("dense_table", [1, -1, 0]),
    ]
}

fn errors() -> Vec<Call> {
    let unit = || pointmill::Grid::new(1.0);
    let sample = |engine: &Engine, options| engine.sample(repeated(&0.5f32, [4, 3]), &options);
    let table = move |grid: pointmill::Grid, coords: bool| {
        move |engine: &Engine| {
            engine.dense_table(&sample(engine, SampleOptions::new(grid.clone()).coords(coords))?)
        }
    };
    let mut calls = grid_errors::calls(|engine, points, grid, splits| {
        engine.sample(points, &SampleOptions::new(grid).batch_splits(splits)).map(drop)
    });
    calls.extend([
        invalid(
            "the rule's column is 3, but it must be less than the number of columns, 3",
            move |engine| sample(engine, SampleOptions::new(unit()).rule(Rule::Highest(3))),
        ),
        invalid("the grid's range is not set, but a dense table needs it", table(unit(), true)),
        invalid(
            "the coords option is not set, but a dense table needs it",
            table(unit().range(0.0, 4.0), false),
        ),
        too_many("8000000000 cells of a dense table", table(unit().range(0.0, 2000.0), true)),
        Call::new("works afterwards", Sample::new(along_x(&[0.1, 0.4]), Grid::new(&[1.0])))
            .answer("indices", [1]),
    ]);
    calls
}
