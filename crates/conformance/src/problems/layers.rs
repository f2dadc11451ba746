//! Compositing any layers with every blend, and the gradients of that.

use ndarray::{Array2, Array3, Array4};
use pointmill::{Blend, CompositeOptions, Engine, Wanted};

use super::builders::set;
use crate::case::Problem;
use crate::layout::Layout;
use crate::output::{Outcome, Output};
use crate::reference::gradients;
use crate::reference::rasterize::{Layers, Radius};

const BLENDS: [Blend; 4] = [Blend::Alpha, Blend::Normalized, Blend::Nearest, Blend::Over];

#[derive(Clone)]
pub(crate) struct Blending {
    pub layers: Layers,
    pub features: Array2<f32>,
    pub background: Vec<f64>,
    /// If it is given, the gradients are computed instead.
    pub upstream: Option<Upstream>,
    pub layout: Layout,
}

/// The gradients of a composite's results.
#[derive(Clone)]
pub(crate) struct Upstream {
    pub images: Array4<f32>,
    pub coverage: Option<Array3<f32>>,
    /// Features, distances, radii, opacities and background.
    pub wanted: [bool; 5],
}

fn name(blend: Blend, array: &str) -> String {
    format!("{blend:?} {array}").to_lowercase()
}

impl Problem for Blending {
    fn needs_f64(&self) -> bool {
        self.upstream.is_some()
    }

    fn reference(&self) -> Outcome {
        let Self { layers, features, background, .. } = self;
        let mut output = Output::default();
        for blend in BLENDS {
            let Some(Upstream { images, coverage, wanted }) = &self.upstream else {
                output.push(name(blend, "images"), &layers.composite(features, blend, background));
                output.push(name(blend, "coverage"), &layers.coverage());
                continue;
            };
            let all = gradients::composite(
                layers,
                features,
                (blend, background),
                images,
                coverage.as_ref(),
            );
            let arrays = [
                ("features", all.features.into_dyn()),
                ("distance2", all.distance2.into_dyn()),
                ("radius", all.radius.into_dyn()),
                ("opacity", all.opacity.into_dyn()),
                ("background", all.background.into_dyn()),
            ];
            for ((array, values), _) in arrays.iter().zip(wanted).filter(|(_, wanted)| **wanted) {
                output.push(name(blend, array), values);
            }
        }
        Ok(output)
    }

    fn run(&self, engine: &Engine) -> Outcome {
        let (Layers { indices, distance2, radius, footprint, opacity }, layout) =
            (&self.layers, self.layout);
        let (indices, distance2) =
            (layout.place(indices, engine)?, layout.place(distance2, engine)?);
        let (features, opacity) =
            (layout.place(&self.features, engine)?, layout.place_any(opacity, engine)?);
        let radii;
        let radius = match radius {
            &Radius::Uniform(radius) => radius.into(),
            Radius::PerPoint(each) => {
                radii = layout.place(each, engine)?;
                pointmill::Radius::per_point(radii.input())
            }
        };
        let layers = pointmill::Layers::new(indices.input(), distance2.input(), radius);
        let opacity = opacity.as_ref().map(|opacity| opacity.input());
        let layers = set(layers.footprint(*footprint), opacity, pointmill::Layers::opacity);
        let mut output = Output::default();
        for blend in BLENDS {
            let options = CompositeOptions::new(blend).background(self.background.clone());
            let Some(Upstream { images, coverage, wanted: [a, b, c, d, e] }) = &self.upstream
            else {
                let blended = engine.composite_layers(
                    layers.clone(),
                    features.input(),
                    &options.coverage(true),
                )?;
                output.fetch(name(blend, "images"), &blended.images)?;
                output.fetch(name(blend, "coverage"), &blended.coverage)?;
                continue;
            };
            let (images, coverage) =
                (layout.place(images, engine)?, layout.place_any(coverage, engine)?);
            let all = engine.composite_backward(
                layers.clone(),
                features.input(),
                &options,
                images.input(),
                coverage.as_ref().map(|coverage| coverage.input()),
                Wanted::default().features(*a).distance2(*b).radius(*c).opacity(*d).background(*e),
            )?;
            output.fetch(name(blend, "features"), &all.features)?;
            output.fetch(name(blend, "distance2"), &all.distance2)?;
            output.fetch(name(blend, "radius"), &all.radius)?;
            output.fetch(name(blend, "opacity"), &all.opacity)?;
            output.fetch(name(blend, "background"), &all.background)?;
        }
        Ok(output)
    }
}
