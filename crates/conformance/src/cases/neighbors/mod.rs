//! The cases of neighbour search and farthest points.

mod errors;
mod shapes;

use std::fmt::Display;

use self::shapes::{Shape, along_x, split};
use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::{Farthest, Searching};
use crate::reference::Float;
use crate::reference::neighbors::Points;

/// The reference compares all pairs, so random clouds are smaller than other operations'.
const MOST_RANDOM_POINTS: usize = 3000;

pub(super) fn add(suite: &mut Suite) {
    suite.small("reported-faults", |_| reported_faults());
    suite.small("errors", |_| errors::parameters());
    suite.large("too-long", |_| {
        let after = Searching::new(along_x(&[0.0, 1.0]), None, 1.0);
        vec![
            errors::too_long(),
            Call::new("works afterwards", after).answer("within", [0, 1, 0, 1]),
        ]
    });
    suite.small("empty", empty);
    suite.small("ordinary", |rng| {
        let points = split(Shape::Hostile.points::<f32>(rng, 330), rng, 2);
        let queries = Some(split(Shape::Cube.points(rng, 40), rng, 2));
        vec![
            Call::new("own points", Searching::new(Shape::Cube.points::<f32>(rng, 270), 5, 1.5)),
            Call::new("queries", Searching { queries, ..Searching::new(points.clone(), 35, 4.0) }),
            Call::new("farthest", Farthest::new(points, 12)),
        ]
    });
    suite.small("far-outlier", |rng| {
        let mut points = Shape::Cube.points::<f32>(rng, 600);
        points.rows[[7, 1]] = 1e9;
        let queries = Some(Shape::Cube.points(rng, 3));
        vec![Call::new("few queries", Searching { queries, ..Searching::new(points, 2, None) })]
    });
    for shape in Shape::ALL {
        suite.large(format!("{shape:?}").to_lowercase(), move |rng| {
            of_shape::<f32>(rng, shape, 3300)
        });
    }
    suite.large("f64", |rng| {
        let shapes = [Shape::Lattice, Shape::Outliers, Shape::TwoPlaces, Shape::Hostile];
        shapes.into_iter().flat_map(|shape| of_shape::<f64>(rng, shape, 2200)).collect()
    });
    suite.large("every-k", |rng| {
        let points = Shape::Lattice.points::<f32>(rng, 1100);
        let with = |k| Call::new(format_args!("k {k}"), Searching::new(points.clone(), k, None));
        [1, 4, 5, 8, 9, 15, 17, 24, 25, 31, 32, 33, 48, 49, 64, 65, 96, 97, 128, 129, 200, 1024]
            .map(with)
            .into()
    });
    suite.large("long-rows", long_rows);
    suite.large("sizes", |rng| {
        let sizes = [1, 31, 32, 33, 255, 256, 257, 1023, 1024, 1025, 2049];
        let calls = |count| {
            let points = Shape::Cube.points::<f32>(rng, count);
            [
                Call::new(count, Searching::new(points.clone(), 3, 1.2)),
                Call::new(count, Farthest::new(points, count + 1)),
            ]
        };
        sizes.into_iter().flat_map(calls).collect()
    });
    suite.large("tiny-clouds", |rng| {
        let points = split(Shape::Cube.points::<f32>(rng, 9000), rng, 700);
        vec![
            varied(rng, "700 clouds", points.clone(), Some(9.0)),
            Call::new("farthest", Farthest::new(points, 9)),
        ]
    });
    suite.large("tall-tree", |rng| {
        let points = Shape::Outliers.points::<f32>(rng, 70_000);
        let queries = Some(Shape::Sweep.points(rng, 150));
        let batch = split(points.clone(), rng, 300);
        vec![
            Call::new(
                "few queries",
                Searching { queries, ..Searching::new(points.clone(), 16, 3.0) },
            ),
            Call::new("300 clouds", Searching::new(batch, 2, None)),
            Call::new("farthest", Farthest::new(points, 150)),
        ]
    });
}

