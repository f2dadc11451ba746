//! The gradients of composite.

use ndarray::{ArrayView1, aview1};
use pointmill_core::exhaustive::Blend;
use pointmill_core::gradients::{CompositeBackwardJob, CompositeGradients};
use pointmill_core::{RadiusView, Result};

use super::readers::Inversion;
use super::sums::{sum_lists, total};
use crate::copy::Packed;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::rasterize::{LEAST_TOTAL, Layer, Layers};
use crate::simd::prefetch_one;

/// What the pass through a pixel finds for each of its slots, and after them for the background.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Slot {
    /// The gradient of its weight.
    pull: f32,
    /// Its share of the pixel.
    share: f32,
}

pub fn backward(cpu: &Cpu, job: &CompositeBackwardJob<'_>) -> Result<CompositeGradients> {
    let (forward, wanted) = (job.forward(), job.wanted());
    let (layers, k, channels) = (&Layers::new(cpu, forward)?, forward.k(), forward.shape()[3]);
    let (points, pixels) = (forward.links().limit(), forward.links().row_count());
    let gradient = &*Packed::<f32>::of(cpu, job.gradient())?;
    let of_coverage =
        job.coverage_gradient().map(|view| Packed::<f32>::of(cpu, view)).transpose()?;
    let of_pixel = |pixel: usize| &gradient[pixel * channels..][..channels];
    let swept = &*cpu.fill_chunks(pixels, k + 1, |pixels, rows: &mut [Slot]| {
        let mut weights = vec![None; k];
        for (pixel, slots) in pixels.zip(rows.chunks_exact_mut(k + 1)) {
            layers.prefetch_after(pixel * k..(pixel + 1) * k);
            let given = of_pixel(pixel);
            let effect = |values: ArrayView1<'_, f32>| {
                (0..channels).fold(0.0, |sum, channel| sum + given[channel] * values[channel])
            };
            for (n, weight) in weights.iter_mut().enumerate() {
                let layer = layers.get(pixel * k + n);
                *weight = layer.map(|layer| layer.weight);
                slots[n].pull = layer.map_or(0.0, |layer| effect(layers.features.row(layer.point)));
            }
            let is_over = forward.blend() == Blend::Over;
            let behind = if is_over { effect(aview1(forward.background())) } else { 0.0 };
            let behind = behind - of_coverage.as_ref().map_or(0.0, |given| given[pixel]);
            slots[k].share = sweep(forward.blend(), &weights, behind, slots);
        }
    })?;
    let term = |pixel: usize, slot: usize, of: fn(Layer, f32) -> f32| {
        layers.get(slot).map_or(0.0, |layer| of(layer, swept[slot + pixel].pull))
    };
    let on_discs = |of: fn(Layer, f32) -> f32| if layers.has_discs { of } else { |_, _| 0.0 };
    let of_distance2 =
        on_discs(|layer, pull| -(pull * layer.opacity) / (layer.radius * layer.radius));
    let of_radius =
        on_discs(|layer, pull| (pull * layer.opacity) * (2.0 * layer.closeness) / layer.radius);
    let add_row = |pixel: usize, share: f32, sums: &mut [f64]| {
        sums.iter_mut()
            .zip(of_pixel(pixel))
            .for_each(|(sum, given)| *sum += f64::from(share * given));
    };

    let [mut features, mut distance2, mut radius, mut opacity, mut background] =
        [const { None }; 5];
    if wanted.distance2 {
        let slots = cpu.fill_rows(pixels, k, |pixel, row: &mut [f32]| {
            (0..k).for_each(|n| row[n] = term(pixel, pixel * k + n, of_distance2).canonical());
        })?;
        distance2 = Some(slots.into_buffer(forward.distance2().shape()));
    }
    if wanted.background {
        let add = |_, pixel: usize, sums: &mut [f64]| {
            add_row(pixel, swept[pixel * (k + 1) + k].share, sums)
        };
        background = Some(sum_lists::<f32>(cpu, [1, channels], |_| 0..pixels, add)?.into_vector());
    }
    if wanted.features || wanted.radius || wanted.opacity {
        let inversion = Inversion::new(cpu, forward.links(), &layers.indices, true)?;
        let readers = inversion.readers()?;
        let by_point = |of| {
            sum_lists::<f32>(
                cpu,
                [points, 1],
                |point| readers.of(point),
                |_, entry, sums| {
                    sums[0] += f64::from(term(readers.list(entry), readers.position(entry), of));
                },
            )
        };
        if wanted.features {
            let totals = sum_lists::<f32>(
                cpu,
                [points, channels],
                |point| readers.of(point),
                |_, entry, sums| {
                    let (pixel, later) = (readers.list(entry), readers.later(entry));
                    prefetch_one(swept, readers.position(later) + readers.list(later));
                    prefetch_one(gradient, readers.list(later) * channels);
                    add_row(pixel, swept[readers.position(entry) + pixel].share, sums);
                },
            )?;
            features = Some(totals.into_buffer(&[points, channels]));
        }
        if wanted.radius {
            let each = by_point(of_radius)?;
            radius = Some(match forward.radius() {
                RadiusView::Uniform(_) => total(cpu, points, |point| each[point])?.into_vector(),
                RadiusView::PerPoint(_) => each.into_vector(),
            });
        }
        if wanted.opacity {
            opacity = Some(by_point(|layer, pull| pull * (1.0 - layer.closeness))?.into_vector());
        }
    }
    Ok(job.result([features, distance2, radius, opacity, background]))
}

/// Each pull begins as its slot's effect on the loss. The result is the background's share.
fn sweep(blend: Blend, weights: &[Option<f32>], mut behind: f32, slots: &mut [Slot]) -> f32 {
    let (mut transmitted, mut total, mut mixed) = (1.0, 0.0, 0.0);
    let each = || weights.iter().map(|weight| weight.unwrap_or(0.0));
    for (slot, weight) in slots.iter_mut().zip(each()) {
        slot.share = transmitted;
        (transmitted, total, mixed) =
            (transmitted * (1.0 - weight), total + weight, mixed + weight * slot.pull);
    }
    let nearest = weights.iter().position(Option::is_some);
    let (divisor, mean) =
        if total > LEAST_TOTAL { (total, mixed / total) } else { (LEAST_TOTAL, 0.0) };
    // This divides by nothing, so an opaque point still learns what it hides.
    for (n, weight) in each().enumerate().rev() {
        let Slot { pull: effect, share: reaching } = slots[n];
        let fading = if matches!(blend, Blend::Alpha | Blend::Over) { effect } else { 0.0 };
        let pull = reaching * (fading - behind);
        behind = weight * fading + (1.0 - weight) * behind;
        slots[n] = match blend {
            Blend::Alpha | Blend::Over => Slot { pull, share: weight * reaching },
            Blend::Normalized => {
                Slot { pull: pull + (effect - mean) / divisor, share: weight / divisor }
            }
            Blend::Nearest => Slot { pull, share: f32::from(nearest == Some(n)) },
        };
    }
    if blend == Blend::Over { transmitted } else { f32::from(nearest.is_none()) }
}
