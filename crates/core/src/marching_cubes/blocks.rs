//! Sparse volumes, and their checks.

use ndarray::{Ix2, Ix4, Ix5};

use super::volume::{MAX_VOLUME_SAMPLES, Volume, check_attributes};
use crate::exhaustive::SampleType;
use crate::{DType, Error, ErrorKind, Input, Result, View, VolumeElement};

/// The greatest magnitude of a block's x, y or z, 2²⁰.
pub const MAX_BLOCK_COORD: i32 = 1 << 20;

/// A sparse volume: blocks of 8 × 8 × 8 samples, outside which nothing is observed.
#[derive(Clone, Debug)]
pub struct Blocks<'a> {
    pub(super) volume: Volume<'a>,
    pub(super) coords: View<'a>,
}

impl<'a> Blocks<'a> {
    /// `samples` are `[n, 8, 8, 8]`, and each block is indexed z, y, x. `coords` are `[n, 3]`, as
    /// x, y, z and in any order. The block at `c` holds the samples from `8 * c` on.
    pub fn new(
        samples: impl Into<Input<'a, f32, Ix4>>,
        coords: impl Into<Input<'a, i32, Ix2>>,
    ) -> Self {
        Self::from_samples(samples, coords)
    }

    /// As [`new`](Self::new), for the types of [`Volume::from_samples`].
    pub fn from_samples<T: VolumeElement>(
        samples: impl Into<Input<'a, T, Ix4>>,
        coords: impl Into<Input<'a, i32, Ix2>>,
    ) -> Self {
        Self { volume: Volume::of(samples.into().into_view()), coords: coords.into().into_view() }
    }

    /// `[n, 8, 8, 8]`: a finite sample is then observed where its weight is above `min_weight`.
    pub fn weights(mut self, weights: impl Into<Input<'a, f32, Ix4>>) -> Self {
        self.volume.weights = Some(weights.into().into_view());
        self
    }

    /// `[n, 8, 8, 8, C]` values, such as colours, to interpolate at the vertices.
    pub fn attributes(mut self, attributes: impl Into<Input<'a, f32, Ix5>>) -> Self {
        self.volume.attributes = Some(attributes.into().into_view());
        self
    }

    pub(super) fn check(&self) -> Result<SampleType> {
        const AXES: [&str; 4] = ["n", "8", "8", "8"];
        let sample_type = self.volume.sample_type()?;
        let Self { volume: Volume { samples, weights, attributes, .. }, coords } = self;
        if !matches!(samples.shape(), [_, 8, 8, 8]) {
            return Err(samples.wrong_shape("blocks", "[n, 8, 8, 8]"));
        }
        let count = samples.shape()[0];
        coords.expect("block_coords", &[DType::I32, DType::I64], &["n", "3"])?;
        if coords.shape() != [count, 3] {
            let expected = format!("[{count}, 3], with a row for each block");
            return Err(coords.wrong_shape("block_coords", expected));
        }
        if let Some(weights) = weights {
            weights.expect("weights", &[DType::F32], &AXES)?;
            if weights.shape() != samples.shape() {
                let expected = format!("that of the blocks, {:?}", samples.shape());
                return Err(weights.wrong_shape("weights", expected));
            }
        }
        if let Some(attributes) = attributes {
            check_attributes(attributes, &AXES, samples.shape())?;
        }
        let most = MAX_VOLUME_SAMPLES / 512;
        if count as u64 > most {
            let message = format!("{count} blocks are more than the {most} that one call allows");
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(sample_type)
    }
}
