//! Averaging what a frame sees into the blocks.

use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::ArrayView3;
use pointmill_core::fusion::{BLOCK_SAMPLES, Lattice};
use rayon::prelude::*;

use super::blocks::Blocks;
use super::sighting::{Seen, Sighting};
use crate::parallel::Scattered;
use crate::simd::{prefetch, vectorized};

const BLOCKS_A_TASK: usize = 32;

/// Updates the block of each task, which has a slot if it is stored, and counts the samples. A new
/// block gets a slot only once one of its samples is seen to be in a band.
///
/// # Safety
/// The tasks' slots are below the count of `blocks`, and no two are the same.
pub unsafe fn update(
    blocks: &mut Blocks,
    sighting: &Sighting<'_>,
    tasks: &[([i32; 3], Option<usize>)],
) -> u64 {
    let (count, widths, lattice) =
        (AtomicUsize::new(blocks.count), blocks.widths, sighting.lattice);
    let coords = Scattered::new(&mut blocks.coords);
    let arrays: Vec<_> = blocks.arrays.iter_mut().map(|array| Scattered::new(array)).collect();
    let part = |number: usize, slot: usize| {
        // SAFETY: a slot is one task's, whether it was stored or has just been drawn from `count`.
        unsafe { arrays[number].part(slot * widths[number]..(slot + 1) * widths[number]) }
    };
    let add = |block: [i32; 3]| {
        let slot = count.fetch_add(1, Relaxed);
        // SAFETY: nobody else has drawn this slot.
        (unsafe { coords.part(slot..slot + 1) })[0] = block;
        (0..arrays.len()).for_each(|number| part(number, slot).fill(0.0));
        slot
    };
    let run = |tasks: &[([i32; 3], Option<usize>)]| {
        vectorized(
            #[inline(always)]
            || {
                let (mut seen, mut updated) = (Seen::new(), 0);
                for &(block, slot) in tasks {
                    if let Some(slot) = slot {
                        (0..2).for_each(|number| prefetch(&part(number, slot)[..64]));
                    }
                    sighting.see(block, &mut seen);
                    let (mut any_in_band, mut any_seen) = (false, false);
                    for clearance in &seen.clearances {
                        any_in_band |= clearance.abs() <= lattice.truncation;
                        any_seen |= *clearance >= -lattice.truncation;
                    }
                    let slot = match slot {
                        Some(slot) if any_seen => slot,
                        None if any_in_band => add(block),
                        _ => continue,
                    };
                    updated += u64::from(average(&lattice, &seen, part(0, slot), part(1, slot)));
                    if let Some(image) = sighting.image.as_ref().filter(|_| any_in_band) {
                        color(&lattice, &seen, image, part(2, slot), part(3, slot));
                    }
                }
                updated
            },
        )
    };
    let updated = tasks.par_chunks(BLOCKS_A_TASK).map(run).sum();
    blocks.count = count.into_inner();
    updated
}

#[inline(always)]
fn averaged(value: f32, weight: f32, fresh: f32) -> f32 {
    (value * weight + fresh) / (weight + 1.0)
}

#[inline(always)]
fn at_most(value: f32, most: f32) -> f32 {
    if value < most { value } else { most }
}

#[inline(always)]
fn average(lattice: &Lattice, seen: &Seen, values: &mut [f32], weights: &mut [f32]) -> u32 {
    let (truncation, max_weight, mut updated) = (lattice.truncation, lattice.max_weight, 0u32);
    for ((value, weight), &clearance) in values.iter_mut().zip(weights).zip(&seen.clearances) {
        let is_updated = (clearance >= -truncation) & ((clearance <= truncation) | (*weight > 0.0));
        let mean = averaged(*value, *weight, at_most(clearance, truncation) / truncation);
        // An `if` becomes a store under a condition, which NEON cannot vectorise.
        *value = select_unpredictable(is_updated, mean, *value);
        *weight = select_unpredictable(is_updated, at_most(*weight + 1.0, max_weight), *weight);
        updated = updated.wrapping_add(is_updated.into());
    }
    updated
}

#[inline(always)]
fn color(
    lattice: &Lattice,
    seen: &Seen,
    image: &ArrayView3<'_, u8>,
    colors: &mut [f32],
    weights: &mut [f32],
) {
    for sample in (0..BLOCK_SAMPLES).filter(|&n| seen.clearances[n].abs() <= lattice.truncation) {
        let ([row, column], weight) = (seen.pixel(sample), weights[sample]);
        for (channel, color) in colors[3 * sample..][..3].iter_mut().enumerate() {
            *color = averaged(*color, weight, image[[row, column, channel]].into());
        }
        weights[sample] = at_most(weight + 1.0, lattice.max_weight);
    }
}
