//! Sparse volumes.

use ndarray::Array3;
use pointmill::Inside;
use pointmill::limits::MAX_BLOCK_COORD as FAR;

use super::block_errors;
use super::extras::with_attributes;
use super::narrow::narrowed;
use super::reported::sized;
use super::volumes::{
    MAP, bare, call, cleaned, hostile, noise, placed, placements, steps, weighted,
};
use crate::case::Call;
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::{Meshing, Narrow};
use crate::reference::marching_cubes::Placement;

type Coords = Vec<[i32; 3]>;

pub(super) fn add(suite: &mut Suite) {
    suite.small("blocks-errors", |_| block_errors::calls());
    suite.small("blocks-checkerboard", |_| vec![checkerboard()]);
    suite.small("blocks-ball", |rng| {
        // The ball lies around the corner that eight blocks would share, and two are missing.
        let mut coords = cube(rng, [-1; 3], 2);
        coords.truncate(6);
        let problem = sampled(coords, |[x, y, z]| ((x * x + y * y + z * z) - 9) as f32);
        let whole = with_attributes(rng, problem.clone(), 2);
        [bare(problem), cleaned(weighted(rng, whole, false))].map(call).into()
    });
    suite.small("blocks-empty", |_| {
        let empty =
            |coords| call(sampled(coords, |_| 1.0)).answer("vertices", []).answer("faces", []);
        vec![empty(vec![]), empty(vec![[5, -6, 7]])]
    });
    suite.large("blocks-full-box", |rng| {
        let coords = cube(rng, [-2, -1, 3], 3);
        let mut calls = with_options(rng, &coords);
        calls.push(call(filled(rng, coords, noise)).answer("unobserved", [0]));
        calls
    });
    suite.large("blocks-with-gaps", |rng| {
        let mut coords = cube(rng, [-2; 3], 4);
        coords.truncate(35);
        with_options(rng, &coords)
    });
    suite.large("blocks-in-pairs", |rng| {
        let around = cube(rng, [-1; 3], 3).into_iter().filter(|&other| other != [0; 3]);
        around.map(|other| call(filled(rng, vec![[0; 3], other], noise))).collect()
    });
    suite.large("blocks-far-apart", |rng| {
        // The boxes have keys of one word, two and three.
        let spans = [[100, -50, 7], [FAR - 1, 3000, -2], [FAR - 1; 3]];
        let mut calls = Vec::new();
        for (low, f64_vertices) in spans.into_iter().zip([false, true, false]) {
            let coords = [cube(rng, low, 2), cube(rng, low.map(|n| -n - 1), 2)].concat();
            let problem = Meshing { f64_vertices, ..filled(rng, coords, noise) };
            calls.extend([cleaned(problem.clone()), problem].map(call));
        }
        calls
    });
    suite.large("blocks-layouts", |rng| {
        let laid_out = |(layout, wide_coords)| {
            let coords = vec![[0, 1, 0], [0; 3], [-1, 0, 0]];
            let problem = Meshing { layout, wide_coords, ..filled(rng, coords, noise) };
            let problem = weighted(rng, problem, false);
            call(with_attributes(rng, problem, 3))
        };
        Layout::ALL
            .into_iter()
            .flat_map(|layout| [(layout, false), (layout, true)])
            .map(laid_out)
            .collect()
    });
    suite.large("blocks-band", |rng| {
        let distance = |at: [i32; 3]| (at.map(|n| n * n).iter().sum::<i32>() as f32).sqrt() - 40.3;
        let mut coords = cube(rng, [-6; 3], 12);
        coords.retain(|block| distance(block.map(|n| 8 * n + 4)).abs() < 9.0);
        let closed = call(sampled(coords, distance)).claim("it is one closed sphere", |mesh| {
            mesh.values("vertices").len() / 3 == mesh.values("faces").len() / 6 + 2
        });
        vec![closed.answer("unobserved", [0])]
    });
}

