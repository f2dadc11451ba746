//! Clouds on grids, which voxelize and sample both have to get right.

use std::fmt::Display;

use ndarray::{Array2, Axis, arr2};

use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::reference::Float;
use crate::reference::grid::{Cells, Grid};

#[derive(Clone)]
pub(super) struct Cloud<T> {
    pub label: String,
    pub points: Array2<T>,
    pub grid: Grid,
    pub batch_splits: Option<Vec<i64>>,
    pub layout: Layout,
}

impl<T: Float> Cloud<T> {
    pub fn new(label: impl Display, points: Array2<T>, grid: Grid) -> Self {
        let label = format!("{label}, {}", T::DTYPE);
        Self { label, points, grid, batch_splits: None, layout: Layout::Packed }
    }

    /// Four columns; about three points to a cell; some outside the range, if there is one.
    pub fn ordinary(rng: &mut Rng, points: usize, ranged: bool) -> Self {
        let side = (1..).find(|side| side * side * side * 3 >= points).expect("a cube") as f64;
        let (size, end) = ([0.1, 0.25, 0.3], [side * 0.1, side * 0.25, side * 0.3]);
        let grid = if ranged { Grid::ranged(&size, &[0.0], &end) } else { Grid::new(&size) };
        let rows = Array2::from_shape_fn((points, 4), |(_, column)| {
            T::of(rng.uniform(-0.05, 1.05) * end[column % 3])
        });
        let label = format!("{points} points, {}", if ranged { "ranged" } else { "unbounded" });
        Self::new(label, rows, grid)
    }

    pub fn batch(self, splits: Vec<i64>) -> Self {
        let label = format!("{}, {} clouds", self.label, splits.len() - 1);
        Self { label, batch_splits: Some(splits), ..self }
    }

    fn split(self, rng: &mut Rng, clouds: usize) -> Self {
        let splits = rng.splits(self.points.nrows(), clouds);
        self.batch(splits)
    }
}

/// Points at these x, with y and z at 0.5.
pub(super) fn along_x(xs: &[f32]) -> Array2<f32> {
    arr2(&xs.iter().map(|&x| [x, 0.5, 0.5]).collect::<Vec<_>>())
}

/// How voxelize or sample turns a cloud into calls.
pub(super) trait OnGrid: 'static {
    /// The call that most users make.
    fn plain<T: Float>(cloud: Cloud<T>) -> Call;

    /// A call with random options. One on f32 points needs no f64.
    fn varied<T: Float>(cloud: Cloud<T>, rng: &mut Rng) -> Call;
}

fn calls<O: OnGrid, T: Float>(clouds: Vec<Cloud<T>>, rng: &mut Rng) -> Vec<Call> {
    clouds.into_iter().flat_map(|cloud| [O::plain(cloud.clone()), O::varied(cloud, rng)]).collect()
}

type Make<T> = fn(&mut Rng) -> Vec<Cloud<T>>;

pub(super) fn add<O: OnGrid>(suite: &mut Suite) {
    add_typed::<O, f32>(suite);
    add_typed::<O, f64>(suite);
    let makers: [(&str, bool, Make<f32>); 8] = [
        ("empty", true, empty),
        ("wide-keys", true, |rng| vec![keyed(rng, 33, 100, true), keyed(rng, 65, 100, false)]),
        ("tiny-clouds", false, tiny_clouds),
        ("skew", false, skew),
        ("scan-order", false, scan_order),
        ("outliers", false, outliers),
        ("300k", false, |rng| vec![Cloud::ordinary(rng, 300_007, false).split(rng, 5)]),
        ("1m", false, |rng| vec![Cloud::ordinary(rng, 1_100_003, true)]),
    ];
    for (name, small, make) in makers {
        suite.add(name, small, move |rng| calls::<O, _>(make(rng), rng));
    }
    for bits in [1, 8, 9, 16, 17, 24, 25, 31, 32, 33, 48, 63, 64, 65, 96, 97, 128, 129, 176] {
        suite.large(format_args!("key-bits-{bits}"), move |rng| {
            let batch = keyed(rng, bits, 700, true).split(rng, 3);
            let clouds = vec![keyed(rng, bits, 700, true), keyed(rng, bits, 700, false), batch];
            calls::<O, _>(clouds, rng)
        });
    }
    suite.around_blocks("points", |rng, points| {
        let own_cells: Vec<f32> = (0..points).rev().map(|x| x as f32 + 0.5).collect();
        let own_cells = Cloud::new("a cell each", along_x(&own_cells), Grid::new(&[1.0]));
        let mut calls = calls::<O, f32>(vec![Cloud::ordinary(rng, points, true)], rng);
        calls.push(O::varied(own_cells, rng));
        calls
    });
}

