//! The key and the score of each point, a block at a time.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{ArrayView2, aview1};
use pointmill_core::exhaustive::Rule;
use pointmill_core::{Dropped, MAX_DIMENSIONS};

use super::{BLOCK, CellSpan, GriddedPoints, KeyLayout, with_points};
use crate::copy::{load_column, load_columns};
use crate::float::{Float, Wholes};
use crate::parallel::{for_each_segment, pieces};
use crate::simd::vectorized;
use crate::sort::Key;

const OUT_OF_RANGE: u32 = 1;
const NON_FINITE: u32 = 2;

/// What is known of a block of points. The key and score of a point that is not kept mean nothing.
pub struct Located<K> {
    pub points: Range<usize>,
    pub keys: [K; BLOCK],
    /// Integers that are ordered as the scores are.
    pub scores: [u32; BLOCK],
    /// 0 for a point that is kept.
    pub faults: [u32; BLOCK],
    pub are_all_kept: bool,
}

/// Counts the points that are left out, on any thread.
#[derive(Default)]
pub struct Tally {
    non_finite: AtomicUsize,
    out_of_range: AtomicUsize,
}

impl Tally {
    pub fn into_dropped(self) -> Dropped {
        let mut dropped = Dropped::default();
        dropped.non_finite = self.non_finite.into_inner();
        dropped.out_of_range = self.out_of_range.into_inner();
        dropped
    }
}

/// One axis of the grid, in the points' type and the keys'.
#[derive(Clone, Copy)]
struct GridAxis<T, K> {
    origin: T,
    size: T,
    upper: T,
    cells: Wholes<T>,
    first: i32,
    step: K,
}

impl<T: Float, K: Key> GridAxis<T, K> {
    /// Adds this axis to the keys and the faults and, given a `target` within a cell, to the
    /// squared `distances` from it.
    #[inline(always)]
    fn add(
        self,
        values: &[T; BLOCK],
        block: &mut Located<K>,
        target: Option<T>,
        distances: &mut [T; BLOCK],
    ) {
        for n in 0..BLOCK {
            let scaled = (values[n] - self.origin) / self.size;
            let (is_a_cell, cell) = self.cells.find(scaled.floor());
            block.keys[n] = block.keys[n].advanced(cell.wrapping_sub(self.first) as u32, self.step);
            block.faults[n] |= u32::from(!(is_a_cell & (values[n] <= self.upper))) * OUT_OF_RANGE;
            if let Some(target) = target {
                let error = ((scaled - scaled.floor()) - target) * self.size;
                distances[n] = distances[n] + error * error;
            }
        }
    }
}

