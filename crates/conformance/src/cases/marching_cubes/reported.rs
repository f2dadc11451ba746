//! Faults that other meshers have had.

use std::collections::HashSet;

use ndarray::Array3;

use super::volumes::{call, placed};
use crate::case::Call;
use crate::output::Output;
use crate::problems::Meshing;
use crate::reference::marching_cubes::Placement;

pub(super) fn sized(problem: Meshing, vertices: usize, faces: usize) -> Call {
    call(problem).claim(format_args!("it has {vertices} vertices and {faces} faces"), move |mesh| {
        (mesh.values("vertices").len(), mesh.values("faces").len()) == (3 * vertices, 3 * faces)
    })
}

fn signed_volume(mesh: &Output) -> f64 {
    let triple_product = |p: &[f64]| {
        let term =
            |a: usize, b: usize, c: usize| p[a] * (p[3 + b] * p[6 + c] - p[3 + c] * p[6 + b]);
        term(0, 1, 2) + term(1, 2, 0) + term(2, 0, 1)
    };
    mesh.values("triangles.corners").chunks(9).map(triple_product).sum::<f64>() / 6.0
}

pub(super) fn small_faults() -> Vec<Call> {
    let mut corner = Meshing::new(Array3::ones([2; 3]));
    corner.samples[[0, 0, 0]] = -1.0;
    let masked = |masked| {
        let weights = Array3::from_shape_fn([2; 3], |place| f32::from(place != masked));
        sized(Meshing { weights: Some(weights), ..corner.clone() }, 0, 0)
    };
    let mut calls: Vec<_> = ndarray::indices((2, 2, 2)).into_iter().map(masked).collect();
    calls.push(sized(corner, 3, 1));

    let mut centre = Meshing::new(Array3::ones([3; 3]));
    centre.samples[[1, 1, 1]] = -1.0;
    for spacing in [None, Some([-1.0, 1.0, 1.0])] {
        let problem =
            placed(centre.clone(), Placement::Composed { spacing, origin: None, pose: None });
        let encloses = |mesh: &Output| signed_volume(mesh) == 1.0 / 6.0;
        calls.push(sized(problem, 6, 8).claim("its signed volume is 1/6", encloses));
    }

    let along_x = |values: [f32; 4]| Array3::from_shape_fn([2, 2, 4], |(_, _, x)| values[x]);
    let weights = Some(along_x([1.0, 1.0, 1.0, 0.0]));
    let unobserved = Meshing { weights, ..Meshing::new(along_x([0.5, -0.5, -1.0, 1.0])) };
    for problem in [unobserved, Meshing::new(along_x([0.5, -0.5, -1.0, f32::NAN]))] {
        let wall = |mesh: &Output| mesh.values("vertices").iter().step_by(3).all(|&x| x == 0.5);
        calls.push(sized(problem, 4, 2).claim("there is one wall, at x = 0.5", wall));
    }
    calls
}

/// `tied` has samples that equal the level.
pub(super) fn holes(tied: Array3<f32>) -> Call {
    let mut samples = Array3::from_elem(tied.raw_dim() + ndarray::Dim([2; 3]), 2.0);
    samples.slice_each_axis_mut(|axis| (1..axis.len - 1).into()).assign(&tied);
    call(Meshing::new(samples)).claim("each directed edge has exactly one opposite", |mesh| {
        let faces: Vec<usize> = mesh.values("faces").iter().map(|&index| index as usize).collect();
        let edges: HashSet<_> =
            faces.chunks(3).flat_map(|f| [(f[0], f[1]), (f[1], f[2]), (f[2], f[0])]).collect();
        let paired = edges.iter().all(|&(from, to)| edges.contains(&(to, from)));
        !faces.is_empty() && edges.len() == faces.len() && paired
    })
}