fn add_typed<O: OnGrid, T: Float>(suite: &mut Suite) {
    let makers: [(&str, bool, Make<T>); 8] = [
        ("ordinary", true, |rng| {
            vec![Cloud::ordinary(rng, 300, true), Cloud::ordinary(rng, 300, false).split(rng, 3)]
        }),
        ("hostile", !T::IS_F64, hostile),
        ("layouts", false, layouts),
        ("dimensions", false, dimensions),
        ("faces", false, faces),
        ("ranges", false, ranges),
        ("scales", false, scales),
        ("whole-i32", false, whole_i32),
    ];
    for (name, small, make) in makers {
        suite.add(format_args!("{name}-{}", T::DTYPE), small, move |rng| {
            calls::<O, T>(make(rng), rng)
        });
    }
    suite.add(format_args!("cell-overflow-{}", T::DTYPE), !T::IS_F64, |rng| {
        overflows::<T>(rng).into_iter().map(|cloud| O::varied(cloud, rng)).collect()
    });
}

fn empty(rng: &mut Rng) -> Vec<Cloud<f32>> {
    let ranged = Grid::ranged(&[1.0], &[0.0], &[4.0]);
    vec![
        Cloud::ordinary(rng, 0, true),
        Cloud::ordinary(rng, 0, false).batch(vec![0, 0, 0]),
        Cloud::ordinary(rng, 0, true).batch(vec![0]),
        Cloud::ordinary(rng, 1, false),
        Cloud::ordinary(rng, 20, true).batch(vec![0, 0, 7, 7, 7, 20, 20]),
        Cloud::new("all outside", along_x(&[9.0, -1.0]), ranged).batch(vec![0, 1, 2]),
        Cloud::new("none finite", along_x(&[f32::INFINITY; 3]), Grid::new(&[1.0])),
    ]
}

fn hostile<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let spoiled = |rng: &mut Rng, ranged, value| {
        let cloud = Cloud::ordinary(rng, 250, ranged);
        Cloud { points: rng.spoil(cloud.points, 5, value), ..cloud }
    };
    vec![spoiled(rng, true, Rng::hostile).split(rng, 2), spoiled(rng, false, Rng::awkward)]
}

fn layouts<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let laid_out = |layout: Layout| {
        let ranged = rng.one_in(2);
        let mut cloud = Cloud::<T>::ordinary(rng, 1100, ranged);
        if layout == Layout::Broadcast {
            cloud.points = cloud.points.select(Axis(1), &[1; 4]);
        }
        Cloud { label: format!("{}, {layout:?}", cloud.label), layout, ..cloud }
    };
    let mut clouds = Layout::ALL.map(laid_out).to_vec();
    let one_row = Cloud::new("one row", Array2::from_elem((700, 3), T::one()), Grid::new(&[0.3]));
    clouds.push(Cloud { layout: Layout::Broadcast, ..one_row });
    clouds
}

fn dimensions<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let mut clouds = Vec::new();
    for axes in 1..=8 {
        let size: Vec<f64> = (0..axes).map(|_| rng.uniform(0.15, 0.3) * axes as f64).collect();
        let ranged = Grid::ranged(&size, &[-1.9], &[2.0]).dimensions(axes);
        let moved = Grid { origin: Some(vec![0.3]), ..Grid::new(&size).dimensions(axes) };
        for (columns, grid) in [(axes, ranged), (axes + 2, moved)] {
            let points = rng.matrix([600, columns], -2.0, 2.0);
            clouds.push(Cloud::new(format_args!("{axes} of {columns} columns"), points, grid));
        }
    }
    for columns in [1, 2, 3, 37] {
        let points = rng.matrix([600, columns], -2.0, 2.0);
        clouds.push(Cloud::new(format_args!("{columns} columns"), points, Grid::new(&[0.7])));
    }
    clouds
}

