//! Reading and writing points.

use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use pointmill_io::{Attribute, Cloud, Coordinates, Encoding, PointReader, WriteOptions};
use pyo3::prelude::*;

use super::columns::{Columns, to_attributes, to_columns, to_coordinates, to_points};
use super::reading::{ReadArguments, Source, SourceArguments, read_options};
use crate::arguments::{Any, choice, invalid, set};
use crate::error::file_exception;
use crate::fork::detached;

/// Points as they were read, with all that their files state and that writing should keep.
#[pyclass(frozen, module = "pointmill._native")]
pub struct PointFile(pub(super) Cloud);

#[pymethods]
impl PointFile {
    /// The other half of `metadata`.
    #[new]
    fn new(metadata: &[u8], len: usize, columns: Columns<'_>) -> PyResult<Self> {
        let mut cloud = with_columns(None, unplaced(len), to_attributes(columns)?)?;
        cloud.set_metadata(metadata).map_err(file_exception)?;
        Ok(Self(cloud))
    }

    /// What still holds of the files' statements for `len` points that have these columns now.
    fn metadata(&self, len: usize, columns: Columns<'_>) -> PyResult<Vec<u8>> {
        Ok(with_columns(Some(&self.0), unplaced(len), to_attributes(columns)?)?.metadata())
    }

    fn points<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        to_points(py, self.0.coordinates())
    }

    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Columns<'py>> {
        to_columns(py, detached(py, || Ok(self.0.attributes().into_owned()))?)
    }

    fn crs(&self) -> Option<&str> {
        self.0.crs()
    }

    fn select(&self, py: Python<'_>, rows: PyReadonlyArray1<'_, usize>) -> PyResult<Self> {
        let rows = rows.as_slice()?;
        if let Some(row) = rows.iter().find(|&&row| row >= self.0.len()) {
            return Err(invalid("a row", row, format_args!("there are {} points", self.0.len())));
        }
        detached(py, || Ok(Self(self.0.select(rows))))
    }
}

/// Python's `Cloud` has the positions, and gives them again for writing.
fn unplaced(len: usize) -> Coordinates {
    Coordinates::F32(vec![[0.0; 3]; len])
}

fn with_columns(
    source: Option<&Cloud>,
    coordinates: Coordinates,
    attributes: Vec<Attribute>,
) -> PyResult<Cloud> {
    let nothing = Cloud::new(unplaced(0));
    source.unwrap_or(&nothing).edited(coordinates, attributes).map_err(file_exception)
}

/// Whether a file's coordinates are f32, from its header.
#[pyfunction]
pub fn stores_f32(py: Python<'_>, path: PathBuf, options: ReadArguments) -> PyResult<bool> {
    let options = read_options(options)?;
    let reader = detached(py, || PointReader::open(path, &options).map_err(file_exception))?;
    Ok(matches!(reader.empty_cloud().coordinates(), Coordinates::F32(_)))
}

/// The points of all files, and the warnings about them.
#[pyfunction]
pub fn read_points(
    py: Python<'_>,
    source: SourceArguments<'_>,
) -> PyResult<(PointFile, Vec<String>)> {
    let source = Source::new(source)?;
    detached(py, || {
        let mut files = source.open()?;
        Ok((PointFile(files.read_all().map_err(file_exception)?), files.warnings()))
    })
}

/// Writes `points` (`[N, 3]`). Returns the names of what the format could not hold, and warnings.
#[pyfunction]
pub fn write_points(
    path: PathBuf,
    source: Option<PyRef<'_, PointFile>>,
    points: Any<'_>,
    attributes: Columns<'_>,
    crs: Option<&str>,
    narrow: bool,
    scale: Option<f64>,
    encoding: Option<&str>,
) -> PyResult<(Vec<String>, Vec<String>)> {
    use Encoding::{Ascii, Binary, Compressed};
    let encodings = [("binary", Binary), ("ascii", Ascii), ("compressed", Compressed)];
    let encoding = encoding.map(|name| choice("encoding", name, &encodings)).transpose()?;
    let options = set(WriteOptions::default().narrow(narrow), encoding, WriteOptions::encoding);
    let options = set(options, scale, WriteOptions::scale);
    let (coordinates, attributes) = (to_coordinates(&points)?, to_attributes(attributes)?);
    let source = source.as_ref().map(|file| &file.0);
    detached(points.py(), || {
        let mut cloud = with_columns(source, coordinates, attributes)?;
        cloud.set_crs(crs);
        let written = pointmill_io::write_points(path, &cloud, &options).map_err(file_exception)?;
        Ok((written.dropped, written.warnings))
    })
}
