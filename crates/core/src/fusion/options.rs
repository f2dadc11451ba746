//! What a caller chooses of a volume.

use super::lattice::Lattice;
use crate::{Error, Result};

/// The default truncation, in spacings.
const USUAL_TRUNCATION: f32 = 5.0;

/// How to lay out a TSDF. Every number is rounded to f32.
#[derive(Clone, Debug)]
pub struct TsdfOptions {
    spacing: f64,
    truncation: Option<f64>,
    origin: [f64; 3],
    max_weight: f64,
    color: bool,
}

impl TsdfOptions {
    /// Samples that are `spacing` apart, in world units.
    pub fn new(spacing: f64) -> Self {
        Self {
            spacing,
            truncation: None,
            origin: [0.0; 3],
            max_weight: f64::INFINITY,
            color: false,
        }
    }

    /// How far in front of a reading and behind it samples are observed. The default is 5 spacings.
    pub fn truncation(mut self, truncation: f64) -> Self {
        self.truncation = Some(truncation);
        self
    }

    /// The position of sample (0, 0, 0).
    pub fn origin(mut self, origin: [f64; 3]) -> Self {
        self.origin = origin;
        self
    }

    /// Caps the weights, so that the volume keeps following a scene that changes.
    pub fn max_weight(mut self, max_weight: f64) -> Self {
        self.max_weight = max_weight;
        self
    }

    /// Also keeps a colour for each sample, which takes three times the memory.
    pub fn color(mut self, wanted: bool) -> Self {
        self.color = wanted;
        self
    }

    pub(super) fn check(&self) -> Result<Lattice> {
        let spacing = positive("spacing", self.spacing)?;
        let truncation = self.truncation.unwrap_or((USUAL_TRUNCATION * spacing).into());
        let truncation = positive("truncation", truncation)?;
        let (origin, max_weight) = (self.origin.map(|at| at as f32), self.max_weight as f32);
        if !origin.iter().all(|at| at.is_finite()) {
            let rule = "it must be finite as an f32";
            return Err(Error::invalid("origin", format_args!("{:?}", self.origin), rule));
        }
        if max_weight.is_nan() || max_weight <= 0.0 {
            let rule = "it must be positive as an f32";
            return Err(Error::invalid("max_weight", format_args!("{:?}", self.max_weight), rule));
        }
        Ok(Lattice { spacing, truncation, origin, max_weight, color: self.color })
    }
}

pub(super) fn positive(name: &str, value: f64) -> Result<f32> {
    let rule = "it must be positive and finite as an f32";
    let rounded = Some(value as f32).filter(|rounded| *rounded > 0.0 && rounded.is_finite());
    rounded.ok_or_else(|| Error::invalid(name, format_args!("{value:?}"), rule))
}
