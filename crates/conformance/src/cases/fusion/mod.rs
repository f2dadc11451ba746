//! The cases of fusion.

mod errors;
mod reported;
mod scenes;

use ndarray::{Array2, array};

use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::{Fusing, Step};
use crate::reference::fusion::{Depth, Frame, Options};
use scenes::{WALL, aimed, colored, facing, looking_at, quantized, spaced, terrace, view, wall};

pub(super) fn add(suite: &mut Suite) {
    suite.small("reported-faults", |_| reported::calls());
    suite.small("fading", |_| reported::fading());
    suite.small("errors", |_| errors::parameters());
    suite.small("bad-blocks", |_| errors::blocks());
    suite.small("refused-frames", |_| errors::frames());
    suite.large("last-samples", |_| errors::last_samples());
    suite.small("ordinary", ordinary);
    suite.small("empty", |_| empty());
    suite.small("readings", |_| readings());
    suite.small("wide-pixels", |rng| wide_pixels(rng, 30.0));
    suite.large("wider-pixels", |rng| wide_pixels(rng, 130.0));
    suite.large("ties", |_| ties());
    suite.large("truncations", truncations);
    suite.large("odd-cameras", odd_cameras);
    suite.large("far-from-zero", far_from_zero);
    suite.large("layouts", |rng| {
        let mut scene = scene(rng, [5, 7], 12.0, 2);
        scene.steps.push(Step::Restore);
        Layout::ALL
            .map(|layout| Call::new(format_args!("{layout:?}"), Fusing { layout, ..scene.clone() }))
            .into()
    });
    suite.large("image-sizes", |rng| {
        let shapes = [[1, 1], [1, 300], [300, 1], [15, 17], [16, 16], [33, 31], [2, 16_384]];
        shapes.map(|shape| Call::new(format_args!("{shape:?}"), scene(rng, shape, 20.0, 2))).into()
    });
    suite.large("room", |rng| {
        vec![Call::new(
            "six frames",
            Fusing { mesh_above: Some(0.0), ..scene(rng, [120, 160], 60.0, 6) },
        )]
    });
}

/// Frames of both types, most with colour, whose surfaces are about `samples` away.
fn scene(rng: &mut Rng, shape: [usize; 2], samples: f64, frames: usize) -> Fusing {
    let options = Options { origin: [0.3, -0.2, 0.1], color: true, ..spaced(0.03) };
    let distance = samples * options.spacing;
    let frame = |number: usize| {
        let frame = view(rng, shape, [0.0; 3], distance, 0.4);
        let frame = if number % 2 == 1 { quantized(frame, 2.0 * distance) } else { frame };
        if number % 3 == 2 { frame } else { colored(rng, frame) }
    };
    Fusing::new(options, (0..frames).map(frame))
}

fn ordinary(rng: &mut Rng) -> Vec<Call> {
    let mut restored = scene(rng, [9, 18], 12.0, 3);
    restored.options.max_weight = Some(1.5);
    restored.steps.insert(2, Step::Restore);
    restored.mesh_above = Some(1.0);
    vec![Call::new("capped and restored", restored)]
}

fn empty() -> Vec<Call> {
    let nothing = [(0, 0), (0, 5), (5, 0), (3, 4)].map(|shape| facing(Array2::zeros(shape), 4.0));
    let mut restored = Fusing::new(Options { color: true, ..WALL }, []);
    restored.steps.extend([Step::Restore, Step::Fuse(wall(0))]);
    vec![
        Call::new(
            "no frames",
            Fusing { mesh_above: Some(0.0), ..Fusing::new(Options { color: true, ..WALL }, []) },
        )
        .answer("coords", [])
        .answer("faces", []),
        Call::new("no readings", Fusing::new(WALL, nothing)).answer("counts 3", [0, 12, 0]),
        Call::new("restored", restored).answer("counts 1", [0, 64, 0]),
    ]
}

fn readings() -> Vec<Call> {
    let real = array![
        [f32::NAN, f32::INFINITY, -f32::INFINITY, -1.0, -0.0],
        [1e-45, 0.49, 0.5, 1.0, 1.01],
        [65_535.0, f32::MAX, 0.7, 0.0, 0.8]
    ];
    let real = Frame { clip: Some((0.5, 1.0)), ..facing(real, 4.0) };
    let overflowing = Frame { depth_scale: Some(2.0), ..real.clone() };
    let depth = Depth::U16(array![[0, 1, 65_534], [65_535, 40_000, 32_768]]);
    let whole = Frame { depth, depth_scale: Some(1e-5), clip: None, ..real.clone() };
    let call = Call::new("what is a reading", Fusing::new(WALL, [real, overflowing, whole]));
    vec![call.claim("the pixels left out are counted", |output| {
        let counts = |number: usize| output.values(&format!("counts {number}"))[1..].to_vec();
        [counts(0), counts(1), counts(2)] == [[6.0, 5.0], [7.0, 6.0], [2.0, 0.0]]
    })]
}

/// Each pixel is several blocks wide, and `samples` away.
fn wide_pixels(rng: &mut Rng, samples: f64) -> Vec<Call> {
    let frames = [[6.0, 3.0], [2.5, 7.0]].map(|focal| Frame {
        focal,
        pose: looking_at(rng, [0.0; 3], samples, 0.5),
        ..facing(array![[1.0, 0.0], [0.9, 0.2]] * samples as f32, 1.0)
    });
    vec![Call::new(
        "two frames",
        Fusing::new(Options { truncation: Some(1.5), ..spaced(1.0) }, frames),
    )]
}

