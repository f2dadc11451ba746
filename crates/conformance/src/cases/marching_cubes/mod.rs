//! The cases of marching cubes and loose triangles.

mod block_errors;
mod blocks;
mod errors;
mod extras;
mod narrow;
mod reported;
mod volumes;

use ndarray::Array3;
use pointmill::Inside;

use super::rng::Rng;
use super::suite::Suite;
use crate::case::Call;
use crate::layout::Layout;
use crate::problems::{Meshing, Narrow};
use crate::reference::marching_cubes::Placement;
use volumes::{
    MAP, Shape, ball, bare, call, cleaned, hostile, noise, placed, placements, steps, three_ways,
    weighted,
};

pub(super) fn add(suite: &mut Suite) {
    suite.small("reported-faults", |_| reported::small_faults());
    suite.large("reported-holes", |rng| vec![reported::holes(steps(rng, [14; 3]))]);
    suite.small("errors", |_| errors::calls());
    add_small(suite);
    add_shapes(suite);
    narrow::add(suite);
    extras::add(suite);
    blocks::add(suite);
    for (name, f64_vertices) in [("f32", false), ("f64", true)] {
        suite.large(format_args!("frames-{name}"), move |rng| {
            let framed = |placement: Placement| {
                let (smooth, tied) = (noise(rng, [6, 7, 9]), steps(rng, [5, 6, 7]));
                let problems = [Meshing::new(smooth), cleaned(Meshing::new(tied))];
                problems.map(|one| call(Meshing { f64_vertices, ..placed(one, placement.clone()) }))
            };
            placements().into_iter().flat_map(framed).collect()
        });
        suite.large(format_args!("rounded-onto-samples-{name}"), move |rng| {
            // Far along x, adding a small t changes no f32.
            let samples = Array3::from_shape_simple_fn([2, 3, 3000], || rng.scaled(20) as f32);
            vec![call(Meshing { f64_vertices, ..cleaned(Meshing::new(samples)) })]
        });
    }
    suite.large("layouts", |rng| {
        let laid_out = |layout: Layout| {
            let mut samples = noise(rng, [7, 9, 37]);
            if layout == Layout::Broadcast {
                samples = Array3::from_shape_fn([7, 9, 37], |(z, _, x)| samples[[z, 0, x]]);
            }
            let plain = Meshing { layout, ..Meshing::new(samples) };
            [weighted(rng, plain.clone(), false), weighted(rng, plain.clone(), true), plain]
                .map(call)
        };
        Layout::ALL.into_iter().flat_map(laid_out).collect()
    });
    suite.large("levels", |rng| {
        let mut calls = Vec::new();
        for level in [-0.0, 1.0, 0.1, 1e-44, -3e38] {
            for inside in [Inside::Below, Inside::Above] {
                let volume = if level == 1.0 { steps } else { hostile };
                let mut problem = Meshing { triangles: true, ..Meshing::new(volume(rng, [8; 3])) };
                (problem.options.level, problem.options.inside) = (level, inside);
                calls.extend([cleaned(problem.clone()), problem].map(call));
            }
        }
        calls
    });
}

fn add_small(suite: &mut Suite) {
    suite.small("ordinary", |rng| three_ways(rng, [4, 5, 7]));
    suite.small("wider-than-a-word", |rng| three_ways(rng, [2, 3, 35]));
    suite.small("every-case", |_| {
        let samples = Array3::from_shape_fn([2, 2, 512], |(z, y, x)| {
            if (x / 2) >> (x % 2 + 2 * y + 4 * z) & 1 == 1 { -1.0 } else { 3.0 }
        });
        vec![call(Meshing { normals: false, ..Meshing::new(samples) })]
    });
    suite.small("weights", |rng| {
        let with = |(interleaved, min_weight)| {
            let mut problem = Meshing::new(noise(rng, [4, 5, 6]));
            problem.options.min_weight = min_weight;
            call(weighted(rng, problem, interleaved))
        };
        let mut calls: Vec<_> = [(false, 0.1), (true, 0.0), (true, -0.5)].map(with).into();
        let mut unweighted = Meshing::new(noise(rng, [3; 3]));
        unweighted.options.min_weight = 5.0;
        calls.push(call(unweighted));
        calls
    });
    suite.small("inside-above", |rng| {
        let mut problem = Meshing { triangles: true, ..Meshing::new(steps(rng, [4, 5, 6])) };
        (problem.options.level, problem.options.inside) = (1.0, Inside::Above);
        [cleaned(problem.clone()), problem].map(call).into()
    });
    suite.small("hostile", |rng| {
        let problem = Meshing { triangles: true, ..Meshing::new(hostile(rng, [5, 6, 7])) };
        [cleaned(problem.clone()), problem].map(call).into()
    });
    suite.small("posed-and-mirrored", |rng| {
        let framed = |placement| call(placed(Meshing::new(noise(rng, [3, 4, 5])), placement));
        placements().into_iter().take(3).map(framed).collect()
    });
    suite.small("f64-vertices", |rng| {
        let problem = placed(Meshing::new(steps(rng, [3, 4, 5])), Placement::Affine(MAP));
        let problem = Meshing { f64_vertices: true, ..problem };
        [cleaned(problem.clone()), problem].map(call).into()
    });
    suite.small("empty", |rng| {
        let thin = [[0, 0, 0], [3, 0, 3], [1, 4, 4], [4, 1, 4], [4, 4, 1]].map(|s| noise(rng, s));
        let level = [1.0, -1.0, 0.0, f32::NAN].map(|value| Array3::from_elem([3; 3], value));
        let loose = |samples| Meshing { triangles: true, ..Meshing::new(samples) };
        let mut problems: Vec<_> = thin.into_iter().chain(level).map(loose).collect();
        let mut touching = Array3::from_elem([3; 3], -1.0);
        touching[[1, 1, 1]] = 0.0;
        problems.extend([touching, Array3::ones([3; 3])].map(loose).map(cleaned));
        let empty = |problem| call(problem).answer("vertices", []).answer("faces", []);
        problems.into_iter().map(empty).collect()
    });
}

