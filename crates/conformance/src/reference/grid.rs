//! Which cell each point is in.

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::Array2;
use pointmill::Dropped;

use super::{Float, Refusal};

/// How large the cells are. A list of one value stands for all axes, here and in [`Grid`].
#[derive(Clone, Debug)]
pub enum Cells {
    /// Their size.
    Size(Vec<f64>),
    /// How many of them the range has.
    Counts(Vec<usize>),
}

/// A grid, as a caller describes it.
#[derive(Clone, Debug)]
pub struct Grid {
    /// How large the cells are.
    pub cells: Cells,
    /// The low corner of cell 0.
    pub origin: Option<Vec<f64>>,
    /// The least and the greatest corner.
    pub range: Option<(Vec<f64>, Vec<f64>)>,
    /// How many columns are coordinates.
    pub dimensions: Option<usize>,
}

impl Grid {
    /// An unbounded grid with a corner at 0.
    pub fn new(size: &[f64]) -> Self {
        Self { cells: Cells::Size(size.into()), origin: None, range: None, dimensions: None }
    }

    /// A grid from `min` to `max`.
    pub fn ranged(size: &[f64], min: &[f64], max: &[f64]) -> Self {
        Self { range: Some((min.into(), max.into())), ..Self::new(size) }
    }

    /// The same grid over this many columns.
    pub fn dimensions(self, dimensions: usize) -> Self {
        Self { dimensions: Some(dimensions), ..self }
    }

    /// How many cells a ranged grid has, for points of this many columns.
    pub(crate) fn cell_total(&self, columns: usize) -> Option<f64> {
        self.axes::<f64>(columns).iter().map(|axis| axis.cells.map(|n| n as f64)).product()
    }

    pub(super) fn axes<T: Float>(&self, columns: usize) -> Vec<Axis<T>> {
        (0..self.dimensions.unwrap_or(columns.min(3))).map(|axis| self.axis(axis)).collect()
    }

    fn axis<T: Float>(&self, axis: usize) -> Axis<T> {
        let range = self.range.as_ref().map(|(min, max)| (pick(min, axis), pick(max, axis)));
        let size = match (&self.cells, range) {
            (Cells::Size(size), _) => pick(size, axis),
            (Cells::Counts(counts), Some((min, max))) => (max - min) / pick(counts, axis) as f64,
            (Cells::Counts(_), None) => panic!("cell counts need a range"),
        };
        let Some((min, max)) = range else {
            let origin = self.origin.as_ref().map_or(0.0, |origin| pick(origin, axis));
            return Axis { origin: T::of(origin), size: T::of(size), cells: None, max: None };
        };
        let c = (max - min) / size;
        let n = f64::max(1.0, (c - 0.001).ceil());
        let max = ((c - n).abs() > 0.001).then(|| T::of(max));
        Axis { origin: T::of(min), size: T::of(size), cells: Some(n as usize), max }
    }
}

fn pick<T: Copy>(values: &[T], axis: usize) -> T {
    values[if values.len() == 1 { 0 } else { axis }]
}

pub(super) struct Axis<T> {
    origin: T,
    pub size: T,
    /// Only a ranged grid has a number of cells.
    pub cells: Option<usize>,
    /// Only a range that ends inside a cell compares points with its end.
    max: Option<T>,
}

impl<T: Float> Axis<T> {
    pub fn quotient(&self, p: T) -> T {
        (p - self.origin) / self.size
    }

    fn cell(&self, p: T) -> f64 {
        self.quotient(p).floor().wide()
    }

    fn keeps(&self, p: T) -> bool {
        self.cells.is_none_or(|n| 0.0 <= self.cell(p) && self.cell(p) < n as f64)
            && self.max.is_none_or(|max| p <= max)
    }
}

/// A cell with its last axis first, so that the natural order is key order.
pub(super) type Key = Vec<i32>;

/// The points of each occupied cell, ascending.
pub(super) type Occupied = BTreeMap<Key, Vec<usize>>;

/// The occupied cells of each cloud. `score_column` must be finite as well as the coordinates.
pub(super) fn group<T: Float>(
    points: &Array2<T>,
    axes: &[Axis<T>],
    clouds: Vec<Range<usize>>,
    score_column: Option<usize>,
) -> Result<(Vec<Occupied>, Dropped), Refusal> {
    let finite = |point: usize| {
        (0..axes.len()).chain(score_column).all(|column| points[[point, column]].is_finite())
    };
    let mut dropped = Dropped::default();
    let mut grouped = Vec::new();
    for cloud in clouds {
        let mut occupied = Occupied::new();
        for point in cloud {
            let row = points.row(point);
            if !finite(point) {
                dropped.non_finite += 1;
            } else if !axes.iter().zip(row).all(|(axis, &p)| axis.keeps(p)) {
                dropped.out_of_range += 1;
            } else {
                let cell: Vec<f64> = axes.iter().zip(row).map(|(axis, &p)| axis.cell(p)).collect();
                if let Some(axis) = cell.iter().position(|&index| f64::from(index as i32) != index)
                {
                    let kept = (0..points.nrows()).filter(|&other| finite(other));
                    let magnitudes = kept.map(|other| points[[other, axis]].wide().abs());
                    let largest = magnitudes.fold(0.0, f64::max);
                    return Err(overflow(point, axis, row[axis], &axes[axis], largest));
                }
                let key = cell.iter().rev().map(|&index| index as i32).collect();
                occupied.entry(key).or_default().push(point);
            }
        }
        grouped.push(occupied);
    }
    Ok((grouped, dropped))
}

/// Suggests the least power of ten that gives no more than about 2e9 cells on either side.
fn overflow<T: Float>(point: usize, number: usize, p: T, axis: &Axis<T>, largest: f64) -> Refusal {
    let power_of_two = f64::from_bits(largest.to_bits() >> 52 << 52);
    let least = (power_of_two + axis.origin.wide().abs() / 2.0) / 1e9;
    let above = |size: &String| size.parse::<f64>().is_ok_and(|size| size > least);
    let works = (-307..=308).map(|exponent| format!("1e{exponent}")).find(above);
    Refusal::invalid(format_args!(
        "points[{point}, {number}] is {p:?}, but its cell on axis {number} must fit a 32-bit \
         integer, and at size {:?} it does not; a size of {} would work",
        axis.size,
        works.expect("a finite extent"),
    ))
}
