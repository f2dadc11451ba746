//! Meshing a dense volume: each cell in turn names the grid edges of its faces.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use ndarray::Array3;

use super::field::{Field, GridEdge, Indices, Place};
use super::frame::Frame;
use super::mesh::Mesh;
use super::options::Options;
use super::table;
use crate::reference::Float;
use crate::reference::float::apply;
use crate::reference::packing::matrix;

static TABLE: LazyLock<Vec<Vec<[table::Edge; 3]>>> =
    LazyLock::new(|| (0..256).map(table::triangles).collect());

/// The surface where `samples` (`[nz, ny, nx]`) cross the level.
pub fn marching_cubes<T: Float>(
    samples: &Array3<f32>,
    weights: Option<&Array3<f32>>,
    options: &Options,
) -> Mesh<T> {
    let along =
        |axis: usize| (options.index_offset[axis]..).take(samples.shape()[2 - axis]).collect();
    with_indices(samples, weights, [0, 1, 2].map(along), options)
}

/// The same, where `indices` take the place of the index offset.
pub(super) fn with_indices<T: Float>(
    samples: &Array3<f32>,
    weights: Option<&Array3<f32>>,
    indices: Indices,
    options: &Options,
) -> Mesh<T> {
    let field = Field::new(samples, weights, indices, options);
    let frame = Frame::new(&options.placement);
    let (mut faces, mut cells, mut face_counts) = (Vec::new(), Vec::new(), Vec::new());
    let ((nz, ny, nx), mut face_cells, mut unobserved) = (samples.dim(), Vec::new(), 0);
    for (z, y, x) in ndarray::indices([nz, ny, nx].map(|n| n.saturating_sub(1))) {
        let Some(of_cell) = cell_faces(&field, [x, y, z]) else {
            let sides = corners([x, y, z]).map(|corner| field.is_inside(corner));
            unobserved += usize::from(sides.contains(&Some(true)) && sides.contains(&Some(false)));
            continue;
        };
        let cell = field.index([x, y, z]).map(|index| index as i32);
        face_cells.extend(of_cell.iter().map(|_| cell));
        if !of_cell.is_empty() {
            cells.extend(cell);
            face_counts.push(of_cell.len() as i32);
        }
        let wind = |[a, b, c]: [GridEdge; 3]| if frame.mirrors { [a, c, b] } else { [a, b, c] };
        faces.extend(of_cell.into_iter().map(wind));
    }
    if options.clean_up {
        let welded = weld::<T>(&field, &faces).into_iter().zip(face_cells);
        (faces, face_cells) = welded.filter(|([a, b, c], _)| a != b && b != c && a != c).unzip();
    }
    let edges = used_edges(&faces);
    let number = |edge| edges.binary_search(edge).expect("a used edge") as i32;
    let vertex = |&edge: &GridEdge| {
        frame.affine.map(|row| apply(row, field.grid_position::<T>(edge)).canonical())
    };
    let ends = |edge: &GridEdge| edge.ends().map(|[x, y, z]| ((z * ny + y) * nx + x) as i64);
    Mesh {
        vertices: matrix(edges.iter().flat_map(vertex).collect(), 3),
        faces: matrix(faces.iter().flatten().map(number).collect(), 3),
        normals: matrix(edges.iter().flat_map(|&edge| field.normal(edge, &frame)).collect(), 3),
        edges: matrix(edges.iter().flat_map(ends).collect(), 2),
        crossings: edges.iter().map(|&edge| field.crossing(edge)).collect(),
        cells: matrix(cells, 3),
        face_counts: face_counts.into(),
        face_cells: matrix(face_cells.concat(), 3),
        unobserved,
    }
}

fn corners([x, y, z]: Place) -> [Place; 8] {
    std::array::from_fn(|number| [x + number % 2, y + number / 2 % 2, z + number / 4])
}

/// `None` if a corner is unobserved.
fn cell_faces(field: &Field, cell: Place) -> Option<Vec<[GridEdge; 3]>> {
    let (corners, mut case) = (corners(cell), 0);
    for (number, &corner) in corners.iter().enumerate() {
        case |= usize::from(field.is_inside(corner)?) << number;
    }
    let in_grid = |(lower, axis): table::Edge| GridEdge::new(corners[lower], axis);
    Some(TABLE[case].iter().map(|triangle| triangle.map(in_grid)).collect())
}

/// In the order of the vertices.
fn used_edges(faces: &[[GridEdge; 3]]) -> Vec<GridEdge> {
    faces.iter().flatten().copied().collect::<BTreeSet<_>>().into_iter().collect()
}

/// The faces when each vertex on a sample gives way to the first vertex on that sample.
fn weld<T: Float>(field: &Field, faces: &[[GridEdge; 3]]) -> Vec<[GridEdge; 3]> {
    let landing = |edge: GridEdge| {
        let position = field.grid_position::<T>(edge);
        edge.ends().into_iter().find(|&end| field.index(end).map(|n| T::of(n as f64)) == position)
    };
    let mut first_on = HashMap::new();
    for edge in used_edges(faces) {
        if let Some(sample) = landing(edge) {
            first_on.entry(sample).or_insert(edge);
        }
    }
    let welded = |edge: GridEdge| landing(edge).map_or(edge, |sample| first_on[&sample]);
    faces.iter().map(|face| face.map(welded)).collect()
}
