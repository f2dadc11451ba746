//! The average, over the frames that see a sample, of its distance in front of the surface.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{Mat4, Vec3};
use pointmill_io::{Array, write_npz};
use rayon::prelude::*;

use super::frames::Frame;

/// How many samples behind a measured surface still count as seen.
const TRUNCATION: f32 = 4.0;
const MOST_SAMPLES: f32 = 2e9;

/// Writes `values`, `weights` and `affine`.
pub fn fuse(frames: &[Frame], spacing: f32, output: &Path) -> Result<()> {
    let band = TRUNCATION * spacing;
    let corners = frames.iter().flat_map(Frame::points).map(|point| [point - band, point + band]);
    let bounds = corners.reduce(|[min, max], [low, high]| [min.min(low), max.max(high)]);
    let [min, max] = bounds.context("no frame has a reading")?;
    let extent = ((max - min) / spacing).ceil() + 1.0;
    ensure!(
        spacing > 0.0 && extent.element_product() < MOST_SAMPLES,
        "the spacing {spacing} is too small"
    );
    let [nx, ny, nz] = extent.to_array().map(|samples| samples as usize);

    let to_cameras: Vec<Mat4> =
        frames.iter().map(|frame| frame.camera_to_world.inverse()).collect();
    let sample = |index: usize| {
        let position = min
            + spacing
                * Vec3::new(
                    (index % nx) as f32,
                    (index / nx % ny) as f32,
                    (index / nx / ny) as f32,
                );
        let distances = frames.iter().zip(&to_cameras).filter_map(|(frame, to_camera)| {
            distance_in_front(frame, to_camera.transform_point3(position))
        });
        let (mut sum, mut count, mut weight) = (0.0, 0.0, 0.0);
        for distance in distances.filter(|&distance| distance > -band) {
            sum += (distance / band).min(1.0);
            count += 1.0;
            // Space that was only seen through gets no weight, or every silhouette would grow a skirt.
            weight += f32::from(distance < band);
        }
        // The usual filling of unseen samples: only the weight tells it from empty space.
        (if count > 0.0 { sum / count } else { 1.0 }, weight)
    };
    let (values, weights): (Vec<f32>, Vec<f32>) =
        (0..nx * ny * nz).into_par_iter().map(sample).unzip();
    let affine =
        [[spacing, 0.0, 0.0, min.x], [0.0, spacing, 0.0, min.y], [0.0, 0.0, spacing, min.z]];
    let arrays = [
        ("values", Array::new([nz, ny, nx], values)?),
        ("weights", Array::new([nz, ny, nx], weights)?),
        ("affine", Array::new([3, 4], affine.concat())?),
    ];
    Ok(write_npz(output, &arrays)?)
}

/// For a point in the camera's frame. NaN if its pixel has no reading.
fn distance_in_front(frame: &Frame, point: Vec3) -> Option<f32> {
    let pixel = (frame.intrinsics * point / point.z).round();
    if point.z <= 0.0 || pixel.min_element() < 0.0 {
        return None;
    }
    Some(frame.depth.get((pixel.y as usize, pixel.x as usize))? - point.z)
}
