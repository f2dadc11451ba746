//! Volumes of narrow types, each of which must give the mesh of the same values in f32.

use ndarray::{Array3, Axis};
use pointmill::Inside;

use super::volumes::{Shape, ball, bare, call, cleaned, hostile, noise, steps, weighted};
use crate::case::Call;
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::{Meshing, Narrow};

pub(super) fn add(suite: &mut Suite) {
    suite.small("narrow-types", |rng| {
        let one = |narrow| call(narrowed(Meshing::new(noise(rng, [2, 3, 35])), narrow));
        Narrow::ALL.map(one).into()
    });
    suite.small("narrow-extremes", |_| Narrow::ALL.map(extremes).into());
    for narrow in Narrow::ALL {
        suite.large(format_args!("{narrow}-every-value"), move |_| every_value(narrow));
        suite.large(format_args!("{narrow}-shapes"), move |rng| {
            let shapes = [[3, 4, 2], [5, 6, 33], [5, 6, 64], [4, 5, 130], [23, 29, 37], [1, 4, 4]];
            let calls = shapes.into_iter().flat_map(|shape| with_options(rng, shape, narrow));
            let mut calls: Vec<_> = calls.collect();
            calls.push(call(narrowed(Meshing::new(ball(rng, [60, 64, 128])), narrow)));
            calls
        });
        suite.large(format_args!("{narrow}-layouts"), move |rng| {
            let laid_out = |layout| {
                let mut samples = noise(rng, [7, 9, 37]);
                if layout == Layout::Broadcast {
                    samples = Array3::from_shape_fn([7, 9, 37], |(z, _, x)| samples[[z, 0, x]]);
                }
                call(narrowed(Meshing { layout, ..Meshing::new(samples) }, narrow))
            };
            Layout::ALL.map(laid_out).into()
        });
    }
}

/// Moves samples from -2 to 2, and the level with them, across the whole range of an integer type.
pub(super) fn narrowed(mut problem: Meshing, narrow: Narrow) -> Meshing {
    let (middle, scale) = match narrow {
        Narrow::U8 => (128.0, 64.0),
        Narrow::I8 => (0.0, 64.0),
        Narrow::U16 => (32_768.0, 16_384.0),
        Narrow::I16 => (0.0, 16_384.0),
        Narrow::F16 | Narrow::BF16 => (-0.0, 1.0),
    };
    problem.samples.mapv_inplace(|value| narrow.round(value * scale + middle));
    problem.options.level = problem.options.level * f64::from(scale) + f64::from(middle);
    Meshing { narrow: Some(narrow), interleaved: false, ..problem }
}

/// Bare; with weights and the inside above; with ties, cleaned; and with hostile values.
fn with_options(rng: &mut Rng, shape: Shape, narrow: Narrow) -> [Call; 4] {
    let plain = Meshing::new(noise(rng, shape));
    let mut above = weighted(rng, plain.clone(), false);
    (above.options.level, above.options.inside) = (0.1, Inside::Above);
    let tied = cleaned(Meshing::new(steps(rng, shape)));
    [bare(plain), above, tied, Meshing::new(hostile(rng, shape))]
        .map(|problem| call(narrowed(problem, narrow)))
}

/// A wall half way between two far values, which a wrong sign or width would move or remove.
fn extremes(narrow: Narrow) -> Call {
    let ends: [f32; 2] = match narrow {
        Narrow::U8 => [0.0, 255.0],
        Narrow::I8 => [-128.0, 127.0],
        Narrow::U16 => [0.0, 65_535.0],
        Narrow::I16 => [-32_768.0, 32_767.0],
        Narrow::F16 => [-65_504.0, 32_768.0],
        Narrow::BF16 => [-(2f32.powi(100)), 2f32.powi(101)],
    };
    let mut problem = bare(Meshing::new(Array3::from_shape_fn([2; 3], |(z, _, _)| ends[z])));
    (problem.narrow, problem.options.level) = (Some(narrow), f64::from(ends[0] + ends[1]) / 2.0);
    let wall = [0.0, 0.0, 0.5, 1.0, 0.0, 0.5, 0.0, 1.0, 0.5, 1.0, 1.0, 0.5];
    call(problem).claim("the wall is half way", move |mesh| mesh.values("vertices") == wall)
}

/// Each bit pattern faces a sample across the level, so it places a vertex. Small values show in
/// that vertex's bits when they are the edge's lower end, and large ones when they are its upper.
fn every_value(narrow: Narrow) -> Vec<Call> {
    let side = if matches!(narrow, Narrow::U8 | Narrow::I8) { 16 } else { 256 };
    let level = if matches!(narrow, Narrow::U8 | Narrow::U16) { 1.0 } else { 0.0 };
    let mut samples = Array3::from_shape_fn([2, side, side], |(z, y, x)| {
        let value = narrow.value_of_bits((y * side + x) as u16);
        [value, if value < level { level + 1.0 } else { level - 1.0 }][z]
    });
    let both_ways = [(); 2].map(|()| {
        samples.invert_axis(Axis(0));
        let mut problem = bare(Meshing::new(samples.as_standard_layout().into_owned()));
        (problem.narrow, problem.options.level) = (Some(narrow), level.into());
        call(problem)
    });
    both_ways.into()
}
