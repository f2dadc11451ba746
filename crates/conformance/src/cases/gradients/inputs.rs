//! Random calls of each backward pass.

use ndarray::{Array1, Array2, Array3};
use pointmill::Inside;

use crate::case::Call;
use crate::cases::rasterize::layers::blend;
use crate::cases::rasterize::project::{view, views};
use crate::cases::rasterize::scenes::scatter;
use crate::cases::rng::Rng;
use crate::layout::Layout;
use crate::problems::{
    Blending, DistanceBackward, Entries, MeshBackward, PaddedBackward, RasterizeBackward,
    ReduceBackward, Upstream,
};
use crate::reference::Float;
use crate::reference::gradients::MeshInput;

/// How lists name their rows.
#[derive(Clone, Copy, Debug)]
pub(super) enum Spread {
    /// Each at most once.
    Apart,
    Random,
    /// Half of all entries name row 0.
    Hubs,
}

/// Mostly none, because one NaN spoils a whole sum.
fn hostile_odds(rng: &mut Rng) -> usize {
    rng.pick(&[40, usize::MAX, usize::MAX])
}

fn entries(rng: &mut Rng, rows: usize, lists: usize, spread: Spread) -> Entries<i64> {
    let width = match spread {
        Spread::Apart => rows / lists.max(1),
        Spread::Hubs if lists < 5 => 700,
        Spread::Random | Spread::Hubs => rng.pick(&[1, 1, 3, 6]),
    };
    let mut order: Vec<usize> = (0..rows).collect();
    (1..rows).for_each(|last| order.swap(last, rng.below(last + 1)));
    let padding = rng.pick(&[6, usize::MAX]);
    let indices = Array2::from_shape_simple_fn((lists, width), || match spread {
        _ if rows == 0 || rng.one_in(padding) => -1,
        Spread::Apart => order.pop().expect("no more entries than rows") as i64,
        Spread::Hubs if rng.one_in(2) => 0,
        Spread::Random | Spread::Hubs => rng.below(rows) as i64,
    });
    if lists == 0 || rng.one_in(2) {
        return Entries { indices, row_splits: None };
    }
    let row_splits = Some(rng.splits(indices.len(), lists));
    Entries {
        indices: indices.into_shape_with_order((1, lists * width)).expect("the same length"),
        row_splits,
    }
}

fn narrowed(Entries { indices, row_splits }: Entries<i64>) -> Entries<i32> {
    Entries { indices: indices.mapv(|index| index as i32), row_splits }
}

pub(super) fn reduced<T: Float>(
    rng: &mut Rng,
    rows: usize,
    lists: usize,
    columns: usize,
    spread: Spread,
) -> Call {
    let (odds, layout, entries) =
        (hostile_odds(rng), rng.pick(&Layout::ALL), entries(rng, rows, lists, spread));
    // Few values, so that extremes tie.
    let features =
        rng.signed::<T, _>((rows, columns), odds).mapv(|value| (value * T::of(20.0)).round());
    let gradient = rng.signed((lists, columns), odds);
    let label = format!("{lists} lists of {rows} x {columns}, {spread:?}, {layout:?}");
    match rng.one_in(2) {
        true => Call::new(label, ReduceBackward { features, entries, gradient, layout }),
        false => Call::new(
            label,
            ReduceBackward { features, entries: narrowed(entries), gradient, layout },
        ),
    }
}

pub(super) fn padded<T: Float>(rng: &mut Rng, points: usize, voxels: usize, slots: usize) -> Call {
    let point_to_voxel = Array1::from_shape_simple_fn(points, || rng.below(voxels + 1) as i32 - 1);
    let (columns, layout) = (rng.between(3, 5), rng.pick(&Layout::ALL));
    let gradient = rng.signed::<T, _>((voxels, slots, columns), 20);
    let label = format!("{points} points in {:?}, {layout:?}", gradient.shape());
    Call::new(label, PaddedBackward { point_to_voxel, gradient, layout })
}

