//! The cells that the points of an unbounded grid reach.

use std::ops::Range;

use ndarray::ArrayView2;
use pointmill_core::{Error, GridLayout, MAX_DIMENSIONS, Result};
use rayon::prelude::*;

use super::cell::{BLOCK, CellSpan, cell_of};
use crate::copy::{load_column, load_columns};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::parallel::pieces;
use crate::simd::vectorized;

const LANES: usize = 16;

/// The least and the greatest coordinate on each axis.
type Extremes<T> = [(T, T); MAX_DIMENSIONS];

fn no_extremes<T: Float>() -> Extremes<T> {
    [(T::infinity(), T::neg_infinity()); MAX_DIMENSIONS]
}

/// The search for the cells of the points that are kept.
pub struct Bounds<'a> {
    pub grid: &'a GridLayout,
    /// Must be finite, as the coordinates must.
    pub checked_column: Option<usize>,
}

impl Bounds<'_> {
    /// A cell never decreases as its coordinate grows, so the extreme points settle the spans.
    pub fn occupied_spans<T: Float>(
        &self,
        cpu: &Cpu,
        points: ArrayView2<'_, T>,
    ) -> Result<Vec<CellSpan>> {
        let chunk_extremes = |range| {
            vectorized(
                #[inline(always)]
                || self.extremes(points, range),
            )
        };
        let extremes =
            cpu.chunks(points.nrows()).map(chunk_extremes).reduce(no_extremes, |a, b| {
                std::array::from_fn(|axis| (a[axis].0.min(b[axis].0), a[axis].1.max(b[axis].1)))
            });
        let span = |axis: usize| {
            let (least, greatest) = extremes[axis];
            match (cell_of(self.grid, least, axis), cell_of(self.grid, greatest, axis)) {
                _ if least > greatest => Ok(CellSpan { first: 0, reach: 0 }),
                ((true, first), (true, last)) => {
                    Ok(CellSpan { first, reach: last.abs_diff(first) })
                }
                _ => Err(self.first_overflow(cpu, points, &extremes)),
            }
        };
        (0..self.grid.dimensions()).map(span).collect()
    }

    #[inline(always)]
    fn extremes<T: Float>(&self, points: ArrayView2<'_, T>, range: Range<usize>) -> Extremes<T> {
        let axes = self.grid.dimensions();
        let mut columns = [[T::zero(); BLOCK]; MAX_DIMENSIONS + 1];
        let mut lanes = [([T::infinity(); LANES], [T::neg_infinity(); LANES]); MAX_DIMENSIONS];
        for block in pieces(range, BLOCK) {
            // Adding NaN to a point that is left out makes it lose every comparison.
            let mut poison = [T::zero(); BLOCK];
            poison[block.len()..].fill(T::nan());
            load_columns(points, block.clone(), &mut columns[..axes]);
            if let Some(column) = self.checked_column {
                load_column(points, block, column, &mut columns[axes]);
            }
            for values in &columns[..axes + usize::from(self.checked_column.is_some())] {
                for (poison, &value) in poison.iter_mut().zip(values) {
                    *poison = *poison + value * T::zero();
                }
            }
            for (values, (least, greatest)) in columns.iter().zip(&mut lanes[..axes]) {
                for (values, poison) in values.chunks_exact(LANES).zip(poison.chunks_exact(LANES)) {
                    for lane in 0..LANES {
                        let value = values[lane] + poison[lane];
                        least[lane] = if value < least[lane] { value } else { least[lane] };
                        greatest[lane] =
                            if value > greatest[lane] { value } else { greatest[lane] };
                    }
                }
            }
        }
        lanes.map(|(least, greatest)| {
            let least = least.into_iter().fold(T::infinity(), T::min);
            (least, greatest.into_iter().fold(T::neg_infinity(), T::max))
        })
    }

    fn first_overflow<T: Float>(
        &self,
        cpu: &Cpu,
        points: ArrayView2<'_, T>,
        extremes: &Extremes<T>,
    ) -> Error {
        let axes = || 0..self.grid.dimensions();
        let overflow = |point: usize| {
            let row = points.row(point);
            let axis = axes().find(|&axis| !cell_of(self.grid, row[axis], axis).0)?;
            let is_kept = axes().chain(self.checked_column).all(|column| row[column].is_finite());
            is_kept.then_some((point, axis))
        };
        let first = cpu.chunks(points.nrows()).find_map_first(|mut range| range.find_map(overflow));
        let (point, axis) = first.expect("an extreme point overflows");
        let largest = extremes[axis].0.abs().max(extremes[axis].1.abs());
        self.grid.cell_overflow(point, axis, points[[point, axis]].into(), largest.into())
    }
}
