//! Comparisons that give bit masks, and prefetching, with SSE2.

use std::arch::x86_64::*;

#[inline(always)]
pub fn prefetch_line<const FIRST_LEVEL: bool>(line: *const u8) {
    // SAFETY: every x86-64 has the instruction, and it reads nothing that a program can see.
    unsafe {
        match FIRST_LEVEL {
            true => _mm_prefetch::<_MM_HINT_T0>(line.cast()),
            false => _mm_prefetch::<_MM_HINT_T1>(line.cast()),
        }
    }
}

/// Bit `n` is set where byte `n` is 255. The other bytes must be 0.
#[inline(always)]
pub fn mask_of(bytes: [u8; 16]) -> u16 {
    // SAFETY: SSE2 is part of every x86-64.
    unsafe { _mm_movemask_epi8(bytemuck::cast(bytes)) as u16 }
}

/// Bit `n` is set where `values[n] < limit`.
#[inline(always)]
pub fn mask_below(values: [f32; 8], limit: f32) -> u8 {
    let [low, high]: [__m128; 2] = bytemuck::cast(values);
    // SAFETY: SSE is part of every x86-64.
    let below = |half| unsafe { _mm_movemask_ps(_mm_cmplt_ps(half, _mm_set1_ps(limit))) };
    (below(low) | below(high) << 4) as u8
}

/// Defines a function that sets bit `n` where `values[n] <= limit`.
macro_rules! at_most {
    ($name:ident, $type:ident, $lanes:literal, $splat:ident, $compare:ident, $mask:ident) => {
        #[inline(always)]
        pub fn $name<const N: usize>(values: &[$type; N], limit: $type) -> u32 {
            let mut mask = 0;
            for (n, &vector) in values.as_chunks::<$lanes>().0.iter().enumerate() {
                // SAFETY: SSE2 is part of every x86-64.
                let bits = unsafe { $mask($compare(bytemuck::cast(vector), $splat(limit))) };
                mask |= (bits as u32) << (n * $lanes);
            }
            mask
        }
    };
}

at_most!(f32_at_most, f32, 4, _mm_set1_ps, _mm_cmple_ps, _mm_movemask_ps);
at_most!(f64_at_most, f64, 2, _mm_set1_pd, _mm_cmple_pd, _mm_movemask_pd);
