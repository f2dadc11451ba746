//! Fused volumes, and the files that they are made from and kept in.

use std::path::Path;

use pointmill::{DepthFrame, Engine, ErrorKind, SavedBlocks, Tsdf, TsdfOptions};
use pointmill_io::{BlockVolume, Frame};

use crate::Result;

/// A folder's `frame` as [`Tsdf::integrate`] takes it.
pub fn depth_frame(frame: &Frame) -> DepthFrame<'_> {
    let [fx, fy, cx, cy] = frame.intrinsics;
    let plain = DepthFrame::new(&frame.depth, [fx, fy], [cx, cy], frame.pose);
    frame.color.iter().fold(plain.depth_scale(frame.depth_scale), DepthFrame::color)
}

/// Writes `volume` to an `.npz` file, whose bytes do not depend on the backend.
pub fn save_tsdf(path: impl AsRef<Path>, volume: &Tsdf) -> Result<()> {
    let blocks = volume.blocks()?;
    let saved = BlockVolume {
        spacing: volume.spacing(),
        truncation: volume.truncation(),
        origin: volume.origin(),
        max_weight: volume.max_weight(),
        coords: blocks.coords.to_ndarray()?,
        values: blocks.values.to_ndarray()?,
        weights: blocks.weights.to_ndarray()?,
        colors: match blocks.colors.as_ref().zip(blocks.color_weights.as_ref()) {
            Some((colors, weights)) => Some((colors.to_ndarray()?, weights.to_ndarray()?)),
            None => None,
        },
    };
    Ok(saved.write(path.as_ref())?)
}

/// The volume that [`save_tsdf`] wrote, on `engine`. It goes on to the same bytes as the original.
///
/// # Errors
/// A file that is damaged, that holds something else, or whose layout is a later release's.
pub fn load_tsdf(engine: &Engine, path: impl AsRef<Path>) -> Result<Tsdf> {
    let saved = BlockVolume::read(path.as_ref())?;
    let options = TsdfOptions::new(saved.spacing.into())
        .truncation(saved.truncation.into())
        .origin(saved.origin.map(f64::from))
        .color(saved.colors.is_some());
    let options =
        saved.max_weight.into_iter().map(f64::from).fold(options, TsdfOptions::max_weight);
    let mut blocks = SavedBlocks::new(&saved.coords, &saved.values, &saved.weights);
    if let Some((colors, weights)) = &saved.colors {
        blocks = blocks.colors(colors, weights);
    }
    engine.tsdf_from_blocks(&options, blocks).map_err(|error| match error.kind() {
        ErrorKind::InvalidArgument => BlockVolume::damaged(path.as_ref(), error).into(),
        _ => error.into(),
    })
}