/// The blocks of a cube, in no order.
fn cube(rng: &mut Rng, [x, y, z]: [i32; 3], side: i32) -> Coords {
    let at = |n: i32| [x + n % side, y + n / side % side, z + n / side / side];
    let mut coords: Coords = (0..side.pow(3)).map(at).collect();
    (1..coords.len()).for_each(|n| coords.swap(n, rng.below(n + 1)));
    coords
}

fn in_blocks(coords: Coords, samples: Array3<f32>) -> Meshing {
    Meshing { block_coords: Some(coords), dropped: true, ..Meshing::new(samples) }
}

fn filled(
    rng: &mut Rng,
    coords: Coords,
    volume: fn(&mut Rng, [usize; 3]) -> Array3<f32>,
) -> Meshing {
    let samples = volume(rng, [8 * coords.len(), 8, 8]);
    in_blocks(coords, samples)
}

/// `field` takes a sample's x, y and z.
fn sampled(coords: Coords, field: impl Fn([i32; 3]) -> f32) -> Meshing {
    let samples = Array3::from_shape_fn([8 * coords.len(), 8, 8], |(z, y, x)| {
        field([0, 1, 2].map(|axis| 8 * coords[z / 8][axis] + [x, y, z % 8][axis] as i32))
    });
    in_blocks(coords, samples)
}

/// Bare; weighted, narrow and mirrored; with ties, cleaned; and hostile, on a map.
fn with_options(rng: &mut Rng, coords: &Coords) -> Vec<Call> {
    let [plain, tied, wild] =
        [noise, steps, hostile].map(|volume| filled(rng, coords.clone(), volume));
    let mut mirrored = placed(weighted(rng, plain.clone(), false), placements()[2].clone());
    let options = &mut mirrored.options;
    (options.level, options.inside, options.min_weight) = (0.1, Inside::Above, 0.1);
    let mut on_a_map = Meshing { f64_vertices: true, ..placed(wild, Placement::Affine(MAP)) };
    on_a_map.options.index_offset = [3, -1_000_001, 1 << 30];
    let tied = cleaned(narrowed(with_attributes(rng, tied, 3), Narrow::F16));
    let on_a_map = with_attributes(rng, on_a_map, 1);
    [bare(plain), narrowed(mirrored, Narrow::I8), tied, on_a_map].map(call).into()
}

/// Every edge of 9 × 9 × 9 samples is crossed, and blocks must share the vertices on their borders.
fn checkerboard() -> Call {
    let coords = (0..8).map(|n| [n % 2, n / 2 % 2, n / 4]).collect();
    let sign = |[x, y, z]: [i32; 3]| match x.max(y).max(z) {
        ..9 => [-1.0, 1.0][(x + y + z) as usize % 2],
        _ => f32::NAN,
    };
    sized(bare(sampled(coords, sign)), 1944, 2048)
}

/// The options of `dense`, on some blocks that hold about as many samples as it does.
pub(super) fn random(rng: &mut Rng, dense: Meshing) -> Meshing {
    let mut coords = Vec::new();
    let most = dense.samples.len().div_ceil(512).clamp(2, 16);
    for low in [0, 1].map(|part| [(); 3].map(|()| part * rng.pick(&[-FAR, -70, 3, FAR - 2]))) {
        let side = rng.between(1, 3) as i32;
        coords.extend(cube(rng, low, side).into_iter().take(rng.between(0, most)));
    }
    let volumes = [noise, steps, hostile];
    let volume = rng.pick(&volumes);
    let Meshing { samples, block_coords, .. } = filled(rng, coords, volume);
    let (wide_coords, weights, attributes) = (rng.one_in(2), None, None);
    let mut problem = Meshing { samples, block_coords, wide_coords, weights, attributes, ..dense };
    problem.interleaved = false;
    if rng.one_in(2) {
        problem = weighted(rng, problem, false);
    }
    if rng.one_in(3) { narrowed(problem, rng.pick(&[Narrow::I8, Narrow::F16])) } else { problem }
}
