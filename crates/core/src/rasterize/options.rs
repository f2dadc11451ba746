//! The options that binning and rasterizing share.

use std::sync::Arc;

use super::image::Image;
use crate::{Error, Result, exhaustive};

/// The most points that a pixel can keep.
pub const MAX_K: usize = 256;

pub(crate) fn check_k(k: usize) -> Result<usize> {
    if !(1..=MAX_K).contains(&k) {
        return Err(Error::invalid("k", k, format_args!("it must be from 1 to {MAX_K}")));
    }
    Ok(k)
}

/// Which pixels a point covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Footprint {
    /// Those whose centres lie within its radius, with less weight toward the rim.
    #[default]
    Disc,
    /// The one that it falls in, with weight 1, whatever the radius.
    Pixel,
}

impl Footprint {
    pub(super) fn exhaustive(self) -> exhaustive::Footprint {
        match self {
            Self::Disc => exhaustive::Footprint::Disc,
            Self::Pixel => exhaustive::Footprint::Pixel,
        }
    }
}

/// How to rasterize or bin.
#[derive(Clone, Debug)]
pub struct RasterizeOptions {
    pub(super) image: Image,
    pub(super) batch_splits: Option<Arc<[i64]>>,
    pub(super) k: usize,
    pub(super) near: f32,
    pub(super) far: f32,
    pub(super) footprint: Footprint,
}

impl RasterizeOptions {
    /// One cloud, the nearest point of each pixel, depths from 0 up.
    pub fn new(image: Image) -> Self {
        let footprint = Footprint::Disc;
        Self { image, batch_splits: None, k: 1, near: 0.0, far: f32::INFINITY, footprint }
    }

    /// Where each cloud of a packed batch begins: from 0 up to the number of points.
    pub fn batch_splits(mut self, splits: impl Into<Vec<i64>>) -> Self {
        self.batch_splits = Some(splits.into().into());
        self
    }

    /// How many points each pixel keeps, 1 to 256. Binning ignores it.
    pub fn k(mut self, k: usize) -> Self {
        self.k = k;
        self
    }

    /// Which pixels a point covers. Binning ignores it.
    pub fn footprint(mut self, footprint: Footprint) -> Self {
        self.footprint = footprint;
        self
    }

    /// Leaves out the points whose depth is less than `near` or more than `far`.
    pub fn clip(mut self, near: f32, far: f32) -> Self {
        (self.near, self.far) = (near, far);
        self
    }
}
