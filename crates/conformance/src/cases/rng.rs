//! Seeded inputs. Only exactly rounded arithmetic is used, so they are the same on every machine.

use ndarray::{Array, Array2, Dimension, IntoDimension};
use pointmill::Element;

use crate::reference::Float;
use crate::reference::sample::mix;

/// Sizes of warps, groups and tiles. Cases have one item fewer, as many, and one more.
pub(super) const BLOCKS: [usize; 9] = [32, 64, 256, 512, 1024, 2048, 4096, 8192, 16384];

/// Its sequence is part of the snapshots, so it cannot come from a library that may change it.
pub(super) struct Rng(u64);

impl Rng {
    pub fn named(name: &str) -> Self {
        Self(name.bytes().fold(0, |state, byte| mix(state ^ u64::from(byte))))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        mix(self.0)
    }

    pub fn below(&mut self, end: usize) -> usize {
        ((u128::from(self.bits()) * end as u128) >> 64) as usize
    }

    /// Both ends included.
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * ((self.bits() >> 11) as f64 / (1u64 << 53) as f64)
    }

    /// Either sign, and any magnitude from 2 to the `-exponent` up to 2 to the `exponent`.
    pub fn scaled(&mut self, exponent: usize) -> f64 {
        let power = (1023 - exponent + self.below(2 * exponent + 1)) as u64;
        self.uniform(-1.0, 1.0) * f64::from_bits(power << 52)
    }

    /// A number of items up to `most`: often tiny, and often next to a block size.
    pub fn count(&mut self, most: usize) -> usize {
        match self.below(4) {
            0 => self.below(6),
            1 => self.pick(&BLOCKS) + self.below(3) - 1,
            2 => self.below(300),
            _ => self.below(most + 1),
        }
        .min(most)
    }

    /// Splits of `items` into `parts` of random lengths. `parts` is at least 1.
    pub fn splits(&mut self, items: usize, parts: usize) -> Vec<i64> {
        let mut splits = vec![0, items as i64];
        splits.extend((1..parts).map(|_| self.below(items + 1) as i64));
        splits.sort_unstable();
        splits
    }

    /// Half of the time, the splits of up to `most` clouds.
    pub fn batch(&mut self, points: usize, most: usize) -> Option<Vec<i64>> {
        let clouds = self.between(1, most);
        self.one_in(2).then(|| self.splits(points, clouds))
    }

    pub fn matrix<T: Float>(&mut self, shape: [usize; 2], low: f64, high: f64) -> Array2<T> {
        Array2::from_shape_simple_fn(shape, || T::of(self.uniform(low, high)))
    }

    /// Values from -1 to 1, of which one in `odds` is hostile.
    pub fn signed<T: Float, D: Dimension>(
        &mut self,
        shape: impl IntoDimension<Dim = D>,
        odds: usize,
    ) -> Array<T, D> {
        let values = Array::from_shape_simple_fn(shape, || T::of(self.uniform(-1.0, 1.0)));
        self.spoil(values, odds, Self::hostile)
    }

    /// Any bits at all, signalling NaNs included.
    pub fn raw<T: Element>(&mut self, shape: [usize; 2]) -> Array2<T> {
        Array2::from_shape_simple_fn(shape, || {
            bytemuck::pod_read_unaligned(&self.bits().to_le_bytes()[..size_of::<T>()])
        })
    }

    /// Zeros, denormals, infinities, and NaNs of either sign with any payload.
    pub fn awkward<T: Float>(&mut self) -> T {
        let payload = self.pick(&[1, 0x1234, T::min_positive_value().bits() - 1]);
        let magnitude = match self.below(6) {
            0 | 1 => 0,
            2 => payload,
            3 => T::min_positive_value().bits(),
            4 => T::infinity().bits(),
            _ => T::infinity().bits() | payload,
        };
        T::with_bits(magnitude | self.pick(&[0, T::neg_zero().bits()]))
    }

    /// As [`awkward`](Self::awkward), or finite but huge.
    pub fn hostile<T: Float>(&mut self) -> T {
        let huge = [T::max_value(), T::min_value(), T::of(3e9), T::of(-3e9), T::of(2e19)];
        if self.one_in(3) { self.pick(&huge) } else { self.awkward() }
    }

    /// Replaces about one in `odds` elements by what `value` gives.
    pub fn spoil<T, D: Dimension>(
        &mut self,
        mut array: Array<T, D>,
        odds: usize,
        value: fn(&mut Self) -> T,
    ) -> Array<T, D> {
        for element in &mut array {
            if self.one_in(odds) {
                *element = value(self);
            }
        }
        array
    }
}
