//! Reading volumes and writing meshes.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray3, PyReadonlyArray2};
use pointmill_io::{Mesh, ReadOptions, Space, WriteOptions};
use pyo3::prelude::*;

use super::columns::{collect, to_coordinates, triples};
use crate::arguments::{Any, choice, invalid, set};
use crate::error::file_exception;
use crate::fork::detached;

const SPACES: [(&str, Space); 2] = [("mm", Space::Millimeters), ("ras", Space::Ras)];

type Samples<'py> = Bound<'py, PyArray3<f32>>;
/// The values, the weights, the affine and the space.
type Volume<'py> =
    (Samples<'py>, Option<Samples<'py>>, Option<[[f64; 4]; 3]>, Option<&'static str>);

#[pyfunction]
pub fn read_volume(
    py: Python<'_>,
    path: PathBuf,
    array: Option<String>,
    volume: Option<i64>,
    label: Option<i64>,
) -> PyResult<Volume<'_>> {
    let index = volume.map(|index| crate::arguments::count("volume", index)).transpose()?;
    let options = set(ReadOptions::default(), array, ReadOptions::array);
    let options = set(options, index.map(|index| index as u64), ReadOptions::volume);
    let options = set(options, label, ReadOptions::label);
    let read = detached(py, || pointmill_io::read_volume(path, &options).map_err(file_exception))?;
    let space = SPACES.iter().find(|(_, space)| *space == read.space).map(|&(name, _)| name);
    let weights = read.weights.map(|weights| weights.into_pyarray(py));
    Ok((read.values.into_pyarray(py), weights, read.affine, space))
}

/// Every array is `[N, 3]`.
#[pyfunction]
pub fn write_mesh(
    path: PathBuf,
    vertices: Any<'_>,
    faces: PyReadonlyArray2<'_, i64>,
    normals: Option<PyReadonlyArray2<'_, f32>>,
    colors: Option<PyReadonlyArray2<'_, u8>>,
    space: Option<&str>,
    narrow: bool,
) -> PyResult<()> {
    let faces = triples(faces)?;
    if let Some(index) = faces.as_flattened().iter().find(|&&index| u32::try_from(index).is_err()) {
        return Err(invalid("an index in faces", index, "it must be that of a vertex"));
    }
    let faces = collect(faces.into_iter().map(|face| face.map(|index| index as u32)))?;
    let mut mesh = Mesh::new(to_coordinates(&vertices)?, faces);
    mesh.normals = normals.map(triples).transpose()?;
    mesh.colors = colors.map(triples).transpose()?;
    mesh.space = space.map_or(Ok(Space::Unknown), |name| choice("space", name, &SPACES))?;
    let options = WriteOptions::default().narrow(narrow);
    detached(vertices.py(), || {
        pointmill_io::write_mesh(path, &mesh, &options).map_err(file_exception)
    })
}
