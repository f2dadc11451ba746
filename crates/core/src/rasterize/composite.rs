//! Blending the features of each pixel's points.

use ndarray::{Ix3, Ix4};

use super::fragments::{Fragments, Layers};
use super::scene::{RadiusView, expect_per_point};
use crate::links::Links;
use crate::lists::Lists;
use crate::{Buffer, DType, DeviceArray, PerAxis, Result, View, check_count, exhaustive};

/// How a pixel's points are blended, nearest first, with weights `w = 1 - distance2 / (r * r)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Blend {
    /// From `sum = 0` and `T = 1`: `sum = sum + (f * w) * T`, then `T = T * (1 - w)`.
    #[default]
    Alpha,
    /// The sum of `f * w`, divided by the greater of 1e-4 and the sum of `w`. Sums start from 0.
    Normalized,
    /// The nearest point's features, bit for bit.
    Nearest,
    /// [`Alpha`](Self::Alpha), then `sum + T * background`, so that edges fade into the background.
    Over,
}

/// How to composite.
#[derive(Clone, Debug)]
pub struct CompositeOptions {
    blend: Blend,
    background: PerAxis,
    coverage: bool,
}

impl CompositeOptions {
    /// Blends on a background of 0.
    pub fn new(blend: Blend) -> Self {
        Self { blend, background: 0.0.into(), coverage: false }
    }

    /// What lies behind the points: one number, or one for each channel. Rounded to f32.
    pub fn background(mut self, background: impl Into<PerAxis>) -> Self {
        self.background = background.into();
        self
    }

    /// Also gives each pixel's coverage, whatever the blend.
    pub fn coverage(mut self, wanted: bool) -> Self {
        self.coverage = wanted;
        self
    }
}

/// Blended images.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Composited {
    /// `[B, H, W, C]`.
    pub images: DeviceArray<f32, Ix4>,
    /// `[B, H, W]`, on request: `1 - T` of [`Blend::Alpha`].
    pub coverage: Option<DeviceArray<f32, Ix3>>,
}

/// A checked request to composite.
#[derive(Debug)]
pub struct CompositeJob<'a> {
    layers: Layers<'a>,
    links: Links<'a>,
    features: View<'a>,
    blend: Blend,
    background: Vec<f32>,
    wants_coverage: bool,
}

impl<'a> CompositeJob<'a> {
    /// Checks that `features` (f32) has a row for each point that was rasterized.
    pub fn new(
        fragments: &'a Fragments,
        features: View<'a>,
        options: &CompositeOptions,
    ) -> Result<Self> {
        Self::of_layers(fragments.into(), features, options)
    }

    /// The same for any `layers`.
    pub fn of_layers(
        layers: Layers<'a>,
        features: View<'a>,
        options: &CompositeOptions,
    ) -> Result<Self> {
        features.expect("features", &[DType::F32], &["N", "C"])?;
        let points = layers.drawn_points.unwrap_or(features.shape()[0]);
        if features.shape()[0] != points {
            let expected = format!("[{points}, C], one row for each point");
            return Err(features.wrong_shape("features", expected));
        }
        let lists = Lists::of_pixels(layers.indices.clone())?;
        let links = Links::new(lists, points, "the rows of features")?;
        let links = links.trusted(layers.drawn_points.is_some());
        if !links.is_trusted() {
            super::options::check_k(layers.indices.shape()[3])?;
            check_count("slots", layers.indices.len() as u128)?;
        }
        layers.distance2.expect_like(
            "distance2",
            &[DType::F32],
            layers.indices.shape(),
            "indices",
        )?;
        layers.radius.check(points)?;
        layers.opacity.iter().try_for_each(|given| expect_per_point("opacity", given, points))?;
        let channels = check_count("channels", features.shape()[1] as u128)?;
        let background = options.background.expand("background", channels, "channel")?;
        let narrow =
            |value: f64| if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value as f32 };
        let background = background.into_iter().map(narrow).collect();
        let CompositeOptions { blend, coverage: wants_coverage, .. } = *options;
        Ok(Self { layers, links, features, blend, background, wants_coverage })
    }
}

#[doc(hidden)]
impl<'a> CompositeJob<'a> {
    /// The indices, i32 `[B, H, W, K]`. If they are trusted, each -1 ends its pixel.
    pub fn links(&self) -> &Links<'a> {
        &self.links
    }

    pub fn k(&self) -> usize {
        self.layers.indices.shape()[3]
    }

    /// f32 `[B, H, W, K]`.
    pub fn distance2(&self) -> &View<'a> {
        &self.layers.distance2
    }

    pub fn radius(&self) -> &RadiusView<'a> {
        &self.layers.radius
    }

    pub fn footprint(&self) -> exhaustive::Footprint {
        self.layers.footprint.exhaustive()
    }

    /// f32 `[N]`.
    pub fn opacity(&self) -> Option<&View<'a>> {
        self.layers.opacity.as_ref()
    }

    pub fn features(&self) -> &View<'a> {
        &self.features
    }

    pub fn blend(&self) -> exhaustive::Blend {
        match self.blend {
            Blend::Alpha => exhaustive::Blend::Alpha,
            Blend::Normalized => exhaustive::Blend::Normalized,
            Blend::Nearest => exhaustive::Blend::Nearest,
            Blend::Over => exhaustive::Blend::Over,
        }
    }

    /// One value for each channel.
    pub fn background(&self) -> &[f32] {
        &self.background
    }

    /// `[B, H, W, C]`.
    pub fn shape(&self) -> [usize; 4] {
        let pixels = self.layers.indices.shape();
        [pixels[0], pixels[1], pixels[2], self.background.len()]
    }

    pub fn wants_coverage(&self) -> bool {
        self.wants_coverage
    }

    pub fn result(&self, images: Buffer, coverage: Option<Buffer>) -> Composited {
        Composited { images: DeviceArray::new(images), coverage: coverage.map(DeviceArray::new) }
    }
}
