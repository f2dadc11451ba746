//! Run-time choice of the instruction set, and the few steps that compilers do not vectorise.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
use aarch64 as native;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use portable as native;
#[cfg(target_arch = "x86_64")]
use x86_64 as native;

pub use native::{f32_at_most, f64_at_most, mask_below, mask_of};

/// Runs `work` with the widest vectors that this processor has. Every aarch64 has NEON.
///
/// Only what is inlined into it gains, so mark the closure and its callees `#[inline(always)]`.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn vectorized<R, F: FnOnce() -> R>(work: F) -> R {
    work()
}

/// The positions of the set bits, ascending.
#[inline(always)]
pub fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// Asks for `items` to be brought into the cache, where the processor could not foresee the need.
#[inline(always)]
pub fn prefetch<T>(items: &[T]) {
    prefetch_to::<T, true>(items);
}

/// How far ahead a loop of scattered reads asks for an item, so that many misses overlap.
pub const LOOKAHEAD: usize = 24;

/// As [`prefetch`], for one item. An `index` past the end is harmless.
#[inline(always)]
pub fn prefetch_one<T>(items: &[T], index: usize) {
    native::prefetch_line::<true>(items.as_ptr().wrapping_add(index).cast());
}

/// As [`prefetch`], for memory that is about to be written in a scattered order. Stores that miss
/// the cache wait one after another, which takes three times as long as fetching in sequence.
#[inline(always)]
pub fn prefetch_for_scatter<T>(items: &[T]) {
    prefetch_to::<T, false>(items);
}

#[inline(always)]
fn prefetch_to<T, const FIRST_LEVEL: bool>(items: &[T]) {
    for offset in (0..size_of_val(items)).step_by(64) {
        native::prefetch_line::<FIRST_LEVEL>(items.as_ptr().cast::<u8>().wrapping_add(offset));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDGES: [f64; 9] =
        [f64::NEG_INFINITY, -1.0, -0.0, 0.0, 1e-40, 1.0, 1.5, f64::INFINITY, f64::NAN];

    fn mask(bits: impl DoubleEndedIterator<Item = bool>) -> u32 {
        bits.rev().fold(0, |mask, bit| mask << 1 | u32::from(bit))
    }

    #[test]
    fn each_byte_becomes_its_own_bit() {
        for bits in 0..=u16::MAX {
            assert_eq!(mask_of(std::array::from_fn(|n| 255 * (bits >> n & 1) as u8)), bits);
        }
    }

    #[test]
    fn every_lane_compares_as_a_scalar_does() {
        for (shift, limit) in (0..EDGES.len()).flat_map(|shift| EDGES.map(|limit| (shift, limit))) {
            let wide: [f64; 32] = std::array::from_fn(|n| EDGES[(n + shift) % EDGES.len()]);
            assert_eq!(f64_at_most(&wide, limit), mask(wide.iter().map(|&x| x <= limit)));
            let (narrow, limit) = (wide.map(|x| x as f32), limit as f32);
            assert_eq!(f32_at_most(&narrow, limit), mask(narrow.iter().map(|&x| x <= limit)));
            let eight = *narrow.first_chunk().unwrap();
            assert_eq!(mask_below(eight, limit), mask(eight.iter().map(|&x| x < limit)) as u8);
        }
    }
}
