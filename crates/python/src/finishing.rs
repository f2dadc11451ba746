//! Finishing a mesh. Every array is a NumPy array `[N, 3]`.

use numpy::{PyArray1, PyReadonlyArray2};
use pointmill::Real;
use pointmill::finishing::{self, PartOptions, Surface};
use pyo3::prelude::*;

use crate::arguments::{Any, count};
use crate::engine::Engine;
use crate::error::exception;
use crate::files::columns::{collect, rows, triples};
use crate::fork::detached;

type Faces<'py> = PyReadonlyArray2<'py, i32>;
type Normals<'py> = Option<PyReadonlyArray2<'py, f32>>;

#[derive(FromPyObject)]
pub enum Vertices<'py> {
    F32(PyReadonlyArray2<'py, f32>),
    F64(PyReadonlyArray2<'py, f64>),
}

/// Gives the former index of each vertex, the faces, and the dropped parts and faces.
#[pyfunction]
pub fn keep_parts<'py>(
    py: Python<'py>,
    vertices: usize,
    faces: Faces<'py>,
    largest: bool,
    min_faces: i64,
) -> PyResult<(Any<'py>, Any<'py>, usize, usize)> {
    let options = PartOptions::default().largest(largest).min_faces(count("min_faces", min_faces)?);
    // Parts follow from the faces alone, and the caller picks the rows of its own arrays.
    let mut surface =
        Surface::new(collect(std::iter::repeat_n([0f32; 3], vertices))?, triples(faces)?);
    let kept = detached(py, || finishing::keep_parts(&mut surface, &options).map_err(exception))?;
    let indices = collect(kept.vertex_indices.iter().map(|&index| index as i32))?;
    let indices = PyArray1::from_vec(py, indices).into_any();
    Ok((indices, rows(py, surface.faces)?, kept.dropped_parts, kept.dropped_faces))
}

/// Gives the vertices and the normals.
#[pyfunction]
pub fn smooth<'py>(
    engine: &Engine,
    vertices: Vertices<'py>,
    faces: Faces<'py>,
    normals: Normals<'py>,
    rounds: i64,
) -> PyResult<(Any<'py>, Option<Any<'py>>)> {
    fn of<'py, T: Real + numpy::Element>(
        engine: &pointmill::Engine,
        vertices: PyReadonlyArray2<'py, T>,
        faces: Faces<'py>,
        normals: Normals<'py>,
        rounds: usize,
    ) -> PyResult<(Any<'py>, Option<Any<'py>>)> {
        let py = vertices.py();
        let mut surface = Surface::new(triples(vertices)?, triples(faces)?);
        surface.normals = normals.map(triples).transpose()?;
        detached(py, || finishing::smooth(engine, &mut surface, rounds).map_err(exception))?;
        let normals = surface.normals.map(|normals| rows(py, normals)).transpose()?;
        Ok((rows(py, surface.vertices)?, normals))
    }
    let (engine, rounds) = (engine.usable()?, count("rounds", rounds)?);
    match vertices {
        Vertices::F32(vertices) => of(engine, vertices, faces, normals, rounds),
        Vertices::F64(vertices) => of(engine, vertices, faces, normals, rounds),
    }
}

/// Gives the fields of Python's `Topology`.
#[pyfunction]
pub fn topology(
    py: Python<'_>,
    vertices: PyReadonlyArray2<'_, f64>,
    faces: Faces<'_>,
) -> PyResult<(usize, usize, usize, usize, bool)> {
    let surface = Surface::new(triples(vertices)?, triples(faces)?);
    let found = detached(py, || finishing::topology(&surface).map_err(exception))?;
    let is_watertight = found.is_watertight();
    Ok((
        found.parts,
        found.open_edges,
        found.non_manifold_edges,
        found.collapsed_faces,
        is_watertight,
    ))
}
