//! The gradients of a composite.

use ndarray::{Array1, Array2, Array3, Array4, s};
use pointmill::{Blend, Footprint};

use super::terms::Terms;
use crate::reference::Float;
use crate::reference::rasterize::{Layers, Radius};

/// As [`pointmill::CompositeGradients`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct CompositeGradients {
    pub features: Array2<f32>,
    pub distance2: Array4<f32>,
    pub radius: Array1<f32>,
    pub opacity: Array1<f32>,
    pub background: Array1<f32>,
}

/// All of them, from the gradients of the `images` and of any `coverage`.
pub fn composite(
    layers: &Layers,
    features: &Array2<f32>,
    (blend, background): (Blend, &[f64]),
    images: &Array4<f32>,
    coverage: Option<&Array3<f32>>,
) -> CompositeGradients {
    let ((clouds, height, width, k), (points, channels)) = (layers.indices.dim(), features.dim());
    let (mut of_features, mut of_background) =
        (Terms::new(points, channels), Terms::new(1, channels));
    let (mut of_radius, mut of_opacity) = (Terms::new(points, 1), Terms::new(points, 1));
    let mut distance2 = Array4::zeros(layers.indices.dim());
    for pixel @ (b, r, c) in ndarray::indices((clouds, height, width)) {
        let (given, slots) = (images.slice(s![b, r, c, ..]), layers.of_pixel(pixel));
        let dot = |value: &dyn Fn(usize) -> f32| {
            (0..channels).fold(0.0, |sum, n| sum + given[n] * value(n))
        };
        let effect = |point: usize| dot(&|n| features[[point, n]]);
        let weights: Vec<f32> = slots.iter().map(|slot| slot.map_or(0.0, |l| l.weight)).collect();
        let effects: Vec<f32> =
            slots.iter().map(|slot| slot.map_or(0.0, |l| effect(l.point))).collect();
        let reaching = |slot: usize| weights[..slot].iter().fold(1.0, |light, w| light * (1.0 - w));
        let total = weights.iter().fold(0.0, |sum, w| sum + w);
        let mixed = weights.iter().zip(&effects).fold(0.0, |sum, (w, e)| sum + w * e);
        let (divisor, mean) = if total > 1e-4 { (total, mixed / total) } else { (1e-4, 0.0) };
        let nearest = slots.iter().position(Option::is_some);

        let (shown, mut behind) = match blend {
            Blend::Over => (reaching(k), dot(&|n| background[n % background.len()] as f32)),
            _ => (f32::from(nearest.is_none()), 0.0),
        };
        of_background.give(0, |n| shown * given[n]);
        behind -= coverage.map_or(0.0, |given| given[pixel]);
        let fades = matches!(blend, Blend::Alpha | Blend::Over);
        let mut pulls = vec![0.0; k];
        for slot in (0..k).rev() {
            let fading = if fades { effects[slot] } else { 0.0 };
            pulls[slot] = reaching(slot) * (fading - behind);
            behind = weights[slot] * fading + (1.0 - weights[slot]) * behind;
            if blend == Blend::Normalized {
                pulls[slot] += (effects[slot] - mean) / divisor;
            }
        }
        for (slot, (layer, pull)) in slots.iter().zip(pulls).enumerate() {
            let Some(layer) = layer else { continue };
            let share = match blend {
                Blend::Normalized => layer.weight / divisor,
                Blend::Nearest => f32::from(nearest == Some(slot)),
                _ => layer.weight * reaching(slot),
            };
            of_features.give(layer.point, |n| share * given[n]);
            of_opacity.give(layer.point, |_| pull * (1.0 - layer.closeness));
            if layers.footprint == Footprint::Disc {
                let (pull, radius) = (pull * layer.opacity, layer.radius);
                distance2[[b, r, c, slot]] = (-pull / (radius * radius)).canonical();
                of_radius.give(layer.point, |_| (pull * (2.0 * layer.closeness)) / radius);
            }
        }
    }
    if let Radius::Uniform(_) = layers.radius {
        let each = std::mem::replace(&mut of_radius, Terms::new(1, 1)).sums();
        each.iter().for_each(|&term| of_radius.give(0, |_| term));
    }
    let flat = |terms: Terms<f32>| terms.sums().into_iter().collect();
    CompositeGradients {
        features: of_features.sums(),
        distance2,
        radius: flat(of_radius),
        opacity: flat(of_opacity),
        background: flat(of_background),
    }
}
