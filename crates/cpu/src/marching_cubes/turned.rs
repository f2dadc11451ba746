//! Turning samples into bits where x is not the axis that runs through memory, as in a transposed
//! array. Reading along x would miss the cache at every sample.

use std::cmp::Reverse;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::ArrayView3;
use rayon::prelude::*;

use super::bits::{Bits, GROUP, WORD};
use crate::cpu::Cpu;
use crate::parallel::{Shared, par_pieces};
use crate::simd::vectorized;

/// How a volume's axes lie in memory. Each array here is in the order x, y, z.
#[derive(Clone, Copy)]
pub struct Turn {
    extent: [usize; 3],
    /// How far the next sample along each axis is, among the samples in the order of memory.
    steps: [usize; 3],
    /// The axis whose step is 1.
    along: usize,
}

/// Samples in the order of a [`Turn`].
pub trait Lines: Sync {
    fn prefetch(&self, first: usize, len: usize);

    /// The samples from `first` on, as many as `spare` holds, which is at most a group.
    fn read<'s>(&'s self, first: usize, spare: &'s mut [f32]) -> &'s [f32];
}

impl Turn {
    /// The turn of `array` and its axes in the order of memory, or none and the array as it is.
    pub fn of<'a, T>(cpu: &Cpu, array: ArrayView3<'a, T>) -> (Option<Self>, ArrayView3<'a, T>) {
        let (shape, strides) = (array.shape(), array.strides());
        let gap = |axis: usize| strides[axis].unsigned_abs();
        let mut order = [0, 1, 2];
        order.sort_by_key(|&axis| Reverse(if gap(axis) == 0 { usize::MAX } else { gap(axis) }));
        let [outer, middle, inner] = order;
        if gap(inner) >= gap(2) || shape[inner] < cpu.tuning.least_turned_line {
            return (None, array);
        }
        let mut steps = [1; 3];
        (steps[2 - middle], steps[2 - outer]) = (shape[inner], shape[inner] * shape[middle]);
        let turn = Self { extent: [shape[2], shape[1], shape[0]], steps, along: 2 - inner };
        (Some(turn), array.permuted_axes(order))
    }

    /// Sets the bit of each sample that `is_inside`, and clears that of each unless it `is_observed`.
    pub fn mark(
        self,
        cpu: &Cpu,
        samples: &impl Lines,
        (inside, is_inside): (&mut [Bits], impl Fn(f32) -> bool + Copy + Sync),
        (observed, is_observed): (&mut [Bits], impl Fn(f32) -> bool + Copy + Sync),
    ) {
        cpu.paths.record("marching-cubes.turned");
        let Self { extent: extent @ [nx, ny, _], steps, along } = self;
        let [inside, observed] =
            [inside, observed].map(|bits| u64::shared(bytemuck::cast_slice_mut(bits)));
        // A tile is a word of samples in x, by a group of them along memory.
        let (words, lines) = (nx.div_ceil(WORD), extent[along].div_ceil(GROUP));
        let tiles = words * lines * extent[3 - along];
        let mark_tile = |tile: usize| {
            let mut corner = [tile % words * WORD; 3];
            (corner[along], corner[3 - along]) =
                (tile / words % lines * GROUP, tile / words / lines);
            let (width, len) = (WORD.min(nx - corner[0]), GROUP.min(extent[along] - corner[along]));
            let first = |steps: [usize; 3]| (0..3).map(|axis| corner[axis] * steps[axis]).sum();
            let (mut spare, mut set, mut cleared) = ([0.0; GROUP], [0; GROUP], [0; GROUP]);
            let mut line: usize = first(steps);
            vectorized(
                #[inline(always)]
                || {
                    for x in 0..width {
                        samples.prefetch(line + 2 * steps[0], len);
                        let values = samples.read(line, &mut spare[..len]);
                        for ((set, cleared), &value) in set.iter_mut().zip(&mut cleared).zip(values)
                        {
                            *set |= u64::from(is_inside(value)) << x;
                            *cleared |= u64::from(!is_observed(value)) << x;
                        }
                        line += steps[0];
                    }
                },
            );
            let bit_steps = [1, nx, nx * ny];
            for (n, bit) in (0..len).zip((first(bit_steps)..).step_by(bit_steps[along])) {
                change(inside, bit, set[n], |word, bits| word.fetch_or(bits, Relaxed));
                change(observed, bit, cleared[n], |word, bits| word.fetch_and(!bits, Relaxed));
            }
        };
        let chunk = cpu.tuning.chunk_rows(tiles, GROUP.min(extent[along]));
        par_pieces(tiles, chunk).for_each(|tiles| tiles.for_each(mark_tile));
    }
}

/// Applies `bits` to the plane from bit `first` on. Rows are not padded, so tiles share words.
#[inline(always)]
fn change(plane: &[AtomicU64], first: usize, bits: u64, apply: impl Fn(&AtomicU64, u64) -> u64) {
    let shifted = u128::from(bits) << (first % WORD);
    for (word, bits) in (first / WORD..).zip([shifted as u64, (shifted >> WORD) as u64]) {
        if bits != 0 {
            apply(&plane[word], bits);
        }
    }
}
