//! The volumes of the cases of marching cubes, and the calls that are made of them.

use ndarray::Array3;

use crate::case::Call;
use crate::cases::rng::Rng;
use crate::problems::Meshing;
use crate::reference::marching_cubes::Placement;

/// `[nz, ny, nx]`.
pub(super) type Shape = [usize; 3];

const TURN: [[f64; 4]; 3] =
    [[0.8, 0.0, -0.6, 1.5], [0.168, 0.96, 0.224, -20.25], [0.576, -0.28, 0.768, 0.1]];
pub(super) const MAP: [[f64; 4]; 3] =
    [[0.0, 0.5, 0.1, 600_000.125], [0.25, 0.0, 0.0, 5_400_000.375], [0.0, 0.0, 0.3, 12.5]];

pub(super) fn noise(rng: &mut Rng, shape: Shape) -> Array3<f32> {
    Array3::from_shape_simple_fn(shape, || rng.uniform(-1.0, 1.0) as f32)
}

/// Whole numbers from -2 to 2, so that many samples equal the level.
pub(super) fn steps(rng: &mut Rng, shape: Shape) -> Array3<f32> {
    Array3::from_shape_simple_fn(shape, || rng.pick(&[-2.0, -1.0, -0.0, 0.0, 1.0, 2.0]))
}

/// A smooth ellipsoid that leaves the volume at its sides. Most cells are empty.
pub(super) fn ball(rng: &mut Rng, shape: Shape) -> Array3<f32> {
    let squares = shape.map(|n| {
        let centre = rng.uniform(0.4, 0.6);
        let offsets = (0..n).map(move |i| (i as f64 / n as f64 - centre) as f32);
        offsets.map(|offset| offset * offset).collect::<Vec<_>>()
    });
    Array3::from_shape_fn(shape, |(z, y, x)| squares[0][z] + squares[1][y] + squares[2][x] - 0.2)
}

pub(super) fn hostile(rng: &mut Rng, shape: Shape) -> Array3<f32> {
    let scaled = Array3::from_shape_simple_fn(shape, || rng.scaled(140) as f32);
    rng.spoil(scaled, 6, Rng::hostile)
}

pub(super) fn weighted(rng: &mut Rng, problem: Meshing, interleaved: bool) -> Meshing {
    let weights = Array3::from_elem(problem.samples.dim(), 2.0);
    let odd = |rng: &mut Rng| rng.pick(&[0.0, -1.0, 1e-45, 0.1, f32::NAN, f32::INFINITY]);
    Meshing { weights: Some(rng.spoil(weights, 12, odd)), interleaved, ..problem }
}

pub(super) fn cleaned(mut problem: Meshing) -> Meshing {
    problem.options.clean_up = true;
    problem
}

pub(super) fn placed(mut problem: Meshing, placement: Placement) -> Meshing {
    problem.options.placement = placement;
    Meshing { triangles: true, ..problem }
}

pub(super) fn bare(problem: Meshing) -> Meshing {
    Meshing { normals: false, active_cells: false, ..problem }
}

pub(super) fn call(problem: Meshing) -> Call {
    let Meshing { samples, narrow, weights, interleaved, options, layout, .. } = &problem;
    let mut label = format!("{:?}, {:?} {:?}", samples.shape(), options.inside, options.level);
    let notes = [
        (weights.is_some() && !interleaved, ", weights"),
        (weights.is_some() && *interleaved, ", interleaved"),
        (options.clean_up, ", cleaned"),
        (problem.block_coords.is_some(), ", in blocks"),
    ];
    label.extend(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| *note));
    label.extend(narrow.map(|narrow| format!(", {narrow}")));
    Call::new(format!("{label}, {layout:?}"), problem)
}

pub(super) fn placements() -> [Placement; 7] {
    let composed = |spacing, origin, pose| Placement::Composed { spacing, origin, pose };
    [
        composed(Some([0.1, 0.2, 0.7]), Some([0.05, -0.1, 3.0]), Some(TURN)),
        Placement::Affine(MAP),
        composed(Some([-1.0, 1.0, 1.0]), None, None),
        composed(Some([-1.0, -2.0, 1.0]), Some([-0.0, 1.0, 2.0]), None),
        composed(None, None, Some(TURN)),
        // The first makes denormal vertices and infinite normals; the second, infinite vertices.
        composed(Some([1e-41, 1e-20, 1.0]), None, None),
        Placement::Affine([[2e38, -2e38, 0.0, 0.0], [0.0, 1e30, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]),
    ]
}

/// Bare; weighted with normals and cells; and with ties, cleaned.
pub(super) fn three_ways(rng: &mut Rng, shape: Shape) -> Vec<Call> {
    let (plain, interleaved) = (Meshing::new(noise(rng, shape)), rng.one_in(2));
    let with_weights = weighted(rng, plain.clone(), interleaved);
    [bare(plain), with_weights, cleaned(Meshing::new(steps(rng, shape)))].map(call).into()
}