/// Nothing is rounded, so samples lie exactly on the ends of bands, pixels and blocks.
fn ties() -> Vec<Call> {
    let depth = Array2::from_shape_fn((8, 8), |(row, column)| {
        [2.0, 0.0, 3.0, 0.0, 4.0][(3 * row + column) % 5]
    });
    let call = |(axis, sign): (usize, f64)| {
        let rows =
            [1, 2, 0].map(|shift| [0, 1, 2].map(|n| f64::from(n == (axis + shift) % 3) * sign));
        let frame = |principal: f64| Frame {
            principal: [principal; 2],
            pose: aimed(rows, [0.0; 3], 2.0),
            ..facing(depth.clone(), 8.0)
        };
        let options = Options { truncation: Some(1.0), ..spaced(0.125) };
        Call::new(
            format_args!("along {sign} of axis {axis}"),
            Fusing::new(options, [3.5, 4.0].map(frame)),
        )
    };
    [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0), (2, 1.0), (2, -1.0)].map(call).into()
}

/// From bands that miss most samples to ones that reach back past the camera.
fn truncations(rng: &mut Rng) -> Vec<Call> {
    let call = |spacings: f64| {
        let mut scene = scene(rng, [12, 16], 20.0, 2);
        scene.options.truncation = Some(spacings * scene.options.spacing);
        Call::new(format_args!("{spacings} spacings"), scene)
    };
    [0.01, 0.5, 1.0, 9.0, 40.0].map(call).into()
}

fn odd_cameras(rng: &mut Rng) -> Vec<Call> {
    let mut call = |label: &str, change: fn(&mut Frame)| {
        let mut frames = [(); 3].map(|()| view(rng, [10, 14], [0.0; 3], 16.0, 0.3));
        frames.iter_mut().for_each(change);
        Call::new(label, Fusing::new(spaced(1.0), frames))
    };
    vec![
        call("mirrored", |frame| frame.pose[0] = frame.pose[0].map(|m| -m)),
        call("scaled", |frame| frame.pose = frame.pose.map(|row| row.map(|m| m / 2.0))),
        call("sheared", |frame| {
            frame.pose[0] = [0, 1, 2, 3].map(|n| frame.pose[0][n] + frame.pose[1][n])
        }),
        call("very wide", |frame| frame.focal = [3.0, 4.0]),
        call("very narrow", |frame| frame.focal = [200.0, 90.0]),
        call("axis outside the image", |frame| frame.principal = [-9.0, 20.5]),
    ]
}

/// Rounding moves samples by much of a spacing, or by several.
fn far_from_zero(rng: &mut Rng) -> Vec<Call> {
    let mut call = |label: &str, origin: [f64; 3], target: [f64; 3]| {
        let frames = [(); 2].map(|()| view(rng, [6, 8], target, 0.2, 1.0));
        Call::new(label, Fusing::new(Options { origin, ..spaced(0.01) }, frames))
    };
    vec![
        call("the scene", [0.0; 3], [9e3, -8e4, 4e4]),
        call("the origin", [-7e4, 3e4, 5e3], [0.0; 3]),
        call("both", [1e5, -1e5, 5e4], [1e5, -1e5, 5e4]),
    ]
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    let spacing = rng.uniform(0.5, 1.0) * rng.pick(&[1e-20, 0.01, 0.01, 1.0, 1e3, 1e20]);
    let (reach, near_zero) = (spacing * rng.pick(&[0.0, 10.0, 1e3, 1e6]), rng.one_in(2));
    let target = [(); 3].map(|()| reach * rng.uniform(-1.0, 1.0));
    let options = Options {
        spacing,
        truncation: (!rng.one_in(3)).then(|| spacing * rng.uniform(0.2, 9.0)),
        origin: target
            .map(|at| if near_zero { 0.0 } else { at } + spacing * rng.uniform(-4.0, 4.0)),
        max_weight: rng.one_in(3).then(|| rng.pick(&[0.5, 1.0, 2.0, 2.5])),
        color: rng.one_in(2),
    };
    let (side, mut steps) = (items.isqrt() / 2, Vec::new());
    for _ in 0..rng.between(1, 4) {
        let distance = spacing * rng.uniform(1.0, 8.0 + side as f64 / 3.0);
        let (shape, turn) = ([(); 2].map(|()| rng.between(1, side)), rng.pick(&[0.0, 0.2, 3.0]));
        let mut frame = view(rng, shape, target, distance, turn);
        frame.principal = frame.principal.map(|middle| middle + rng.uniform(-1.0, 1.0));
        frame.focal[1] *= rng.uniform(0.8, 1.3);
        let seen_at = distance * rng.pick(&[0.7, 1.0, 1.3]);
        frame.depth = Depth::F32(terrace(rng, shape, seen_at));
        frame.clip = rng.one_in(4).then_some((0.7 * distance, 1.1 * distance));
        frame = if rng.one_in(2) { quantized(frame, 1.5 * distance) } else { frame };
        steps.push(Step::Fuse(if options.color && !rng.one_in(4) {
            colored(rng, frame)
        } else {
            frame
        }));
        steps.extend(rng.one_in(5).then_some(Step::Restore));
    }
    Call::new(
        "random",
        Fusing {
            options,
            steps,
            layout: rng.pick(&Layout::ALL),
            mesh_above: rng.one_in(4).then(|| rng.pick(&[0.0, 1.0])),
        },
    )
}
