//! Meshing a volume: each cell in turn names the grid edges of its faces.

mod field;
mod frame;
mod options;
mod table;

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use ndarray::{Array1, Array2, Array3, Array4};

use super::Float;
use super::float::apply;
use super::packing::matrix;
use field::{Field, GridEdge, Place};
pub use frame::Placement;
use frame::{Frame, cross, normalise};
pub use options::Options;

static TABLE: LazyLock<Vec<Vec<[table::Edge; 3]>>> =
    LazyLock::new(|| (0..256).map(table::triangles).collect());

/// As [`pointmill::Mesh`], with every optional array.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Mesh<T> {
    pub vertices: Array2<T>,
    pub faces: Array2<i32>,
    pub normals: Array2<f32>,
    pub edges: Array2<i64>,
    /// Where the level lies on each vertex's edge.
    pub crossings: Array1<f32>,
    /// The cells that gave faces, before any clean-up.
    pub cells: Array2<i32>,
    pub face_counts: Array1<i32>,
    pub unobserved: usize,
}

/// The surface where `samples` (`[nz, ny, nx]`) cross the level.
pub fn marching_cubes<T: Float>(
    samples: &Array3<f32>,
    weights: Option<&Array3<f32>>,
    options: &Options,
) -> Mesh<T> {
    let field = Field::new(samples, weights, options);
    let frame = Frame::new(&options.placement);
    let (mut faces, mut cells, mut face_counts) = (Vec::new(), Vec::new(), Vec::new());
    let ((nz, ny, nx), mut unobserved) = (samples.dim(), 0);
    for (z, y, x) in ndarray::indices([nz, ny, nx].map(|n| n.saturating_sub(1))) {
        let Some(of_cell) = cell_faces(&field, [x, y, z]) else {
            let sides = corners([x, y, z]).map(|corner| field.is_inside(corner));
            unobserved += usize::from(sides.contains(&Some(true)) && sides.contains(&Some(false)));
            continue;
        };
        if !of_cell.is_empty() {
            cells.extend(field.index([x, y, z]).map(|index| index as i32));
            face_counts.push(of_cell.len() as i32);
        }
        let wind = |[a, b, c]: [GridEdge; 3]| if frame.mirrors { [a, c, b] } else { [a, b, c] };
        faces.extend(of_cell.into_iter().map(wind));
    }
    if options.clean_up {
        faces = weld::<T>(&field, &faces);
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

/// The faces that stay when each vertex on a sample gives way to the first vertex on that sample.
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
    faces
        .iter()
        .map(|face| face.map(welded))
        .filter(|[a, b, c]| a != b && b != c && a != c)
        .collect()
}

impl<T: Float> Mesh<T> {
    /// `[V, C]`: the volume's `attributes` (`[nz, ny, nx, C]`) at the vertices.
    pub fn carried(&self, attributes: &Array4<f32>) -> Array2<f32> {
        let (_, ny, nx, channels) = attributes.dim();
        Array2::from_shape_fn((self.edges.nrows(), channels), |(vertex, channel)| {
            let [a, b] = [0, 1].map(|end| {
                let sample = self.edges[[vertex, end]] as usize;
                attributes[[sample / nx / ny, sample / nx % ny, sample % nx, channel]]
            });
            (a + self.crossings[vertex] * (b - a)).canonical()
        })
    }

    /// `[F, 3, 3]`: the corners of each face.
    pub fn corners(&self) -> Array3<T> {
        Array3::from_shape_fn((self.faces.nrows(), 3, 3), |(face, corner, axis)| {
            self.vertices[[self.faces[[face, corner]] as usize, axis]]
        })
    }

    /// `[F, 3]`: the unit normal of each face, or zeros where it has none.
    pub fn flat_normals(&self) -> Array2<f32> {
        let corners = self.corners();
        let normals = corners.outer_iter().flat_map(|face| {
            let side = |to: usize| [0, 1, 2].map(|axis| face[[to, axis]] - face[[0, axis]]);
            normalise(cross(side(1), side(2))).unwrap_or([0.0; 3])
        });
        matrix(normals.collect(), 3)
    }
}
