//! Run-time choice of the instruction set.

/// Runs `work` with the widest vectors that this processor has.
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

/// As [`prefetch`], for memory that is about to be written in a scattered order. Stores that miss
/// the cache wait one after another, which takes three times as long as fetching in sequence.
#[inline(always)]
pub fn prefetch_for_scatter<T>(items: &[T]) {
    prefetch_to::<T, false>(items);
}

#[inline(always)]
fn prefetch_to<T, const FIRST_LEVEL: bool>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of_val(items)).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        let line = items.as_ptr().cast::<i8>().wrapping_add(offset);
        // SAFETY: every x86-64 has the instruction, and it reads nothing that a program can see.
        unsafe {
            match FIRST_LEVEL {
                true => _mm_prefetch::<_MM_HINT_T0>(line),
                false => _mm_prefetch::<_MM_HINT_T1>(line),
            }
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = items;
}

/// Bit `n` is set where byte `n` is 255. The other bytes must be 0.
#[inline(always)]
pub fn mask_of(bytes: [u8; 16]) -> u16 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE2 is part of every x86-64.
    return unsafe { std::arch::x86_64::_mm_movemask_epi8(bytemuck::cast(bytes)) as u16 };
    #[cfg(not(target_arch = "x86_64"))]
    bytes.iter().enumerate().fold(0, |mask, (n, &byte)| mask | u16::from(byte & 1) << n)
}

/// Bit `n` is set where `values[n] < limit`.
#[inline(always)]
pub fn mask_below(values: [f32; 8], limit: f32) -> u8 {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of every x86-64.
    return unsafe {
        use std::arch::x86_64::{__m128, _mm_cmplt_ps, _mm_movemask_ps, _mm_set1_ps};
        let [low, high]: [__m128; 2] = bytemuck::cast(values);
        let below = |half| _mm_movemask_ps(_mm_cmplt_ps(half, _mm_set1_ps(limit)));
        (below(low) | below(high) << 4) as u8
    };
    #[cfg(not(target_arch = "x86_64"))]
    values.iter().enumerate().fold(0, |mask, (n, &value)| mask | u8::from(value < limit) << n)
}

/// Defines a function that sets bit `n` where `values[n] <= limit`.
macro_rules! at_most {
    ($name:ident, $type:ident, $lanes:literal, $splat:ident, $compare:ident, $mask:ident) => {
        #[inline(always)]
        pub fn $name<const N: usize>(values: &[$type; N], limit: $type) -> u32 {
            let mut mask = 0;
            #[cfg(target_arch = "x86_64")]
            for (n, &vector) in values.as_chunks::<$lanes>().0.iter().enumerate() {
                use std::arch::x86_64::{$compare, $mask, $splat};
                // SAFETY: SSE2 is part of every x86-64.
                let bits = unsafe { $mask($compare(bytemuck::cast(vector), $splat(limit))) };
                mask |= (bits as u32) << (n * $lanes);
            }
            #[cfg(not(target_arch = "x86_64"))]
            values
                .iter()
                .enumerate()
                .for_each(|(n, &value)| mask |= u32::from(value <= limit) << n);
            mask
        }
    };
}

at_most!(f32_at_most, f32, 4, _mm_set1_ps, _mm_cmple_ps, _mm_movemask_ps);
at_most!(f64_at_most, f64, 2, _mm_set1_pd, _mm_cmple_pd, _mm_movemask_pd);
