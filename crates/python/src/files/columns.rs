//! Between the columns of a cloud and NumPy's arrays.

use numpy::prelude::*;
use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pointmill_core::host_collect;
use pointmill_io::{Attribute, Coordinates, Values};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arguments::Any;
use crate::error::exception;

/// Each attribute's name, with a NumPy array or a list of strings.
pub type Columns<'py> = Vec<(String, Any<'py>)>;

macro_rules! columns {
    ($($variant:ident),*) => {
        fn to_python(py: Python<'_>, values: Values) -> PyResult<Any<'_>> {
            match values {
                $(Values::$variant(numbers) => Ok(numbers.into_pyarray(py).into_any()),)*
                Values::Text(text) => text.into_pyobject(py),
                other => Err(PyTypeError::new_err(format!("{} has no dtype", other.type_name()))),
            }
        }

        fn from_python(column: &Any<'_>) -> PyResult<Values> {
            $(if let Ok(numbers) = column.extract::<PyReadonlyArray1<'_, _>>() {
                return Ok(Values::$variant(collect(numbers.as_array().iter().copied())?));
            })*
            Ok(Values::Text(column.extract()?))
        }
    };
}

columns!(U8, I8, U16, I16, U32, I32, U64, I64, F32, F64);

pub fn to_columns(py: Python<'_>, attributes: Vec<Attribute>) -> PyResult<Columns<'_>> {
    attributes.into_iter().map(|one| Ok((one.name, to_python(py, one.values)?))).collect()
}

pub fn to_attributes(columns: Columns<'_>) -> PyResult<Vec<Attribute>> {
    columns.iter().map(|(name, values)| Ok(Attribute::new(name, from_python(values)?))).collect()
}

/// The rows of an `[N, 3]` array.
pub fn triples<T: numpy::Element + Copy>(array: PyReadonlyArray2<'_, T>) -> PyResult<Vec<[T; 3]>> {
    collect(array.as_array().outer_iter().map(|row| [row[0], row[1], row[2]]))
}

/// Raises `MemoryError` where `Iterator::collect` would end the interpreter.
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> PyResult<Vec<T>> {
    host_collect(items).map_err(exception)
}

pub fn to_coordinates(points: &Any<'_>) -> PyResult<Coordinates> {
    Ok(match points.extract() {
        Ok(points) => Coordinates::F32(triples(points)?),
        Err(_) => Coordinates::F64(triples(points.extract()?)?),
    })
}

/// The way back from [`triples`].
pub fn rows<T: numpy::Element>(py: Python<'_>, triples: Vec<[T; 3]>) -> PyResult<Any<'_>> {
    let shape = [triples.len(), 3];
    Ok(triples.into_flattened().into_pyarray(py).reshape(shape)?.into_any())
}

pub fn to_points<'py>(py: Python<'py>, coordinates: &Coordinates) -> PyResult<Any<'py>> {
    match coordinates {
        Coordinates::F32(points) => rows(py, collect(points.iter().copied())?),
        Coordinates::F64(points) => rows(py, collect(points.iter().copied())?),
    }
}
