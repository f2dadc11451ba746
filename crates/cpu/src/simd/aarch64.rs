//! Comparisons that give bit masks, and prefetching, with NEON.
//!
//! No instruction gathers a bit from each lane. So each lane keeps only the bit of its own place,
//! and the lanes are added.

use std::arch::aarch64::*;
use std::arch::asm;

#[inline(always)]
pub fn prefetch_line<const FIRST_LEVEL: bool>(line: *const u8) {
    // SAFETY: the instruction never faults, and it reads nothing that a program can see.
    unsafe {
        if FIRST_LEVEL {
            asm!("prfm pldl1keep, [{}]", in(reg) line, options(nostack, readonly, preserves_flags));
        } else {
            asm!("prfm pldl2keep, [{}]", in(reg) line, options(nostack, readonly, preserves_flags));
        }
    }
}

/// Bit `n` is set where byte `n` is 255. The other bytes must be 0.
#[inline(always)]
pub fn mask_of(bytes: [u8; 16]) -> u16 {
    const PLACES: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
    // SAFETY: NEON is part of every aarch64, and each load reads exactly its array.
    unsafe {
        let bits = vandq_u8(vld1q_u8(bytes.as_ptr()), vld1q_u8(PLACES.as_ptr()));
        u16::from_le_bytes([vaddv_u8(vget_low_u8(bits)), vaddv_u8(vget_high_u8(bits))])
    }
}

/// Bit `n` is set where `compare` sets the lane of `values[n]`.
#[inline(always)]
fn f32_mask(values: &[f32], compare: impl Fn(float32x4_t) -> uint32x4_t) -> u32 {
    // SAFETY: NEON is part of every aarch64, and each load reads exactly its array.
    unsafe {
        let mut bits = vdupq_n_u32(0);
        for (n, vector) in values.as_chunks::<4>().0.iter().enumerate() {
            let places = [1 << (4 * n), 2 << (4 * n), 4 << (4 * n), 8 << (4 * n)];
            let lanes = compare(vld1q_f32(vector.as_ptr()));
            bits = vorrq_u32(bits, vandq_u32(lanes, vld1q_u32(places.as_ptr())));
        }
        vaddvq_u32(bits)
    }
}

/// Bit `n` is set where `values[n] < limit`.
#[inline(always)]
pub fn mask_below(values: [f32; 8], limit: f32) -> u8 {
    // SAFETY: NEON is part of every aarch64.
    f32_mask(&values, |vector| unsafe { vcltq_f32(vector, vdupq_n_f32(limit)) }) as u8
}

/// Bit `n` is set where `values[n] <= limit`.
#[inline(always)]
pub fn f32_at_most<const N: usize>(values: &[f32; N], limit: f32) -> u32 {
    // SAFETY: NEON is part of every aarch64.
    f32_mask(values, |vector| unsafe { vcleq_f32(vector, vdupq_n_f32(limit)) })
}

/// Bit `n` is set where `values[n] <= limit`.
#[inline(always)]
pub fn f64_at_most<const N: usize>(values: &[f64; N], limit: f64) -> u32 {
    // SAFETY: NEON is part of every aarch64, and each load reads exactly its array.
    unsafe {
        let mut bits = vdupq_n_u64(0);
        for (n, vector) in values.as_chunks::<2>().0.iter().enumerate() {
            let places = [1 << (2 * n), 2 << (2 * n)];
            let lanes = vcleq_f64(vld1q_f64(vector.as_ptr()), vdupq_n_f64(limit));
            bits = vorrq_u64(bits, vandq_u64(lanes, vld1q_u64(places.as_ptr())));
        }
        vaddvq_u64(bits) as u32
    }
}