/// On the faces of cells and one step to either side, where a reciprocal or a fused operation shows.
fn faces<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let on_faces = |(size, origin): (f64, f64)| {
        let points = Array2::from_shape_simple_fn((1500, 3), || {
            let face = T::of(origin + size * rng.below(42) as f64 - size);
            T::with_bits(face.bits().max(1) + rng.below(3) as u64 - 1)
        });
        let ranged = Grid::ranged(&[size], &[origin], &[origin + 40.0 * size]);
        let unbounded = Grid { origin: Some(vec![origin]), ..Grid::new(&[size]) };
        [ranged, unbounded]
            .map(|grid| Cloud::new(format_args!("size {size}"), points.clone(), grid))
    };
    [(0.1, 0.0), (0.16, -39.68), (1.0, -20.0), (3.0, 0.7)].into_iter().flat_map(on_faces).collect()
}

/// Ranges that end on a face, near one, inside a cell and where they begin.
fn ranges<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let near_ends = [-0.0, 0.0, -1e-30, 1.0, 1.9992, 1.9998, 2.0, 2.0004, 2.002, 2.2, 2.4, 2.9];
    let points = Array2::from_shape_simple_fn((500, 3), || T::of(rng.pick(&near_ends)));
    let ending = |max: f64| (format!("up to {max}"), Grid::ranged(&[1.0], &[0.0], &[max]));
    let counted = |counts: &[usize]| {
        let grid = Grid::ranged(&[], &[0.0, -0.5, 0.0], &[2.4]);
        (format!("{counts:?} cells"), Grid { cells: Cells::Counts(counts.into()), ..grid })
    };
    let ends = [0.0, 1.9995, 2.0, 2.0005, 2.002, 2.4, 2.6].map(ending);
    let grids = ends.into_iter().chain([counted(&[1]), counted(&[3, 7, 24])]);
    grids.map(|(label, grid)| Cloud::new(label, points.clone(), grid)).collect()
}

/// Denormal cells, cells whose squares vanish or overflow in f32, and map coordinates.
fn scales<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let denormal = T::min_positive_value().wide() / 64.0;
    let huge = T::max_value().wide() / 8.0;
    let sizes = [denormal, 1e-30, 1e-21, 5e19, huge].map(|size| (size, 0.0));
    let scaled = |(size, centre): (f64, f64)| {
        let points = rng.matrix([800, 3], centre - 3.0 * size, centre + 3.0 * size);
        Cloud::new(format_args!("size {size:e} near {centre}"), points, Grid::new(&[size]))
    };
    sizes.into_iter().chain([(0.1, 4_918_000.0), (0.5, -600_000.0)]).map(scaled).collect()
}

/// The least and the greatest cells that there are, on up to eight axes.
fn whole_i32<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let top = if T::IS_F64 { 2_147_483_647.5 } else { 2_147_483_520.0 };
    let mut ends = |axes: usize, grid: Grid| {
        let values = [-2_147_483_648.0, -1.0, 0.0, 65_536.0, top - 1.0, top];
        let points = Array2::from_shape_simple_fn((400, axes), || T::of(rng.pick(&values)));
        Cloud::new(format_args!("{axes} axes"), points, grid.dimensions(axes)).split(rng, 2)
    };
    let mut clouds = [1, 2, 3, 8].map(|axes| ends(axes, Grid::new(&[1.0]))).to_vec();
    let longest = Grid::ranged(&[1.0], &[0.0], &[2_147_483_647.0]);
    clouds.extend([1, 2, 3].map(|axes| ends(axes, longest.clone())));
    clouds
}

