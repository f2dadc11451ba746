//! Between the linear light in which pictures are made and the sRGB in which they are stored.

use ndarray::Array3;
use pointmill::Image;
use rayon::prelude::*;

/// Pictures are drawn this many times as wide and as high, then averaged, for smooth edges.
pub const SUPERSAMPLING: usize = 2;

pub fn to_linear(srgb: f32) -> f32 {
    if srgb <= 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) }
}

pub fn bytes_to_linear(srgb: [u8; 3]) -> [f32; 3] {
    srgb.map(|byte| to_linear(f32::from(byte) / 255.0))
}

fn to_byte(linear: f32) -> u8 {
    let srgb =
        if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (srgb * 255.0).round() as u8
}

/// Averages `factor` x `factor` samples, given by row and column, into each pixel of `image`.
pub fn finish(
    image: Image,
    factor: usize,
    sample: impl Fn(usize, usize) -> [f32; 3] + Sync,
) -> Array3<u8> {
    let pixel = |index: usize| {
        let (row, column) = (index / image.width * factor, index % image.width * factor);
        let samples = (0..factor * factor).map(|i| sample(row + i / factor, column + i % factor));
        let sum = samples.fold([0.0; 3], |sum, color| [0, 1, 2].map(|i| sum[i] + color[i]));
        sum.map(|channel| to_byte(channel / (factor * factor) as f32))
    };
    let pixels: Vec<_> = (0..image.height * image.width).into_par_iter().map(pixel).collect();
    Array3::from_shape_vec((image.height, image.width, 3), pixels.into_flattened())
        .expect("three bytes for each pixel")
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_byte_survives_linear_light() {
        for byte in 0..=255 {
            assert_eq!(super::to_byte(super::bytes_to_linear([byte; 3])[0]), byte);
        }
    }
}
