//! Volumes, cameras and what they see.

use ndarray::{Array2, Array3};

use crate::cases::rng::Rng;
use crate::reference::fusion::{Depth, Frame, Options};

pub const IDENTITY: [[f64; 4]; 3] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

/// The volume of [`wall`].
pub const WALL: Options = Options { origin: [0.05; 3], truncation: Some(0.2), ..spaced(0.1) };

pub const fn spaced(spacing: f64) -> Options {
    Options { spacing, truncation: None, origin: [0.0; 3], max_weight: None, color: false }
}

/// A camera at zero whose axis goes through the middle of `depth`.
pub fn facing(depth: Array2<f32>, focal: f64) -> Frame {
    let principal = [depth.ncols(), depth.nrows()].map(|pixels| (pixels as f64 - 1.0) / 2.0);
    let (depth, focal) = (Depth::F32(depth), [focal; 2]);
    Frame { depth, color: None, focal, principal, pose: IDENTITY, depth_scale: None, clip: None }
}

/// 8 × 8 pixels of `millimetres`.
pub fn wall(millimetres: u16) -> Frame {
    let depth = Depth::U16(Array2::from_elem((8, 8), millimetres));
    Frame { depth, depth_scale: Some(0.001), ..facing(Array2::zeros((8, 8)), 8.0) }
}

pub fn colored(rng: &mut Rng, frame: Frame) -> Frame {
    let (height, width) = frame.pixels().dim();
    Frame {
        color: Some(Array3::from_shape_simple_fn((height, width, 3), || rng.bits() as u8)),
        ..frame
    }
}

/// A slope at about `distance`, with noise, a box in front of it, and holes.
pub fn terrace(rng: &mut Rng, [height, width]: [usize; 2], distance: f64) -> Array2<f32> {
    let slope = [height, width].map(|pixels| rng.uniform(-0.25, 0.25) / pixels as f64);
    let (corner, noise) = ([rng.below(height), rng.below(width)], rng.pick(&[0.0, 0.01, 0.2]));
    Array2::from_shape_fn((height, width), |(row, column)| {
        let level = if row > corner[0] && column > corner[1] { 0.6 } else { 1.0 };
        let depth = level + slope[0] * row as f64 + slope[1] * column as f64;
        if rng.one_in(20) {
            0.0
        } else {
            (distance * depth * (1.0 + noise * rng.uniform(-1.0, 1.0))) as f32
        }
    })
}

/// A pose that is turned by up to `turn` (1 is a third of a circle), and has `target` ahead at `distance`.
pub fn looking_at(rng: &mut Rng, target: [f64; 3], distance: f64, turn: f64) -> [[f64; 4]; 3] {
    // The rotation of the quaternion (1, x, y, z), which takes no sine and so is the same everywhere.
    let [x, y, z] = [(); 3].map(|()| rng.uniform(-turn, turn));
    let rows = [
        [1.0 + x * x - y * y - z * z, 2.0 * (x * y - z), 2.0 * (x * z + y)],
        [2.0 * (x * y + z), 1.0 - x * x + y * y - z * z, 2.0 * (y * z - x)],
        [2.0 * (x * z - y), 2.0 * (y * z + x), 1.0 - x * x - y * y + z * z],
    ];
    aimed(rows.map(|row| row.map(|m| m / (1.0 + x * x + y * y + z * z))), target, distance)
}

/// The pose with these `rows` that has `target` ahead at `distance`.
pub fn aimed(rows: [[f64; 3]; 3], target: [f64; 3], distance: f64) -> [[f64; 4]; 3] {
    [0, 1, 2].map(|axis| {
        let [a, b, c] = rows[axis];
        [a, b, c, [0.0, 0.0, distance][axis] - (a * target[0] + b * target[1] + c * target[2])]
    })
}

/// A frame of `shape` that sees a terrace around `target`, from `distance` away.
pub fn view(rng: &mut Rng, shape: [usize; 2], target: [f64; 3], distance: f64, turn: f64) -> Frame {
    let focal = shape[0].max(shape[1]) as f64 * rng.uniform(0.8, 1.5);
    let frame = facing(terrace(rng, shape, distance), focal);
    Frame { pose: looking_at(rng, target, distance, turn), ..frame }
}

/// The same readings as whole numbers, of which 60,000 make `most`.
pub fn quantized(frame: Frame, most: f64) -> Frame {
    let Depth::F32(depth) = &frame.depth else { return frame };
    let depth = Depth::U16(depth.mapv(|d| (f64::from(d) / most * 60_000.0) as u16));
    Frame { depth, depth_scale: Some(most / 60_000.0), ..frame }
}
