//! Point files.

use std::path::PathBuf;

use numpy::prelude::*;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pointmill_io::{
    Attribute, Cloud, Coordinates, Decimal, Encoding, PointReader, ReadOptions, Values,
    WriteOptions, read_points,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arguments::{Any, choice, invalid, set};
use crate::error::file_exception;
use crate::fork::detached;

/// `columns`, `delimiter`, `decimal` and `array`.
type ReadArguments = (Option<Vec<String>>, Option<String>, Option<String>, Option<String>);

fn read_options((columns, delimiter, decimal, array): ReadArguments) -> PyResult<ReadOptions> {
    let mut options = set(ReadOptions::default(), columns, ReadOptions::columns);
    if let Some(delimiter) = delimiter {
        let &[byte] = delimiter.as_bytes() else {
            let rule = "it must be one ASCII character";
            return Err(invalid("delimiter", format_args!("{delimiter:?}"), rule));
        };
        options = options.delimiter(byte);
    }
    if let Some(decimal) = decimal {
        let marks = [("point", Decimal::Point), ("comma", Decimal::Comma)];
        options = options.decimal(choice("decimal", &decimal, &marks)?);
    }
    Ok(set(options, array, ReadOptions::array))
}

/// Whether a file's coordinates are f32, from its header.
#[pyfunction]
pub fn stores_f32(py: Python<'_>, path: PathBuf, options: ReadArguments) -> PyResult<bool> {
    let options = read_options(options)?;
    let reader = detached(py, || PointReader::open(path, &options).map_err(file_exception))?;
    Ok(matches!(reader.empty_cloud().coordinates(), Coordinates::F32(_)))
}

/// A file's points as they were read, with the header that writing them should keep.
#[pyclass(frozen, module = "pointmill._native")]
pub struct PointFile(Cloud);

#[pymethods]
impl PointFile {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, options: ReadArguments) -> PyResult<Self> {
        let options = read_options(options)?;
        detached(py, || read_points(path, &options).map(Self).map_err(file_exception))
    }

    fn points<'py>(&self, py: Python<'py>) -> PyResult<Any<'py>> {
        fn rows<'py, T: numpy::Element>(py: Python<'py>, points: &[[T; 3]]) -> PyResult<Any<'py>> {
            let flat = PyArray1::from_slice(py, points.as_flattened());
            Ok(flat.reshape([points.len(), 3])?.into_any())
        }
        match self.0.coordinates() {
            Coordinates::F32(points) => rows(py, points),
            Coordinates::F64(points) => rows(py, points),
        }
    }

    fn attributes<'py>(&self, py: Python<'py>) -> PyResult<Vec<(String, Any<'py>)>> {
        let attributes = detached(py, || Ok(self.0.attributes().into_owned()))?;
        attributes.into_iter().map(|one| Ok((one.name, to_python(py, one.values)?))).collect()
    }

    fn select(&self, py: Python<'_>, rows: PyReadonlyArray1<'_, usize>) -> PyResult<Self> {
        let rows = rows.as_slice()?;
        if let Some(row) = rows.iter().find(|&&row| row >= self.0.len()) {
            return Err(invalid("a row", row, format_args!("there are {} points", self.0.len())));
        }
        detached(py, || Ok(Self(self.0.select(rows))))
    }
}

macro_rules! columns {
    ($($variant:ident),*) => {
        /// A NumPy array, or a list of strings.
        fn to_python(py: Python<'_>, values: Values) -> PyResult<Any<'_>> {
            match values {
                $(Values::$variant(numbers) => Ok(numbers.into_pyarray(py).into_any()),)*
                Values::Text(text) => text.into_pyobject(py),
                other => Err(PyTypeError::new_err(format!("{} has no dtype", other.type_name()))),
            }
        }

        fn from_python(column: &Any<'_>) -> PyResult<Values> {
            $(if let Ok(numbers) = column.extract::<PyReadonlyArray1<'_, _>>() {
                return Ok(Values::$variant(numbers.as_array().to_vec()));
            })*
            Ok(Values::Text(column.extract()?))
        }
    };
}

columns!(U8, I8, U16, I16, U32, I32, U64, I64, F32, F64);

fn coordinates(points: &Any<'_>) -> PyResult<Coordinates> {
    fn rows<T: numpy::Element + Copy>(points: PyReadonlyArray2<'_, T>) -> Vec<[T; 3]> {
        points.as_array().rows().into_iter().map(|row| [row[0], row[1], row[2]]).collect()
    }
    Ok(match points.extract() {
        Ok(points) => Coordinates::F32(rows(points)),
        Err(_) => Coordinates::F64(rows(points.extract()?)),
    })
}

/// `source` with these coordinates and just these attributes. What is unchanged is left alone, so
/// that LAS records stay as they were.
fn edited(
    source: Option<&Cloud>,
    coordinates: Coordinates,
    attributes: Vec<Attribute>,
) -> pointmill_io::Result<Cloud> {
    let Some(source) = source else {
        let mut cloud = Cloud::new(coordinates);
        attributes.into_iter().try_for_each(|attribute| cloud.set_attribute(attribute))?;
        return Ok(cloud);
    };
    let (mut cloud, before) = (source.clone(), source.attributes());
    if before.iter().any(|old| attributes.iter().all(|new| new.name != old.name)) {
        // Appending keeps the header, and only the attributes that both clouds have.
        let names = attributes.iter().map(|new| Attribute::new(&new.name, new.values.select(&[])));
        cloud.append([edited(None, Coordinates::F32(Vec::new()), names.collect())?]);
    }
    cloud.set_coordinates(coordinates)?;
    let mut changed = attributes.into_iter().filter(|attribute| !before.contains(attribute));
    changed.try_for_each(|attribute| cloud.set_attribute(attribute))?;
    Ok(cloud)
}

/// Writes `points` (`[N, 3]`), and returns the names of what the format could not hold.
#[pyfunction]
pub fn write_points(
    path: PathBuf,
    source: Option<PyRef<'_, PointFile>>,
    points: Any<'_>,
    attributes: Vec<(String, Any<'_>)>,
    narrow: bool,
    scale: Option<f64>,
    encoding: Option<&str>,
) -> PyResult<Vec<String>> {
    use Encoding::{Ascii, Binary, Compressed};
    let encodings = [("binary", Binary), ("ascii", Ascii), ("compressed", Compressed)];
    let encoding = encoding.map(|name| choice("encoding", name, &encodings)).transpose()?;
    let options = set(WriteOptions::default().narrow(narrow), encoding, WriteOptions::encoding);
    let options = set(options, scale, WriteOptions::scale);
    let column =
        |(name, values): &(String, Any<'_>)| Ok(Attribute::new(name, from_python(values)?));
    let attributes = attributes.iter().map(column).collect::<PyResult<_>>()?;
    let (source, coordinates) = (source.as_ref().map(|file| &file.0), coordinates(&points)?);
    detached(points.py(), || {
        let cloud = edited(source, coordinates, attributes).map_err(file_exception)?;
        Ok(pointmill_io::write_points(path, &cloud, &options).map_err(file_exception)?.dropped)
    })
}
