//! The size of an image.

use crate::{Error, Result};

/// The most pixels on one side of an image.
pub const MAX_IMAGE_SIDE: usize = 16_384;

/// The size of an image in pixels. Its shorter side spans -1 to 1; +x is left and +y is up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    /// Rows.
    pub height: usize,
    /// Columns.
    pub width: usize,
}

impl Image {
    /// A length of `pixels` pixels, in the units of a radius.
    pub fn radius_of_pixels(self, pixels: f32) -> f32 {
        pixels * 2.0 / self.height.min(self.width) as f32
    }

    pub(crate) fn check(self) -> Result<Self> {
        for (name, side) in [("image height", self.height), ("image width", self.width)] {
            if !(1..=MAX_IMAGE_SIDE).contains(&side) {
                let rule = format!("it must be from 1 to {MAX_IMAGE_SIDE}");
                return Err(Error::invalid(name, side, rule));
            }
        }
        Ok(self)
    }
}
