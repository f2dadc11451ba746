//! Meshing a sparse volume: fill a dense one, mesh that, and order the mesh by block.

use std::collections::BTreeSet;

use ndarray::{Array, Array2, Array3, Array4, Axis, RemoveAxis, Slice};

use super::dense::with_indices;
use super::mesh::Mesh;
use super::options::Options;
use crate::reference::Float;

/// The mesh of the blocks at `coords`, and its attributes. The blocks' arrays are stacked along z,
/// as `[8n, 8, 8]` and `[8n, 8, 8, C]`.
pub fn marching_cubes_blocks<T: Float>(
    coords: &[[i32; 3]],
    samples: &Array3<f32>,
    weights: Option<&Array3<f32>>,
    attributes: Option<&Array4<f32>>,
    options: &Options,
) -> (Mesh<T>, Option<Array2<f32>>) {
    let layers = [0, 1, 2].map(|axis| layers(coords.iter().map(|row| row[axis])));
    let indices = [0, 1, 2].map(|axis| {
        let first = |&layer: &i32| 8 * i64::from(layer) + options.index_offset[axis];
        layers[axis].iter().map(first).flat_map(|first| first..first + 8).collect()
    });
    let weights = weights.map(|weights| filled(coords, &layers, weights));
    let samples = filled(coords, &layers, samples);
    let mesh = with_indices(&samples, weights.as_ref(), indices, options);
    let mesh = ordered_by_block(&mesh, samples.dim(), options.index_offset);
    let carried = attributes.map(|all| mesh.carried(&filled(coords, &layers, all)));
    (mesh, carried)
}

/// The coordinates along one axis that the dense volume has. No cell reaches across an empty layer
/// of blocks, so one stands for any number of them.
fn layers(used: impl Iterator<Item = i32>) -> Vec<i32> {
    let mut layers: BTreeSet<_> = used.flat_map(|layer| [layer, layer + 1]).collect();
    layers.pop_last();
    layers.into_iter().collect()
}

/// The dense array, with NaN where no block is.
fn filled<D: RemoveAxis>(
    coords: &[[i32; 3]],
    layers: &[Vec<i32>; 3],
    stacked: &Array<f32, D>,
) -> Array<f32, D> {
    let mut shape = stacked.raw_dim();
    (0..3).for_each(|axis| shape[2 - axis] = 8 * layers[axis].len());
    let mut dense = Array::from_elem(shape, f32::NAN);
    for (row, block) in coords.iter().zip(stacked.axis_chunks_iter(Axis(0), 8)) {
        let mut place = dense.view_mut();
        for axis in 0..3 {
            let first = 8 * layers[axis].binary_search(&row[axis]).expect("a layer in use");
            place.slice_axis_inplace(Axis(2 - axis), Slice::from(first..first + 8));
        }
        place.assign(&block);
    }
    dense
}

/// A vertex belongs to its lower sample's block, and a face to that of its cell's lowest corner.
fn ordered_by_block<T: Float>(
    mesh: &Mesh<T>,
    (_, ny, nx): (usize, usize, usize),
    offset: [i64; 3],
) -> Mesh<T> {
    let by_cell = |cells: &Array2<i32>| {
        let mut order = Vec::from_iter(0..cells.nrows());
        let block =
            |n: usize, axis: usize| (i64::from(cells[[n, axis]]) - offset[axis]).div_euclid(8);
        order.sort_by_key(|&n| [block(n, 2), block(n, 1), block(n, 0)]);
        order
    };
    let (faces, cells) = (by_cell(&mesh.face_cells), by_cell(&mesh.cells));
    let mut vertices = Vec::from_iter(0..mesh.vertices.nrows());
    vertices.sort_by_key(|&vertex| {
        let sample = mesh.edges[[vertex, 0]] as usize;
        [sample / nx / ny / 8, sample / nx % ny / 8, sample % nx / 8]
    });
    let mut numbers = vec![0; vertices.len()];
    (0..).zip(&vertices).for_each(|(number, &vertex)| numbers[vertex] = number);
    let rows = Axis(0);
    Mesh {
        vertices: mesh.vertices.select(rows, &vertices),
        faces: mesh.faces.select(rows, &faces).mapv(|vertex| numbers[vertex as usize]),
        normals: mesh.normals.select(rows, &vertices),
        edges: mesh.edges.select(rows, &vertices),
        crossings: mesh.crossings.select(rows, &vertices),
        cells: mesh.cells.select(rows, &cells),
        face_counts: mesh.face_counts.select(rows, &cells),
        face_cells: mesh.face_cells.select(rows, &faces),
        unobserved: mesh.unobserved,
    }
}