impl GriddedPoints<'_> {
    /// Gives `visit` each block of `range` in turn.
    pub fn locate<K: Key>(
        &self,
        range: Range<usize>,
        layout: &KeyLayout,
        tally: &Tally,
        visit: &mut dyn FnMut(&Located<K>),
    ) {
        with_points!(self, |points| vectorized(
            #[inline(always)]
            || self.locate_as(points, range, layout, tally, visit),
        ));
    }

    #[inline(always)]
    fn locate_as<T: Float, K: Key>(
        &self,
        points: ArrayView2<'_, T>,
        range: Range<usize>,
        layout: &KeyLayout,
        tally: &Tally,
        visit: &mut dyn FnMut(&Located<K>),
    ) {
        let axes: Vec<GridAxis<T, K>> =
            (0..self.spans.len()).map(|n| self.axis(n, layout)).collect();
        let (keys, scores, faults) = ([K::of(0); BLOCK], [0; BLOCK], [0; BLOCK]);
        let mut block = Located { points: 0..0, keys, scores, faults, are_all_kept: true };
        let mut columns = [[T::zero(); BLOCK]; MAX_DIMENSIONS];
        let columns = &mut columns[..axes.len()];
        let (mut non_finite, mut out_of_range) = (0, 0);
        for range in pieces(range, BLOCK) {
            block.points = range.clone();
            for_each_segment(aview1(self.batch.splits()), range.clone(), |cloud, part| {
                let keys = &mut block.keys[part.start - range.start..part.end - range.start];
                keys.fill(K::of(cloud as u64 * layout.prefix_step));
            });
            block.faults.fill(0);
            load_columns(points, range.clone(), columns);
            let mut distances = [T::zero(); BLOCK];
            for (axis, values) in axes.iter().zip(&*columns) {
                match self.rule {
                    Rule::Center | Rule::Corner => {
                        let target = T::of(if self.rule == Rule::Center { 0.5 } else { 0.0 });
                        axis.add(values, &mut block, Some(target), &mut distances);
                    }
                    _ => axis.add(values, &mut block, None, &mut distances),
                }
            }
            self.score(points, columns, &distances, &mut block);
            let faults = &mut block.faults[..range.len()];
            block.are_all_kept = faults.iter().fold(0, |any, fault| any | fault) == 0;
            // A coordinate that is not finite is in no cell, so only now need the two be told apart.
            if !block.are_all_kept {
                for values in &*columns {
                    faults.iter_mut().zip(values).for_each(|(f, &value)| *f |= finiteness(value));
                }
                non_finite += faults.iter().map(|&f| u32::from(f >= NON_FINITE)).sum::<u32>();
                out_of_range += faults.iter().map(|&f| u32::from(f == OUT_OF_RANGE)).sum::<u32>();
            }
            visit(&block);
        }
        tally.non_finite.fetch_add(non_finite as usize, Relaxed);
        tally.out_of_range.fetch_add(out_of_range as usize, Relaxed);
    }

    fn axis<T: Float, K: Key>(&self, axis: usize, layout: &KeyLayout) -> GridAxis<T, K> {
        let CellSpan { first, reach } = self.spans[axis];
        GridAxis {
            origin: T::of(self.grid.origin()[axis]),
            size: T::of(self.grid.size()[axis]),
            upper: self.grid.range().map_or(T::infinity(), |range| T::of(range.upper[axis])),
            cells: Wholes::between(first, first.wrapping_add_unsigned(reach)),
            first,
            step: K::of(layout.steps[axis]),
        }
    }

    #[inline(always)]
    fn score<T: Float, K>(
        &self,
        points: ArrayView2<'_, T>,
        columns: &[[T; BLOCK]],
        distances: &[T; BLOCK],
        block: &mut Located<K>,
    ) {
        let Located { points: range, scores, faults, .. } = block;
        match self.rule {
            // Floats that are not negative are ordered as their bits are.
            Rule::Center | Rule::Corner => {
                (0..BLOCK).for_each(|n| scores[n] = distances[n].narrow().to_bits());
            }
            Rule::Lowest(column) | Rule::Highest(column) => {
                let sign = if self.rule == Rule::Lowest(column) { 1.0 } else { -1.0 };
                let mut values = [T::zero(); BLOCK];
                load_column(points, range.clone(), column, &mut values);
                for n in 0..BLOCK {
                    faults[n] |= finiteness(values[n]);
                    scores[n] = ordered(values[n].narrow() * sign);
                }
            }
            Rule::Random(seed) => {
                let mut hashes = [seed; BLOCK];
                for values in columns {
                    (0..BLOCK).for_each(|n| hashes[n] = mix(hashes[n] ^ values[n].widened_bits()));
                }
                (0..BLOCK).for_each(|n| scores[n] = (hashes[n] >> 40) as u32);
            }
            Rule::First => {}
        }
    }
}

#[inline(always)]
fn finiteness<T: Float>(value: T) -> u32 {
    if value.abs() < T::infinity() { 0 } else { NON_FINITE }
}

/// An integer that is ordered as `score` is, with -0 equal to 0.
#[inline(always)]
fn ordered(score: f32) -> u32 {
    let bits = (score + 0.0).to_bits();
    bits ^ ((bits as i32 >> 31) as u32 | 1 << 31)
}

/// One step of [`pointmill_core::Rule::Random`].
#[inline(always)]
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
