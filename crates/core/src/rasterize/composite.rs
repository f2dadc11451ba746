//! Blending the features of each pixel's points.

use super::{Coverage, Fragments, KeptRadius};
use crate::{DType, PerAxis, Result, View, check_count, exhaustive};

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
}

/// How to composite.
#[derive(Clone, Debug)]
pub struct CompositeOptions {
    blend: Blend,
    background: PerAxis,
}

impl CompositeOptions {
    /// Blends on a background of 0.
    pub fn new(blend: Blend) -> Self {
        Self { blend, background: 0.0.into() }
    }

    /// The value of pixels with no point: one number, or one for each channel. Rounded to f32.
    pub fn background(mut self, background: impl Into<PerAxis>) -> Self {
        self.background = background.into();
        self
    }
}

/// A checked request to composite.
#[derive(Debug)]
pub struct CompositeJob<'a> {
    coverage: &'a Coverage,
    features: View<'a>,
    blend: Blend,
    background: Vec<f32>,
}

impl<'a> CompositeJob<'a> {
    /// Checks that `features` (f32) has a row for each point that was rasterized.
    pub fn new(
        fragments: &'a Fragments,
        features: View<'a>,
        options: &CompositeOptions,
    ) -> Result<Self> {
        features.expect("features", &[DType::F32], &["N", "C"])?;
        let coverage = &fragments.coverage;
        if features.shape()[0] != coverage.points {
            let expected = format!("[{}, C], one row for each point", coverage.points);
            return Err(features.wrong_shape("features", expected));
        }
        let channels = check_count("channels", features.shape()[1] as u128)?;
        let background = options.background.expand("background", channels, "channel")?;
        let narrow =
            |value: f64| if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value as f32 };
        let background = background.into_iter().map(narrow).collect();
        Ok(Self { coverage, features, blend: options.blend, background })
    }
}

#[doc(hidden)]
impl<'a> CompositeJob<'a> {
    /// i32 `[B, H, W, K]`.
    pub fn indices(&self) -> View<'a> {
        self.coverage.indices.view()
    }

    /// f32 `[B, H, W, K]`.
    pub fn distance2(&self) -> View<'a> {
        self.coverage.distance2.view()
    }

    pub fn radius(&self) -> &'a KeptRadius {
        &self.coverage.radius
    }

    pub fn features(&self) -> &View<'a> {
        &self.features
    }

    pub fn blend(&self) -> exhaustive::Blend {
        match self.blend {
            Blend::Alpha => exhaustive::Blend::Alpha,
            Blend::Normalized => exhaustive::Blend::Normalized,
            Blend::Nearest => exhaustive::Blend::Nearest,
        }
    }

    /// One value for each channel.
    pub fn background(&self) -> &[f32] {
        &self.background
    }

    /// `[B, H, W, C]`.
    pub fn shape(&self) -> [usize; 4] {
        let pixels = self.coverage.indices.shape();
        [pixels[0], pixels[1], pixels[2], self.background.len()]
    }
}
