//! Blending the features of each pixel's points.

use ndarray::{Array2, Array4};
use pointmill::Blend;

use super::scene::{Fragments, Scene};
use crate::reference::Float;

impl Scene {
    /// `[B, H, W, C]` from this scene's `fragments`. `background` has one value, or C.
    pub fn composite(
        &self,
        fragments: &Fragments,
        features: &Array2<f32>,
        blend: Blend,
        background: &[f64],
    ) -> Array4<f32> {
        let (clouds, height, width, k) = fragments.indices.dim();
        Array4::from_shape_fn((clouds, height, width, features.ncols()), |(b, r, c, channel)| {
            let layer = |slot: usize| {
                let point = usize::try_from(fragments.indices[[b, r, c, slot]]).ok()?;
                let radius = self.radius_of(point);
                let weight = 1.0 - fragments.distance2[[b, r, c, slot]] / (radius * radius);
                Some((features[[point, channel]], weight))
            };
            let layers: Vec<_> = (0..k).map_while(layer).collect();
            if layers.is_empty() {
                (background[channel % background.len()] as f32).canonical()
            } else {
                blended(&layers, blend)
            }
        })
    }
}

/// `layers` holds a feature and a weight for each point, nearest first.
fn blended(layers: &[(f32, f32)], blend: Blend) -> f32 {
    let mut sum = 0.0;
    match blend {
        Blend::Nearest => layers[0].0,
        Blend::Alpha => {
            let mut transmitted = 1.0;
            for (feature, weight) in layers {
                sum += (feature * weight) * transmitted;
                transmitted *= 1.0 - weight;
            }
            sum.canonical()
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