fn add_shapes(suite: &mut Suite) {
    for nx in [2, 3, 4, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257] {
        suite.large(format_args!("nx-{nx}"), move |rng| three_ways(rng, [5, 6, nx]));
    }
    let shapes: [(&str, &[Shape]); 4] = [
        ("around-one-tile", &[[2, 2, 2047], [2, 2, 2048], [2, 2, 2049], [16, 16, 32], [8, 33, 31]]),
        ("several-tiles", &[[17, 16, 32], [3, 91, 91], [23, 29, 37]]),
        ("needles", &[[2, 2, 8193], [2, 4097, 2], [4097, 2, 2]]),
        ("sheets", &[[2, 70, 65], [70, 2, 65], [70, 65, 2], [65, 65, 3]]),
    ];
    for (name, shapes) in shapes {
        suite.large(name, move |rng| shapes.iter().flat_map(|&s| three_ways(rng, s)).collect());
    }
    suite.large("checkerboard", |_| {
        let sign = |(z, y, x): (usize, usize, usize)| [1.0, -1.0][(z + y + x) % 2];
        vec![call(Meshing::new(Array3::from_shape_fn([17, 20, 64], sign)))]
    });
    suite.large("one-cell-at-the-end", |_| {
        let mut samples = Array3::ones([40, 41, 42]);
        samples[[39, 40, 41]] = -1.0;
        vec![call(Meshing::new(samples)).answer("cells", [40, 39, 38])]
    });
    suite.large("1m-faces", |rng| {
        let tied = cleaned(bare(Meshing::new(steps(rng, [64, 65, 70]))));
        [Meshing::new(noise(rng, [70, 71, 73])), tied].map(call).into()
    });
    suite.large("1m-samples", |rng| {
        let smooth = Meshing { triangles: true, ..Meshing::new(ball(rng, [100, 101, 110])) };
        [weighted(rng, smooth.clone(), true), smooth].map(call).into()
    });
    suite.large("9m-samples", |rng| vec![call(Meshing::new(ball(rng, [140, 256, 256])))]);
}

pub(super) fn random(rng: &mut Rng, items: usize) -> Call {
    let nx = rng.count(items / 4).max(1) + rng.below(2);
    let ny = rng.between(2, (2 * items / nx).isqrt().max(2));
    let mut shape = [rng.between(2, (items / nx / ny).max(2)), ny, nx];
    shape.rotate_left(rng.pick(&[0, 0, 0, 1, 2]));
    let volumes = [noise, steps, ball, hostile];
    let mut problem = Meshing::new(rng.pick(&volumes)(rng, shape));
    if rng.one_in(2) {
        let interleaved = rng.one_in(2);
        problem = weighted(rng, problem, interleaved);
    }
    if rng.one_in(2) {
        problem.options.placement = placements()[rng.below(placements().len())].clone();
    }
    problem.options.level = rng.pick(&[0.0, 0.0, -0.0, 0.1, -1.0]);
    problem.options.inside = rng.pick(&[Inside::Below, Inside::Above]);
    problem.options.min_weight = rng.pick(&[0.0, 0.1, -2.0]);
    problem.options.clean_up = rng.one_in(3);
    problem.f64_vertices = rng.one_in(4);
    [problem.normals, problem.active_cells, problem.triangles] = [(); 3].map(|()| rng.one_in(2));
    problem.layout = rng.pick(&Layout::ALL);
    if rng.one_in(4) {
        problem = blocks::random(rng, problem);
    } else if rng.one_in(3) {
        problem = narrow::narrowed(problem, rng.pick(&Narrow::ALL));
    }
    problem.dropped = true;
    if rng.one_in(2) {
        let channels = rng.below(5);
        problem = extras::with_attributes(rng, problem, channels);
    }
    if rng.one_in(3) {
        problem.options.index_offset = [(); 3].map(|()| rng.scaled(28) as i64);
    }
    call(problem)
}
