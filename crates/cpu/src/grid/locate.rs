//! The key and the score of each point, a block at a time.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{ArrayView2, aview1};
use pointmill_core::{Dropped, Rule};

use super::{BLOCK, CellSpan, GriddedPoints, KeyLayout, with_points};
use crate::copy::load_column;
use crate::float::Float;
use crate::parallel::{for_each_segment, pieces};
use crate::simd::vectorized;

const OUT_OF_RANGE: u32 = 1;
const NON_FINITE: u32 = 2;

/// What is known of a block of points. The key and score of a point that is not kept mean nothing.
pub struct Located {
    pub points: Range<usize>,
    pub keys: [u64; BLOCK],
    /// Integers that are ordered as the scores are.
    pub scores: [u32; BLOCK],
    /// 0 for a point that is kept.
    pub faults: [u32; BLOCK],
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

impl GriddedPoints<'_> {
    /// Gives `visit` each block of `range` in turn.
    pub fn locate(
        &self,
        range: Range<usize>,
        layout: &KeyLayout,
        tally: &Tally,
        visit: &mut dyn FnMut(&Located),
    ) {
        let mut block =
            Located { points: 0..0, keys: [0; BLOCK], scores: [0; BLOCK], faults: [0; BLOCK] };
        let (mut non_finite, mut out_of_range) = (0, 0);
        for points in pieces(range, BLOCK) {
            block.points = points;
            vectorized(
                #[inline(always)]
                || {
                    with_points!(self, |points| self.locate_block(points, layout, &mut block));
                    let faults = &block.faults[..block.points.len()];
                    non_finite += faults.iter().map(|&f| u32::from(f >= NON_FINITE)).sum::<u32>();
                    out_of_range +=
                        faults.iter().map(|&f| u32::from(f == OUT_OF_RANGE)).sum::<u32>();
                },
            );
            visit(&block);
        }
        tally.non_finite.fetch_add(non_finite as usize, Relaxed);
        tally.out_of_range.fetch_add(out_of_range as usize, Relaxed);
    }

    #[inline(always)]
    fn locate_block<T: Float>(
        &self,
        points: ArrayView2<'_, T>,
        layout: &KeyLayout,
        block: &mut Located,
    ) {
        let Located { points: range, keys, scores, faults } = block;
        for_each_segment(aview1(self.batch.splits()), range.clone(), |cloud, part| {
            keys[part.start - range.start..part.end - range.start]
                .fill(cloud as u64 * layout.prefix_step);
        });
        faults.fill(0);
        let target = T::of(if self.rule == Rule::Center { 0.5 } else { 0.0 });
        let (mut values, mut distances) = ([T::zero(); BLOCK], [T::zero(); BLOCK]);
        let mut offsets = [0u32; BLOCK];
        for (axis, &CellSpan { first, reach }) in self.spans.iter().enumerate() {
            let (origin, size) = (T::of(self.grid.origin()[axis]), T::of(self.grid.size()[axis]));
            let upper = self.grid.range().map_or(T::infinity(), |range| T::of(range.upper[axis]));
            load_column(points, range.clone(), axis, &mut values);
            for n in 0..BLOCK {
                let scaled = (values[n] - origin) / size;
                let (fits, cell) = scaled.floor().whole_to_i32();
                offsets[n] = cell.wrapping_sub(first) as u32;
                let in_range = fits & (offsets[n] <= reach) & (values[n] <= upper);
                faults[n] |= (u32::from(!in_range) * OUT_OF_RANGE) | finiteness(values[n]);
                let error = ((scaled - scaled.floor()) - target) * size;
                distances[n] = distances[n] + error * error;
            }
            add_multiples(keys, &offsets, layout.steps[axis]);
        }
        match self.rule {
            // Floats that are not negative are ordered as their bits are.
            Rule::Center | Rule::Corner => {
                (0..BLOCK).for_each(|n| scores[n] = distances[n].narrow().to_bits());
            }
            Rule::Lowest(column) | Rule::Highest(column) => {
                let sign = if self.rule == Rule::Lowest(column) { 1.0 } else { -1.0 };
                load_column(points, range.clone(), column, &mut values);
                for n in 0..BLOCK {
                    faults[n] |= finiteness(values[n]);
                    scores[n] = ordered(values[n].narrow() * sign);
                }
            }
            Rule::Random(seed) => {
                let mut hashes = [seed; BLOCK];
                for axis in 0..self.spans.len() {
                    load_column(points, range.clone(), axis, &mut values);
                    (0..BLOCK).for_each(|n| hashes[n] = mix(hashes[n] ^ values[n].widened_bits()));
                }
                (0..BLOCK).for_each(|n| scores[n] = (hashes[n] >> 40) as u32);
            }
            _ => {}
        }
    }
}

#[inline(always)]
fn add_multiples(keys: &mut [u64; BLOCK], offsets: &[u32; BLOCK], step: u64) {
    let terms = keys.iter_mut().zip(offsets.iter().map(|&offset| u64::from(offset)));
    // Vector units multiply 32 bits by 32, and a longer step is always a power of two.
    match u32::try_from(step) {
        Ok(step) => terms.for_each(|(key, n)| *key = key.wrapping_add(n * u64::from(step))),
        Err(_) => terms.for_each(|(key, n)| *key = key.wrapping_add(n << step.trailing_zeros())),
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

/// One step of [`Rule::Random`].
#[inline(always)]
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}
