//! Blending the features of each pixel's points.

use ndarray::{Array1, Array2, Array3, Array4};
use pointmill::{Blend, Footprint};

use super::scene::{Fragments, Radius, Scene};
use crate::reference::Float;

/// The fields of [`pointmill::Layers`]. Each index is -1 or a point.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Layers {
    pub indices: Array4<i32>,
    pub distance2: Array4<f32>,
    pub radius: Radius,
    pub footprint: Footprint,
    pub opacity: Option<Array1<f32>>,
}

/// One point in one pixel.
#[derive(Clone, Copy)]
pub(crate) struct Layer {
    pub point: usize,
    pub radius: f32,
    pub opacity: f32,
    pub closeness: f32,
    pub weight: f32,
}

impl Scene {
    /// The layers of this scene's `fragments`.
    pub fn layers(&self, fragments: &Fragments) -> Layers {
        Layers {
            indices: fragments.indices.clone(),
            distance2: fragments.distance2.clone(),
            radius: self.radius.clone(),
            footprint: self.footprint,
            opacity: None,
        }
    }
}

impl Layers {
    /// What is in each slot of a pixel.
    pub(crate) fn of_pixel(&self, (b, r, c): (usize, usize, usize)) -> Vec<Option<Layer>> {
        let layer = |slot: usize| {
            let point = usize::try_from(self.indices[[b, r, c, slot]]).ok()?;
            let radius = self.radius.of(point);
            let opacity = self.opacity.as_ref().map_or(1.0, |opacity| opacity[point]);
            let closeness = match self.footprint {
                Footprint::Disc => self.distance2[[b, r, c, slot]] / (radius * radius),
                _ => 0.0,
            };
            Some(Layer { point, radius, opacity, closeness, weight: (1.0 - closeness) * opacity })
        };
        (0..self.indices.dim().3).map(layer).collect()
    }

    /// `[B, H, W, C]`. `background` has one value, or C.
    pub fn composite(
        &self,
        features: &Array2<f32>,
        blend: Blend,
        background: &[f64],
    ) -> Array4<f32> {
        let (clouds, height, width, _) = self.indices.dim();
        Array4::from_shape_fn((clouds, height, width, features.ncols()), |(b, r, c, channel)| {
            let used = self.of_pixel((b, r, c)).into_iter().flatten();
            let layers: Vec<_> =
                used.map(|layer| (features[[layer.point, channel]], layer.weight)).collect();
            blended(&layers, blend, (background[channel % background.len()] as f32).canonical())
        })
    }

    /// `[B, H, W]`.
    pub fn coverage(&self) -> Array3<f32> {
        let (clouds, height, width, _) = self.indices.dim();
        Array3::from_shape_fn((clouds, height, width), |pixel| {
            let used = self.of_pixel(pixel).into_iter().flatten();
            (1.0 - used.fold(1.0f32, |light, layer| light * (1.0 - layer.weight))).canonical()
        })
    }
}

/// `layers` holds a feature and a weight for each point, nearest first.
fn blended(layers: &[(f32, f32)], blend: Blend, background: f32) -> f32 {
    let mut sum = 0.0;
    match blend {
        _ if layers.is_empty() && blend != Blend::Over => background,
        Blend::Nearest => layers[0].0,
        Blend::Alpha | Blend::Over => {
            let mut transmitted = 1.0;
            for (feature, weight) in layers {
                sum += (feature * weight) * transmitted;
                transmitted *= 1.0 - weight;
            }
            if blend == Blend::Over { sum + transmitted * background } else { sum }.canonical()
        }
        Blend::Normalized => {
            let mut weights = 0.0;
            for (feature, weight) in layers {
                sum += feature * weight;
                weights += weight;
            }
            (sum / f32::max(weights, 1e-4)).canonical()
        }
        other => panic!("the reference does not know {other:?}"),
    }
}
