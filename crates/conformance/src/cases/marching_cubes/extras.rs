//! Edges, attributes, the index offset and the count of unobserved cells.

use std::collections::BTreeSet;

use ndarray::{Array3, Array4, s};
use pointmill::{MeshOptions, Volume};

use super::volumes::{Shape, ball, bare, call, cleaned, hostile, noise, placed, steps, weighted};
use crate::case::Call;
use crate::cases::refusals::{invalid, repeated};
use crate::cases::rng::Rng;
use crate::cases::suite::Suite;
use crate::layout::Layout;
use crate::problems::Meshing;
use crate::reference::marching_cubes::{Placement, marching_cubes};

pub(super) fn add(suite: &mut Suite) {
    suite.small("extras-by-hand", |_| by_hand());
    suite.small("extras-errors", |_| errors());
    suite.small("extras", |rng| {
        let mut calls = with_everything(rng, [4, 5, 7]);
        for (shape, channels) in [([3; 3], 0), ([1, 3, 3], 2)] {
            let problem = Meshing::new(steps(rng, shape));
            let problem = with_attributes(rng, problem, channels);
            calls.extend([cleaned(problem.clone()), problem].map(call));
        }
        calls
    });
    suite.large("extras-shapes", |rng| {
        let shapes = [[5, 6, 32], [5, 6, 33], [3, 4, 257], [23, 29, 37], [2, 700, 2], [700, 2, 2]];
        shapes.into_iter().flat_map(|shape| with_everything(rng, shape)).collect()
    });
    suite.large("extras-layouts", |rng| {
        let laid_out = |layout| {
            let problem = Meshing { layout, ..Meshing::new(hostile(rng, [7, 9, 37])) };
            call(with_attributes(rng, problem, 3))
        };
        Layout::ALL.map(laid_out).into()
    });
    suite.large("extras-far-offsets", |rng| {
        // Out here neighbouring samples round to one f32, so many vertices land on them.
        let far = [[i32::MIN.into(), 1 << 24, i64::from(i32::MAX) - 4], [-(1 << 23), 1 << 22, -2]];
        let mut calls = Vec::new();
        for (offset, f64_vertices) in far.into_iter().flat_map(|far| [(far, false), (far, true)]) {
            let mut problem = Meshing { f64_vertices, ..Meshing::new(noise(rng, [5, 6, 7])) };
            problem.options.index_offset = offset;
            calls.extend([cleaned(problem.clone()), bare(problem.clone()), problem].map(call));
        }
        calls
    });
    suite.large("unobserved-in-many-tiles", |rng| {
        let problem = Meshing { dropped: true, ..bare(Meshing::new(ball(rng, [60, 70, 130]))) };
        let turned = Meshing { layout: Layout::DevicePlanar, ..problem.clone() };
        [weighted(rng, problem, true), weighted(rng, turned, false)].map(call).into()
    });
    suite.large("chunks-meet", |rng| vec![chunks_meet(ball(rng, [9, 10, 65]))]);
}

/// Asks for edges and the count too. A few attributes are NaN, infinite or extreme.
pub(super) fn with_attributes(rng: &mut Rng, problem: Meshing, channels: usize) -> Meshing {
    let (nz, ny, nx) = problem.samples.dim();
    let values = Array4::from_shape_simple_fn([nz, ny, nx, channels], || rng.scaled(8) as f32);
    let attributes = Some(rng.spoil(values, 20, Rng::hostile));
    Meshing { attributes, edges: true, dropped: true, ..problem }
}

/// Weighted; hostile; and with ties, cleaned.
fn with_everything(rng: &mut Rng, shape: Shape) -> Vec<Call> {
    let (plain, interleaved) = (Meshing::new(noise(rng, shape)), rng.one_in(2));
    let problems = [
        (weighted(rng, plain, interleaved), 3),
        (bare(Meshing::new(hostile(rng, shape))), 1),
        (cleaned(Meshing::new(steps(rng, shape))), 4),
    ];
    let whole = |(mut problem, channels): (Meshing, usize)| {
        problem.options.index_offset = [-3, 1000, -2];
        call(with_attributes(rng, problem, channels))
    };
    problems.map(whole).into()
}