fn overflows<T: Float>(rng: &mut Rng) -> Vec<Cloud<T>> {
    let mut with = |label: &str, changes: &[([usize; 2], f64)]| {
        let mut points = rng.matrix([600, 3], -9.0, 9.0);
        changes.iter().for_each(|&(place, value)| points[place] = T::of(value));
        Cloud::new(label, points, Grid::new(&[1.0]))
    };
    let infinite = f64::INFINITY;
    vec![
        with("one above", &[([599, 2], 2_147_483_648.0)]),
        with("below", &[([0, 0], -2_147_483_904.0)]),
        with("the first of several", &[([70, 1], 3e9), ([70, 2], 4e9), ([400, 0], 5e9)]),
        with("a larger one later", &[([9, 1], 3e9), ([500, 1], -1e30)]),
        with("not one left out", &[([5, 0], 1e30), ([5, 2], infinite), ([300, 0], 3e9)]),
        Cloud { grid: Grid::new(&[1e-37]), ..with("an infinite quotient", &[([0, 0], 1e30)]) },
        with("works afterwards", &[([5, 0], 1e30), ([5, 2], infinite)]),
    ]
}

/// A grid of exactly 2 to the `bits` cells, with its first and last cell occupied, and cells that
/// differ in one bit.
fn keyed(rng: &mut Rng, bits: usize, points: usize, ranged: bool) -> Cloud<f32> {
    // An f32 holds the middle of each of 2^22 cells.
    let axes = bits.div_ceil(22).max(3);
    let cells: Vec<usize> = (0..axes).map(|axis| 1 << ((bits + axis) / axes)).collect();
    let mut rows: Vec<Vec<usize>> = vec![cells.iter().map(|n| n - 1).collect(), vec![0; axes]];
    while rows.len() < points {
        let mut row = rows[rng.below(rows.len())].clone();
        let axis = rng.below(axes);
        match rng.below(3) {
            0 => row = cells.iter().map(|&n| rng.below(n)).collect(),
            1 => row[axis] ^= (cells[axis] / 2) >> rng.pick(&[0, 0, 1, 5, 10, 21]),
            _ => {}
        }
        rows.push(row);
    }
    let min: Vec<f64> = cells.iter().map(|&n| -((n / 2) as f64)).collect();
    let max: Vec<f64> = cells.iter().zip(&min).map(|(&n, min)| min + n as f64).collect();
    let mut points = Array2::from_shape_fn((points, axes), |(row, axis)| {
        (min[axis] + rows[row][axis] as f64 + rng.pick(&[0.0, 0.25, 0.5])) as f32
    });
    points[[7, 1]] = f32::INFINITY;
    let grid = if ranged { Grid::ranged(&[1.0], &min, &max) } else { Grid::new(&[1.0]) };
    let label = format!("{bits} bits, {}", if ranged { "ranged" } else { "unbounded" });
    Cloud::new(label, points, grid.dimensions(axes))
}

fn tiny_clouds(rng: &mut Rng) -> Vec<Cloud<f32>> {
    let one_cell = Cloud::new("one cell", along_x(&[0.5; 9000]), Grid::new(&[1.0]));
    vec![
        Cloud::ordinary(rng, 9000, true).split(rng, 4097),
        Cloud::ordinary(rng, 300, false).split(rng, 20_000),
        one_cell.split(rng, 3000),
    ]
}

fn skew(rng: &mut Rng) -> Vec<Cloud<f32>> {
    let one_cell = Cloud::new("one cell", rng.matrix([40_000, 3], 0.0, 0.99), Grid::new(&[1.0]));
    let mut crowded = Cloud::ordinary(rng, 30_000, true);
    for mut row in crowded.points.rows_mut().into_iter().filter(|_| !rng.one_in(4)) {
        row.mapv_inplace(|value| 1.0 + value / 64.0);
    }
    let mut sparse = Cloud::ordinary(rng, 30_000, true);
    sparse.points.column_mut(0).iter_mut().take(29_000).for_each(|x| *x = -1.0);
    vec![one_cell, crowded.batch(vec![0, 1, 29_999, 30_000]), sparse]
}