pub(super) fn distances<T: Float>(
    rng: &mut Rng,
    count: usize,
    queries: Option<usize>,
    spread: Spread,
) -> Call {
    let (odds, layout, dimensions) = (hostile_odds(rng), rng.pick(&Layout::ALL), rng.between(1, 3));
    let entries = narrowed(entries(rng, count, queries.unwrap_or(count), spread));
    let label = format!("{count} points, {queries:?} queries, {dimensions} dimensions, {layout:?}");
    let (points, gradient) =
        (rng.signed::<T, _>((count, 4), odds), rng.signed(entries.indices.dim(), odds));
    let queries = queries.map(|count| rng.signed((count, dimensions), odds));
    Call::new(label, DistanceBackward { points, queries, dimensions, entries, gradient, layout })
}

pub(super) fn projected<T: Float>(
    rng: &mut Rng,
    count: usize,
    cameras: usize,
    shared: bool,
) -> Call {
    let mut problem = views::<T>(rng, count, cameras, shared);
    let mut gradient = rng.signed((problem.seen().len(), 3), usize::MAX);
    gradient.rows_mut().into_iter().filter(|_| rng.one_in(4)).for_each(|mut row| row.fill(0.0));
    problem.gradient = Some(gradient);
    view(problem)
}

/// The bits of `given` say whether the depths and the distances have gradients.
pub(super) fn drawn(
    rng: &mut Rng,
    count: usize,
    side: [usize; 2],
    pixels: f32,
    k: usize,
    given: usize,
) -> Call {
    let mut scene = scatter(rng, count, side, pixels);
    scene.batch_splits = rng.batch(count, 3);
    let indices = scene.rasterize(k).expect("a valid radius").indices;
    let (odds, layout) = (hostile_odds(rng), rng.pick(&Layout::ALL));
    let [depth, distance2] =
        [1, 2].map(|bit| (given & bit != 0).then(|| rng.signed(indices.dim(), odds)));
    let label =
        format!("{count} points in {:?}, gradients {given:02b}, {layout:?}", indices.shape());
    Call::new(label, RasterizeBackward { points: scene.points, indices, depth, distance2, layout })
}

/// The bits of `wanted` are in the order of [`Upstream::wanted`], from the lowest.
pub(super) fn shaded(rng: &mut Rng, blending: Blending, wanted: usize) -> Call {
    let ((clouds, height, width, _), odds) = (blending.layers.indices.dim(), hostile_odds(rng));
    let upstream = Upstream {
        images: rng.signed((clouds, height, width, blending.features.ncols()), odds),
        coverage: rng.one_in(2).then(|| rng.signed((clouds, height, width), odds)),
        wanted: [0, 1, 2, 3, 4].map(|bit| wanted >> bit & 1 == 1),
    };
    blend(Blending { upstream: Some(upstream), layout: rng.pick(&Layout::ALL), ..blending })
}

/// Every edge that the level crosses, and a few others.
pub(super) fn meshed<T: Float>(rng: &mut Rng, shape: [usize; 3]) -> Call {
    let (narrow, [nz, ny, nx]) = (rng.one_in(3), shape);
    let odds = if narrow { usize::MAX } else { hostile_odds(rng) };
    let samples: Array3<f32> = rng
        .signed(shape, odds)
        .mapv(|value: f32| if narrow { (value * 4.0) as i16 as f32 } else { value });
    let (level, mut edges) = (rng.pick(&[0.0, 0.25]), Vec::new());
    for ((z, y, x), &lower) in samples.indexed_iter() {
        let number = |(z, y, x)| ((z * ny + y) * nx + x) as i64;
        for upper in [(z, y, x + 1), (z, y + 1, x), (z + 1, y, x)] {
            if samples.get(upper).is_some_and(|&b| (lower < level) != (b < level) || rng.one_in(20))
            {
                edges.push([number((z, y, x)), number(upper)]);
            }
        }
    }
    let affine = [0, 1, 2]
        .map(|row| [0, 1, 2, 3].map(|n| f64::from(n == row) * 3.0 + rng.uniform(-1.0, 1.0)));
    let (inside, layout) = (rng.pick(&[Inside::Below, Inside::Above]), rng.pick(&Layout::ALL));
    let gradient = rng.signed::<T, _>((edges.len(), 3), odds);
    let label = format!("{} edges of {nz} x {ny} x {nx}, {inside:?}, {layout:?}", edges.len());
    let input = MeshInput { samples, level, affine, edges: edges.into() };
    Call::new(label, MeshBackward { input, inside, narrow, gradient, layout })
}
