//! Folding the rows of one list's members, several columns at a time.

use std::array;

use bytemuck::Pod;
use ndarray::ArrayView2;
use pointmill_core::SUM_RUN;

use crate::simd::vectorized;

pub struct Folding<'a, B, L, C> {
    features: ArrayView2<'a, B>,
    row_major: Option<&'a [B]>,
    load: L,
    combine: C,
}

impl<'a, A: Pod, B: Copy, L: Fn(B) -> A, C: Fn(A, A) -> A> Folding<'a, B, L, C> {
    pub fn new(features: ArrayView2<'a, B>, load: L, combine: C) -> Self {
        Self { features, row_major: features.to_slice(), load, combine }
    }

    /// Writes what `finish` makes of each column's total.
    pub fn columns<O>(&self, members: &[i32], into: &mut [O], finish: impl Fn(A) -> O) {
        vectorized(
            #[inline(always)]
            || {
                let done = self.blocks::<16, O>(members, 0, into, &finish);
                let done = self.blocks::<4, O>(members, done, into, &finish);
                self.blocks::<1, O>(members, done, into, &finish);
            },
        );
    }

    /// Takes `N` columns at a time from `first` on, in registers, and gives the first that is left.
    #[inline(always)]
    fn blocks<const N: usize, O>(
        &self,
        members: &[i32],
        mut first: usize,
        into: &mut [O],
        finish: impl Fn(A) -> O,
    ) -> usize {
        for block in into[first..].as_chunks_mut::<N>().0 {
            let mut totals = [A::zeroed(); N];
            for run in members.chunks(SUM_RUN) {
                let mut sums = [A::zeroed(); N];
                for &member in run {
                    let values = self.values::<N>(member as usize, first);
                    for n in 0..N {
                        sums[n] = (self.combine)(sums[n], (self.load)(values[n]));
                    }
                }
                for n in 0..N {
                    totals[n] = (self.combine)(totals[n], sums[n]);
                }
            }
            for n in 0..N {
                block[n] = finish(totals[n]);
            }
            first += N;
        }
        first
    }

    #[inline(always)]
    fn values<const N: usize>(&self, row: usize, first: usize) -> [B; N] {
        match self.row_major {
            Some(all) => *all[row * self.features.ncols() + first..].first_chunk().expect("a row"),
            None => array::from_fn(|n| self.features[[row, first + n]]),
        }
    }
}