fn by_hand() -> Vec<Call> {
    let mut corner = Meshing::new(Array3::from_elem([2; 3], 3.0));
    corner.samples[[0, 0, 0]] = -1.0;
    corner.options.index_offset = [10, -20, 30];
    let attribute = |(z, y, x, _)| (4 * x + 8 * y + 12 * z) as f32;
    corner.attributes = Some(Array4::from_shape_fn([2, 2, 2, 1], attribute));
    let corner = Meshing { edges: true, dropped: true, ..corner };
    let vertices = [10.25, -20.0, 30.0, 10.0, -19.75, 30.0, 10.0, -20.0, 30.25];
    let hidden = |place: [usize; 3], count: i32| {
        let mut problem = corner.clone();
        problem.samples[place] = f32::NAN;
        call(problem).answer("faces", []).answer("unobserved", [count])
    };
    vec![
        call(corner.clone())
            .claim("the vertices are offset", move |mesh| mesh.values("vertices") == vertices)
            .answer("edges", [0, 1, 0, 2, 0, 4])
            .answer("attributes", [1, 2, 3])
            .answer("cells", [10, -20, 30])
            .answer("unobserved", [0]),
        hidden([1, 1, 1], 1),
        // The corners that are left lie on one side.
        hidden([0, 0, 0], 0),
    ]
}

/// Two chunks share the samples at x = 32, and their spacing is no power of two.
fn chunks_meet(samples: Array3<f32>) -> Call {
    let (spacing, origin) = (Some([2.0 / 192.0; 3]), Some([-1.0; 3]));
    let chunk = |first: usize| {
        let problem = Meshing::new(samples.slice(s![.., .., first..=first + 32]).to_owned());
        let mut problem = placed(problem, Placement::Composed { spacing, origin, pose: None });
        problem.options.index_offset = [first as i64, 0, 0];
        Meshing { edges: true, ..problem }
    };
    let on_border = |vertices: &[f64], edges: &[f64], x: f64| -> BTreeSet<Vec<u64>> {
        let rows = vertices.chunks(3).zip(edges.chunks(2));
        let there = rows.filter(|(_, ends)| ends.iter().all(|sample| sample % 33.0 == x));
        there.map(|(vertex, _)| vertex.iter().map(|value| value.to_bits()).collect()).collect()
    };
    let first = marching_cubes::<f32>(&chunk(0).samples, None, &chunk(0).options);
    let vertices: Vec<_> = first.vertices.iter().map(|&value| f64::from(value)).collect();
    let edges: Vec<_> = first.edges.iter().map(|&sample| sample as f64).collect();
    let expected = on_border(&vertices, &edges, 32.0);
    call(chunk(32)).claim("the first chunk has the same border vertices", move |mesh| {
        let found = on_border(&mesh.values("vertices"), &mesh.values("edges"), 0.0);
        !found.is_empty() && found == expected
    })
}

fn errors() -> Vec<Call> {
    let volume = || Volume::new(repeated(&1.0f32, [2, 3, 4]));
    let refusal = |volume: Volume<'static>, options: MeshOptions, message: &str| {
        invalid(message, move |engine| engine.marching_cubes(volume.clone(), &options))
    };
    let plain = || MeshOptions::new(0.0);
    vec![
        refusal(
            volume(),
            plain().edges(true).clean_up(true),
            "edges is set, but clean_up welds vertices, so one could stand for several edges",
        ),
        refusal(
            volume().attributes(repeated(&1.0f32, [3, 2, 3, 4])),
            plain(),
            "the shape of attributes is [3, 2, 3, 4], but it must be that of the samples, \
             [2, 3, 4], and then the channels",
        ),
        refusal(
            volume(),
            plain().index_offset([2_147_483_645, 0, 0]),
            "index_offset is [2147483645, 0, 0], but its x must be from -2147483648 to \
             2147483644, so that indices fit an i32",
        ),
        refusal(
            volume(),
            plain().index_offset([0, 0, i64::MIN]),
            "index_offset is [0, 0, -9223372036854775808], but its z must be from -2147483648 to \
             2147483646, so that indices fit an i32",
        ),
    ]
}
