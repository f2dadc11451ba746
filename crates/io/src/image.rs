//! PNG pictures.

use std::path::Path;

use ndarray::ArrayView3;

use crate::error::fail;
use crate::{Error, Result, output};

/// Writes sRGB pixels of shape `[height, width, channels]`, with 1 (grey), 3 or 4 channels.
pub fn write_png(path: impl AsRef<Path>, pixels: ArrayView3<u8>) -> Result<()> {
    output::replace(path.as_ref(), |sink| {
        let (height, width, channels) = pixels.dim();
        let side =
            |len| u32::try_from(len).map_err(|_| Error::new("the picture is too large for PNG"));
        let mut encoder = png::Encoder::new(sink, side(width)?, side(height)?);
        encoder.set_color(match channels {
            1 => png::ColorType::Grayscale,
            3 => png::ColorType::Rgb,
            4 => png::ColorType::Rgba,
            _ => fail!("a picture has 1, 3 or 4 channels, not {channels}"),
        });
        let bytes: Vec<u8> = pixels.iter().copied().collect();
        let mut writer = encoder.write_header().map_err(Error::new)?;
        writer.write_image_data(&bytes).map_err(Error::new)?;
        writer.finish().map_err(Error::new)
    })
}
