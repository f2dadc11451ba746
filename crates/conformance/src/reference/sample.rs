//! Keeping one point of each cell, and taking rows by index.

use ndarray::{Array1, Array2, ArrayD, ArrayView1};
use pointmill::{Dropped, Rule};

use super::grid::{Axis, Grid, group};
use super::packing::{clouds, matrix, splits};
use super::{Float, Refusal};

/// The fields of [`pointmill::SampleOptions`] that change the answer.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Options {
    pub grid: Grid,
    pub batch_splits: Option<Vec<i64>>,
    pub rule: Rule,
}

/// As [`pointmill::Samples`], with every optional array.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Samples {
    pub indices: Array1<i32>,
    pub batch_splits: Array1<i64>,
    pub coords: Array2<i32>,
    pub counts: Array1<i32>,
    pub point_to_cell: Array1<i32>,
    pub dropped: Dropped,
    cells: Option<Vec<usize>>,
}

/// Keeps the point of least score in each occupied cell.
pub fn sample<T: Float>(points: &Array2<T>, options: &Options) -> Result<Samples, Refusal> {
    let axes = options.grid.axes(points.ncols());
    let column = match options.rule {
        Rule::Lowest(column) | Rule::Highest(column) => Some(column),
        _ => None,
    };
    let (grouped, dropped) =
        group(points, &axes, clouds(&options.batch_splits, points.nrows()), column)?;
    let score = |point: usize| score(points.row(point), &axes, options.rule);
    let (mut indices, mut coords, mut counts) = (Vec::new(), Vec::new(), Vec::new());
    let mut point_to_cell = Array1::from_elem(points.nrows(), -1);
    for (key, inside) in grouped.iter().flatten() {
        let mut winner = inside[0];
        for &point in inside {
            point_to_cell[point] = indices.len() as i32;
            if score(point) < score(winner) {
                winner = point;
            }
        }
        indices.push(winner as i32);
        coords.extend(key.iter().rev());
        counts.push(inside.len() as i32);
    }
    Ok(Samples {
        indices: indices.into(),
        batch_splits: splits(grouped.iter().map(|occupied| occupied.len())),
        coords: matrix(coords, axes.len()),
        counts: counts.into(),
        point_to_cell,
        dropped,
        cells: axes.iter().map(|axis| axis.cells).collect(),
    })
}

fn score<T: Float>(point: ArrayView1<'_, T>, axes: &[Axis<T>], rule: Rule) -> f32 {
    let distance2 = |offset: f64| {
        let mut sum = T::zero();
        for (axis, &p) in axes.iter().zip(point) {
            let q = axis.quotient(p);
            let e = ((q - q.floor()) - T::of(offset)) * axis.size;
            sum = sum + e * e;
        }
        sum.wide() as f32
    };
    match rule {
        Rule::Center => distance2(0.5),
        Rule::Corner => distance2(0.0),
        Rule::First => 0.0,
        Rule::Lowest(column) => point[column].wide() as f32,
        Rule::Highest(column) => -(point[column].wide() as f32),
        Rule::Random(seed) => {
            let coordinates = point.iter().take(axes.len());
            (coordinates.fold(seed, |hash, p| mix(hash ^ p.bits())) >> 40) as f32
        }
        other => panic!("the reference does not know {other:?}"),
    }
}

/// The output of SplitMix64 for the state before its step.
pub(crate) fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

impl Samples {
    /// The kept point of every cell, or -1. The grid must have had a range.
    pub fn dense_table(&self) -> ArrayD<i32> {
        let clouds = self.batch_splits.len() - 1;
        let cells = self.cells.as_ref().expect("a ranged grid");
        let shape: Vec<usize> = [clouds].into_iter().chain(cells.iter().rev().copied()).collect();
        let mut table = ArrayD::from_elem(shape, -1);
        for cloud in 0..clouds {
            for kept in self.batch_splits[cloud] as usize..self.batch_splits[cloud + 1] as usize {
                let mut place = vec![cloud];
                place.extend(self.coords.row(kept).iter().rev().map(|&index| index as usize));
                table[&place[..]] = self.indices[kept];
            }
        }
        table
    }
}

/// The `rows` that `indices` name.
pub fn gather<T: Copy>(rows: &Array2<T>, indices: &Array1<i32>) -> Result<Array2<T>, Refusal> {
    let count = rows.nrows();
    if let Some(position) = indices.iter().position(|&row| row < 0 || row as usize >= count) {
        return Err(Refusal::invalid(format_args!(
            "indices[{position}] is {}, but it must be at least 0 and less than the number of \
             rows, {count}",
            indices[position]
        )));
    }
    let shape = (indices.len(), rows.ncols());
    Ok(Array2::from_shape_fn(shape, |(row, column)| rows[[indices[row] as usize, column]]))
}