/// Neighbours in memory share a cell, as in a lidar sweep; on grids of many tiles.
fn scan_order(rng: &mut Rng) -> Vec<Cloud<f32>> {
    let mut place = [0.0f64; 3];
    let points = Array2::from_shape_fn((50_000, 3), |(_, axis)| {
        place[axis] = (place[axis] + rng.uniform(-0.03, 0.03) * (3 - axis) as f64).clamp(-3.1, 3.1);
        place[axis] as f32
    });
    let walk = |size: f64| {
        let grid = Grid::ranged(&[size], &[-3.0], &[3.0]);
        Cloud::new(format_args!("a walk, size {size}"), points.clone(), grid)
    };
    let scattered = Cloud { points: rng.matrix([50_000, 3], -3.1, 3.1), ..walk(0.04) };
    vec![walk(0.25), walk(0.04).split(rng, 2), walk(0.004), scattered]
}

/// One far point makes the key wide.
fn outliers(rng: &mut Rng) -> Vec<Cloud<f32>> {
    let with_outlier = |(position, far): (usize, f32)| {
        let mut cloud = Cloud::ordinary(rng, 9000, false);
        cloud.points.row_mut(position).fill(far);
        cloud
    };
    [(0, 100.0), (4321, -1e5), (8999, 2e8)].map(with_outlier).into()
}

pub(super) fn random<O: OnGrid>(rng: &mut Rng, items: usize) -> Call {
    match rng.one_in(3) {
        true => O::varied(random_cloud::<f64>(rng, items), rng),
        false => O::varied(random_cloud::<f32>(rng, items), rng),
    }
}

fn random_cloud<T: Float>(rng: &mut Rng, items: usize) -> Cloud<T> {
    let axes = if rng.one_in(2) { 3 } else { rng.between(1, 8) };
    let unit = rng.pick(&[1.0, 1.0, 0.1, 0.3, 1e-21, 1e18]);
    let size: Vec<f64> = (0..axes).map(|_| unit * rng.pick(&[1.0, 1.0, 0.7, 2.5])).collect();
    let side = rng.pick(&[1, 2, 5, 16, 40, 300, 70_000, 1 << 29]);
    let cells: Vec<f64> = (0..axes).map(|_| rng.between(1, side) as f64).collect();
    let min: Vec<f64> = size.iter().map(|size| size * rng.pick(&[0.0, -3.0, -1000.3])).collect();
    let past = rng.pick(&[0.0, 0.0, 0.0005, 0.4]);
    let max: Vec<f64> = (0..axes).map(|a| min[a] + size[a] * (cells[a] + past)).collect();
    let grid = match rng.below(4) {
        0 => Grid::new(&size),
        1 => Grid { origin: Some(min.clone()), ..Grid::new(&size) },
        _ => Grid::ranged(&size, &min, &max),
    };
    let (count, columns) = (rng.count(items), axes + rng.pick(&[0, 0, 1, 4]));
    let on_faces = rng.one_in(3);
    let mut points = Array2::from_shape_fn((count, columns), |(_, column)| {
        let axis = column % axes;
        let q = rng.uniform(-0.03, 1.03) * cells[axis];
        T::of(min[axis] + size[axis] * if on_faces { (q * 2.0).round() / 2.0 } else { q })
    });
    if rng.one_in(3) {
        let distinct = rng.pick(&[1, 3, 50, 1000]).min(count);
        let rows: Vec<usize> = (0..count).map(|_| rng.below(distinct)).collect();
        points = Array2::from_shape_fn(points.dim(), |(row, column)| points[[rows[row], column]]);
    }
    let odds = rng.pick(&[5, 200, usize::MAX]);
    let value = if grid.range.is_some() || rng.one_in(5) { Rng::hostile } else { Rng::awkward };
    let points = rng.spoil(points, odds, value);
    let (layout, clouds) = (rng.pick(&Layout::ALL), rng.pick(&[3, 3, 300]));
    let batch_splits = rng.batch(count, clouds);
    let label = format!("{:?} points, {layout:?}, {grid:?}", points.shape());
    Cloud { batch_splits, layout, ..Cloud::new(label, points, grid.dimensions(axes)) }
}
