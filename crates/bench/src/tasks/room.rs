//! Ten depth frames of a room, real or generated.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use pointmill::ndarray::Array2;
use pointmill_io::{DepthFolder, Frame, FrameOptions};

use super::data::DataFile;

/// The frames of a room.
pub const FRAMES: usize = 10;
/// The height and the width of each.
pub const SHAPE: [usize; 2] = [480, 640];
/// Both focal lengths. The principal point is at half the width and height.
pub const FOCAL: f64 = 585.0;

#[derive(Clone)]
pub struct View {
    pub millimetres: Array2<u16>,
    pub world_to_camera: [[f64; 4]; 3],
}

/// Every hundredth frame of a kitchen, from a Kinect.
pub static KITCHEN: DataFile<Vec<View>> = DataFile::new("rgbd/camera-intrinsics.txt", read);

fn read(intrinsics: &Path) -> Result<Vec<View>> {
    let folder = intrinsics.parent().context("it is in no folder")?;
    let folder = DepthFolder::open(folder, &FrameOptions::default().color(false))?;
    let frames: Vec<_> = folder.frames().collect::<Result<_, _>>()?;
    let intrinsics = [FOCAL, FOCAL, SHAPE[1] as f64 / 2.0, SHAPE[0] as f64 / 2.0];
    let is_usual = |frame: &Frame| frame.depth.shape() == SHAPE && frame.intrinsics == intrinsics;
    ensure!(
        frames.len() == FRAMES && frames.iter().all(is_usual),
        "its frames are not the kitchen's"
    );
    let view = |frame: Frame| View { millimetres: frame.depth, world_to_camera: frame.pose };
    Ok(frames.into_iter().map(view).collect())
}

/// The stand-in: a camera that turns in the middle of an empty room of 4.6 × 2.6 × 4 metres.
pub fn empty_room() -> Vec<View> {
    let view = |frame: usize| {
        let (sin, cos) = (0.25 * frame as f64).sin_cos();
        let depth = |(row, column): (usize, usize)| {
            let [b, a] =
                [(row, 0), (column, 1)].map(|(at, n)| (at as f64 - SHAPE[n] as f64 / 2.0) / FOCAL);
            let walls = [2300.0 / (cos * a + sin), 1300.0 / b, 2000.0 / (cos - sin * a)];
            walls.map(f64::abs).into_iter().fold(f64::MAX, f64::min) as u16
        };
        View {
            millimetres: Array2::from_shape_fn(SHAPE, depth),
            world_to_camera: [[cos, 0.0, -sin, 0.0], [0.0, 1.0, 0.0, 0.0], [sin, 0.0, cos, 0.0]],
        }
    };
    (0..FRAMES).map(view).collect()
}