fn of_shape<T: Float>(rng: &mut Rng, shape: Shape, count: usize) -> Vec<Call> {
    let (points, label) = (shape.points::<T>(rng, count), format!("{shape:?}, {}", T::DTYPE));
    let batch = split(points.clone(), rng, 2);
    vec![
        Call::new(&label, Searching::new(points.clone(), 16, shape.radius())),
        varied(rng, &label, batch.clone(), shape.radius()),
        Call::new(format_args!("{label}, farthest"), Farthest::new(points, 300)),
        varied_farthest(rng, &label, batch, 100),
    ]
}

/// Rows on both sides of each length at which a backend changes its way of sorting them.
fn long_rows(rng: &mut Rng) -> Vec<Call> {
    let lengths = [24, 25, 48, 49, 64, 65, 256, 257, 1024, 1025, 2048, 2049, 4200];
    let batch_splits = lengths.iter().fold(vec![0], |mut splits, length| {
        splits.push(splits[splits.len() - 1] + length);
        splits
    });
    let points = Shape::Cube.points::<f32>(rng, batch_splits[lengths.len()] as usize);
    let queries = Shape::Cube.points(rng, 32 * lengths.len());
    let query_splits = (0..=lengths.len() as i64).map(|cloud| 32 * cloud).collect();
    let problem = Searching {
        queries: Some(Points { batch_splits: Some(query_splits), ..queries }),
        ..Searching::new(Points { batch_splits: Some(batch_splits), ..points }, None, 99.0)
    };
    let same = Searching::new(Shape::Identical.points::<f32>(rng, 300), None, 0.0);
    vec![
        Call::new("whole clouds", problem),
        Call::new("radius 0", Searching { exclude_self: true, ..same }),
    ]
}

fn empty(rng: &mut Rng) -> Vec<Call> {
    let (none, three) = (|| along_x(&[]), || along_x(&[0.0, 1.0, 2.0]));
    let batch = |points, splits: &[i64]| Points { batch_splits: Some(splits.into()), ..points };
    let asked =
        |points, queries| Searching { queries: Some(queries), ..Searching::new(points, 2, 5.0) };
    let some_empty = batch(Shape::Cube.points::<f32>(rng, 9), &[0, 0, 4, 4, 9, 9]);
    vec![
        Call::new("no points", Searching::new(none(), 2, 1.0)),
        Call::new("no clouds", Searching::new(batch(none(), &[0]), 2, 1.0)),
        Call::new("no queries", asked(three(), none())),
        Call::new("only queries", asked(none(), three())).answer("nearest", [-1; 6]),
        Call::new("an empty cloud", asked(batch(three(), &[0, 0, 3]), batch(three(), &[0, 2, 3])))
            .answer("nearest", [-1, -1, -1, -1, 2, 1]),
        Call::new("none finite", Searching::new(along_x(&[f32::NAN, f32::INFINITY]), 1, 1.0))
            .answer("nearest.non_finite", [2, 0]),
        Call::new("farthest of none", Farthest::new(none(), 2)).answer("indices", [-1, -1]),
        Call::new("farthest of no clouds", Farthest::new(batch(none(), &[0]), 2)),
        Call::new("no samples", Farthest::new(three(), 0)),
        Call::new("empty clouds", Farthest::new(some_empty, 5)),
    ]
}

/// Faults that other libraries have had.
fn reported_faults() -> Vec<Call> {
    let from_zero = |xs: &[f32], k: Option<usize>, radius: f64| Searching {
        queries: Some(along_x(&[0.0])),
        capped: true,
        ..Searching::new(along_x(xs), k, radius)
    };
    let duplicates =
        Searching { exclude_self: true, ..Searching::new(along_x(&[5.0; 3]), 1, None) };
    let started = |start| Farthest {
        starts: Some(vec![start]),
        ..Farthest::new(along_x(&[f32::NAN, 0.0, 1.0, 5.0]), 3)
    };
    vec![
        Call::new("a cap keeps the nearest", from_zero(&[0.9, 0.1, -0.5, 0.3], Some(2), 1.0))
            .answer("nearest", [1, 3]),
        Call::new("self among duplicates", duplicates).answer("nearest", [1, 0, 0]),
        Call::new("on the sphere", from_zero(&[0.25, 0.5, 0.625], None, 0.5))
            .answer("within", [0, 1]),
        Call::new("a large k", Searching::new(along_x(&[0.0, 1.0]), 4, None))
            .answer("nearest", [0, 1, -1, -1, 1, 0, -1, -1]),
        Call::new(
            "an overflow is ahead of padding",
            Searching::new(along_x(&[-3e38, 3e38]), 3, None),
        )
        .answer("nearest", [0, 1, -1, 1, 0, -1]),
        Call::new(
            "farthest points never repeat",
            Farthest::new(along_x(&[0.0, 0.0, 4.0, 4.0, 1.0]), 6),
        )
        .answer("indices", [0, 2, 4, 1, 3, -1]),
        Call::new("the first finite point", started(-1)).answer("indices", [1, 3, 2]),
        Call::new("a start", started(2)).answer("indices", [2, 3, 1]),
        Call::new("a bad start", started(0))
            .error("start[0] is 0, but that point must have finite coordinates"),
    ]
}

