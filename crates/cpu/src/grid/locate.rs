//! The key and the score of each point, a block at a time.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{ArrayView2, aview1};
use pointmill_core::{Dropped, MAX_DIMENSIONS};

use super::cell::{BLOCK, CellSpan};
use super::keys::KeyLayout;
use super::points::{GriddedPoints, with_points};
use crate::copy::load_columns;
use crate::float::{Float, Wholes};
use crate::parallel::{for_each_segment, pieces};
use crate::simd::vectorized;
use crate::sort::{Key, Record, Value};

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

impl<K> Located<K> {
    /// Leaves out the points whose `values` are not finite.
    #[inline(always)]
    pub fn require_finite<T: Float>(&mut self, values: &[T; BLOCK]) {
        (0..BLOCK).for_each(|n| self.faults[n] |= finiteness(values[n]));
    }
}

/// What a record says of its point.
pub trait Member: Value {
    fn new(point: u32, score: u32) -> Self;

    fn point(self) -> u32;
}

impl Member for u32 {
    #[inline(always)]
    fn new(point: u32, _: u32) -> Self {
        point
    }

    #[inline(always)]
    fn point(self) -> u32 {
        self
    }
}

/// The score above the point, so that the least is the winner.
impl Member for u64 {
    #[inline(always)]
    fn new(point: u32, score: u32) -> Self {
        u64::from(score) << 32 | u64::from(point)
    }

    #[inline(always)]
    fn point(self) -> u32 {
        self as u32
    }
}

/// Scores points while they are located, which spares a second pass over them.
pub trait Scorer: Sync {
    /// What a record keeps of a point and its score.
    type Member: Member;

    /// The place in a cell, from 0 to 1 on every axis, from which it needs each point's distance.
    fn target(&self) -> Option<f64>;

    /// Writes the scores of `block`, given its coordinates and its squared `distances`.
    fn score<T: Float, K>(
        &self,
        points: ArrayView2<'_, T>,
        columns: &[[T; BLOCK]],
        distances: &[T; BLOCK],
        block: &mut Located<K>,
    );
}

/// For an operation that only groups points.
pub struct Unscored;

impl Scorer for Unscored {
    type Member = u32;

    #[inline(always)]
    fn target(&self) -> Option<f64> {
        None
    }

    #[inline(always)]
    fn score<T, K>(
        &self,
        _: ArrayView2<'_, T>,
        _: &[[T; BLOCK]],
        _: &[T; BLOCK],
        _: &mut Located<K>,
    ) {
    }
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
    /// Writes a record for each point of `range` that is kept, and says how many there are.
    pub fn records<K: Key, S: Scorer>(
        &self,
        range: Range<usize>,
        layout: &KeyLayout,
        scorer: &S,
        tally: &Tally,
        records: &mut [Record<K, S::Member>],
    ) -> usize {
        let mut made = 0;
        self.locate::<K>(range, layout, scorer, tally, &mut |block| {
            let (first, records) = (block.points.start, &mut records[made..][..block.points.len()]);
            let located = (first as u32..).zip(block.keys.iter().zip(&block.scores));
            let all = located
                .map(|(point, (&key, &score))| Record::new(key.into(), Member::new(point, score)));
            if block.are_all_kept {
                records.iter_mut().zip(all).for_each(|(into, record)| *into = record);
                made += records.len();
            } else {
                let mut kept = 0;
                for (record, &fault) in all.zip(&block.faults[..records.len()]) {
                    records[kept] = record;
                    kept += usize::from(fault == 0);
                }
                made += kept;
            }
        });
        made
    }

    /// Gives `visit` each block of `range` in turn.
    pub fn locate<K: Key>(
        &self,
        range: Range<usize>,
        layout: &KeyLayout,
        scorer: &impl Scorer,
        tally: &Tally,
        visit: &mut dyn FnMut(&Located<K>),
    ) {
        with_points!(self.points, |points| vectorized(
            #[inline(always)]
            || self.locate_as(points, range, layout, scorer, tally, visit),
        ));
    }

    #[inline(always)]
    fn locate_as<T: Float, K: Key>(
        &self,
        points: ArrayView2<'_, T>,
        range: Range<usize>,
        layout: &KeyLayout,
        scorer: &impl Scorer,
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
            for_each_segment(aview1(self.batch().splits()), range.clone(), |cloud, part| {
                let keys = &mut block.keys[part.start - range.start..part.end - range.start];
                keys.fill(K::of(cloud as u64 * layout.prefix_step));
            });
            block.faults.fill(0);
            load_columns(points, range.clone(), columns);
            let mut distances = [T::zero(); BLOCK];
            for (axis, values) in axes.iter().zip(&*columns) {
                match scorer.target() {
                    Some(target) => {
                        axis.add(values, &mut block, Some(T::of(target)), &mut distances)
                    }
                    None => axis.add(values, &mut block, None, &mut distances),
                }
            }
            scorer.score(points, columns, &distances, &mut block);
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
}

#[inline(always)]
fn finiteness<T: Float>(value: T) -> u32 {
    if value.abs() < T::infinity() { 0 } else { NON_FINITE }
}
