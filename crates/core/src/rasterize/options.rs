//! The options that binning and rasterizing share.

use std::sync::Arc;

use super::image::Image;

/// How to rasterize or bin.
#[derive(Clone, Debug)]
pub struct RasterizeOptions {
    pub(super) image: Image,
    pub(super) batch_splits: Option<Arc<[i64]>>,
    pub(super) k: usize,
    pub(super) near: f32,
    pub(super) far: f32,
}

impl RasterizeOptions {
    /// One cloud, the nearest point of each pixel, depths from 0 up.
    pub fn new(image: Image) -> Self {
        Self { image, batch_splits: None, k: 1, near: 0.0, far: f32::INFINITY }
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

    /// Leaves out the points whose depth is less than `near` or more than `far`.
    pub fn clip(mut self, near: f32, far: f32) -> Self {
        (self.near, self.far) = (near, far);
        self
    }
}