fn varied<T: Float>(
    rng: &mut Rng,
    label: impl Display,
    points: Points<T>,
    radius: Option<f64>,
) -> Call {
    let queries = rng.one_in(2).then(|| {
        let (shape, count) = (rng.pick(&Shape::ALL), rng.count(points.rows.nrows().min(500) + 40));
        let dimensions = points.dimensions.or(Some(points.rows.ncols().min(3)));
        let queries = Points { dimensions, ..shape.points(rng, count) };
        match &points.batch_splits {
            Some(splits) => split(queries, rng, splits.len() - 1),
            None => queries,
        }
    });
    let k = rng.pick(&[1, 3, 8, 16, 16, 20, 32, 40, 50, 70, 100, 130]);
    let problem = Searching {
        exclude_self: queries.is_none() && rng.one_in(2),
        queries,
        capped: rng.one_in(3),
        distances: rng.one_in(2),
        indexed: rng.one_in(2),
        layout: rng.pick(&Layout::ALL),
        ..Searching::new(points, k, radius)
    };
    Call::new(format!("{label}, k {k}, {:?}", problem.layout), problem)
}

fn varied_farthest<T: Float>(
    rng: &mut Rng,
    label: impl Display,
    points: Points<T>,
    most: usize,
) -> Call {
    let splits = points.batch_splits.clone().unwrap_or_else(|| vec![0, points.rows.nrows() as i64]);
    let counts =
        (0..if rng.one_in(2) { 1 } else { splits.len() - 1 }).map(|_| rng.count(most)).collect();
    let start = |rng: &mut Rng, ends: &[i64]| match (ends[1] - ends[0]) as usize {
        0 => -1,
        length => ends[0] + rng.below(length) as i64,
    };
    let starts = rng.one_in(2).then(|| splits.windows(2).map(|ends| start(rng, ends)).collect());
    let layout = rng.pick(&Layout::ALL);
    Call::new(
        format_args!("{label}, farthest, {layout:?}"),
        Farthest { points, counts, starts, layout },
    )
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    if rng.one_in(3) { random_as::<f64>(rng, items) } else { random_as::<f32>(rng, items) }
}

fn random_as<T: Float>(rng: &mut Rng, items: usize) -> Call {
    let (shape, count) = (rng.pick(&Shape::ALL), rng.count(items.min(MOST_RANDOM_POINTS)));
    let (mut points, unit) =
        (shape.points::<T>(rng, count), rng.pick(&[1.0, 1.0, 1.0, 0.1, 1e-21, 1e17]));
    let columns = rng.pick(&[1, 2, 3, 3, 3, 5]);
    points.rows = ndarray::Array2::from_shape_fn((count, columns), |(n, column)| {
        points.rows[[n, column % 3]] * T::of(unit)
    });
    points.dimensions = rng.one_in(4).then(|| rng.between(1, columns.min(3)));
    let clouds = rng.pick(&[3, 3, 100]);
    points.batch_splits = rng.batch(count, clouds);
    let label = format!("{shape:?} {}{:?} times {unit:e}", T::DTYPE, points.rows.shape());
    if rng.one_in(4) {
        return varied_farthest(rng, label, points, 300);
    }
    let radius =
        (count < 400 || shape.radius().is_some()).then(|| unit * rng.pick(&[0.0, 1.0, 2.0, 3.0]));
    varied(rng, label, points, radius)
}
