//! Small scenes whose answers are worked out by hand, and what has gone wrong in other libraries.

use ndarray::{Array2, Array3};

use super::scenes::{WALL, facing, wall};
use crate::case::Call;
use crate::output::Output;
use crate::problems::Fusing;
use crate::reference::fusion::{Frame, Options};

/// The first of the `channels` of `array` at sample (0, 0, k), or 0 if that has no block.
fn on_axis(output: &Output, array: &str, channels: usize, k: usize) -> f64 {
    let coords = output.values("coords");
    let block = coords.chunks(3).position(|block| block == [0.0, 0.0, (k / 8) as f64]);
    block.map_or(0.0, |block| output.values(array)[(512 * block + 64 * (k % 8)) * channels])
}

/// Requires that the samples of `array` along z, from the one at 0.75, are `expected` within rounding.
fn along_z<const N: usize>(call: Call, array: &'static str, expected: [f64; N]) -> Call {
    let channels = if array == "colors" { 3 } else { 1 };
    call.claim(format_args!("{array} along z are {expected:?}"), move |output| {
        (0..N).all(|n| (on_axis(output, array, channels, 7 + n) - expected[n]).abs() < 1e-5)
    })
}

pub(super) fn calls() -> Vec<Call> {
    let meshed = |frame: Frame| Fusing { mesh_above: Some(0.0), ..Fusing::new(WALL, [frame]) };
    let mut one_frame = Call::new("one frame of a wall", meshed(wall(1000)));
    one_frame = along_z(one_frame, "values", [0.0, 0.75, 0.25, -0.25, -0.75, 0.0]);
    one_frame = along_z(one_frame, "weights", [0.0, 1.0, 1.0, 1.0, 1.0, 0.0]);
    let wrong_unit = Frame { depth_scale: Some(0.001), ..facing(Array2::ones((8, 8)), 8.0) };
    vec![
        one_frame.claim("there are vertices, and all are on the wall", |output| {
            let vertices = output.values("vertices");
            !vertices.is_empty() && vertices.chunks(3).all(|vertex| (vertex[2] - 1.0).abs() < 1e-6)
        }),
        Call::new("metres taken for millimetres", meshed(wrong_unit)).answer("faces", []),
    ]
}

/// The wall moves far back, so that no band meets the blocks where it was.
pub(super) fn fading() -> Vec<Call> {
    let painted = |millimetres: u16, grey: u8| Frame {
        color: Some(Array3::from_elem((8, 8, 3), grey)),
        focal: [16.0; 2],
        ..wall(millimetres)
    };
    let frames = [painted(1000, 10), wall(1000), painted(1000, 40), painted(2800, 255)];
    let options = Options { color: true, max_weight: Some(3.0), ..WALL };
    let mut call = Call::new("a wall that moves away", Fusing::new(options, frames));
    call = along_z(call, "values", [0.0, 0.8125, 0.4375, 0.0625, -0.3125, 0.0]);
    call = along_z(call, "weights", [0.0, 3.0, 3.0, 3.0, 3.0, 0.0]);
    call = along_z(call, "colors", [0.0, 25.0, 25.0, 25.0, 25.0, 0.0]);
    vec![along_z(call, "color_weights", [0.0, 2.0, 2.0, 2.0, 2.0, 0.0])]
}
