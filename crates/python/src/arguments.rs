//! Python values as options, with errors that name the argument.

use std::fmt::Display;

use pointmill::{Grid, Image, PerAxis, Rule};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};

pub type Any<'py> = Bound<'py, PyAny>;

pub fn invalid(name: &str, value: impl Display, rule: impl Display) -> PyErr {
    PyValueError::new_err(format!("{name} is {value}, but {rule}"))
}

fn is_number(value: &Any<'_>) -> bool {
    value.is_instance_of::<PyFloat>() || value.is_instance_of::<PyInt>()
}

/// An array of any library as Python numbers, and anything else as it is.
fn plain<'py>(value: &Any<'py>) -> PyResult<Any<'py>> {
    // The usual values skip the search, whose failure takes microseconds.
    if is_number(value) || value.is_instance_of::<PyTuple>() || value.is_instance_of::<PyList>() {
        return Ok(value.clone());
    }
    value.getattr_opt("tolist")?.map_or_else(|| Ok(value.clone()), |tolist| tolist.call0())
}

/// `value` as a `T`, which the error calls `expected`.
pub fn extract<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Any<'py>,
    expected: &str,
) -> PyResult<T> {
    let refuse =
        |_| PyTypeError::new_err(format!("{name} is {value:?}, but it must be {expected}"));
    plain(value)?.extract().map_err(refuse)
}

pub fn count(name: &str, value: i64) -> PyResult<usize> {
    value.try_into().map_err(|_| invalid(name, value, "it must not be negative"))
}

/// The one of `choices` that is called `value`.
pub fn choice<T: Copy>(name: &str, value: &str, choices: &[(&str, T)]) -> PyResult<T> {
    let found = choices.iter().find(|(word, _)| *word == value);
    found.map(|&(_, chosen)| chosen).ok_or_else(|| {
        let words: Vec<_> = choices.iter().map(|(word, _)| format!("{word:?}")).collect();
        let rule = format!("it must be one of {}", words.join(", "));
        invalid(name, format_args!("{value:?}"), rule)
    })
}

pub fn one_or_many<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Any<'py>,
    expected: &str,
) -> PyResult<Vec<T>> {
    let value = &plain(value)?;
    match is_number(value) {
        true => Ok(vec![extract(name, value, expected)?]),
        false => extract(name, value, expected),
    }
}

pub fn per_axis(name: &str, value: &Any<'_>) -> PyResult<PerAxis> {
    Ok(one_or_many::<f64>(name, value, "a number or a sequence of numbers")?.into())
}

pub fn counts(name: &str, value: &Any<'_>) -> PyResult<Vec<usize>> {
    let given = one_or_many(name, value, "an integer or a sequence of them")?;
    given.into_iter().map(|each| count(name, each)).collect()
}

pub fn dimensions(value: Option<Any<'_>>) -> PyResult<Option<usize>> {
    value.map(|axes| count("dimensions", extract("dimensions", &axes, "an integer")?)).transpose()
}

pub fn splits(batch_splits: Option<Any<'_>>) -> PyResult<Option<Vec<i64>>> {
    let extract = |splits| extract("batch_splits", &splits, "a sequence of integers");
    batch_splits.map(extract).transpose()
}

pub fn image(image_size: &Any<'_>) -> PyResult<Image> {
    let [height, width] = extract("image_size", image_size, "a pair of integers (height, width)")?;
    Ok(Image { height: count("image height", height)?, width: count("image width", width)? })
}

/// The focal lengths and the principal point of OpenCV's camera matrix.
pub fn intrinsics(value: &Any<'_>) -> PyResult<([f64; 2], [f64; 2])> {
    let matrix: [[f64; 3]; 3] = extract("intrinsics", value, "a 3 x 3 matrix")?;
    let [[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]] = matrix else {
        let rule = "it must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]";
        return Err(invalid("intrinsics", format_args!("{matrix:?}"), rule));
    };
    Ok(([fx, fy], [cx, cy]))
}

/// The upper three rows of a 3 × 4 or 4 × 4 matrix.
pub fn affine(name: &str, value: &Any<'_>) -> PyResult<[[f64; 4]; 3]> {
    match extract::<Vec<[f64; 4]>>(name, value, "a 3 x 4 or 4 x 4 matrix")?[..] {
        [a, b, c] | [a, b, c, [0.0, 0.0, 0.0, 1.0]] => Ok([a, b, c]),
        ref rows => {
            let rule = "it must have three rows, or a fourth that is [0, 0, 0, 1]";
            Err(invalid(name, format_args!("{rows:?}"), rule))
        }
    }
}

/// Calls a builder's `setter` if there is a value.
pub fn set<B, V>(builder: B, value: Option<V>, setter: impl FnOnce(B, V) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

pub fn rule(name: &str, column: i64, seed: i128) -> PyResult<Rule> {
    let column = count("column", column)?;
    let seed = seed.try_into().map_err(|_| invalid("seed", seed, "it must be 0 to 2**64 - 1"))?;
    let rules = [
        ("center", Rule::Center),
        ("corner", Rule::Corner),
        ("first", Rule::First),
        ("lowest", Rule::Lowest(column)),
        ("highest", Rule::Highest(column)),
        ("random", Rule::Random(seed)),
    ];
    choice("rule", name, &rules)
}

/// `cell_size`, `origin`, `range`, `cell_counts` and `dimensions`.
pub type GridArguments<'py> =
    (Option<Any<'py>>, Option<Any<'py>>, Option<Any<'py>>, Option<Any<'py>>, Option<Any<'py>>);

pub fn grid((size, origin, range, cells, axes): GridArguments<'_>) -> PyResult<Grid> {
    let corners = |range: Any<'_>| -> PyResult<_> {
        let [min, max]: [Any<'_>; 2] = extract("range", &range, "a pair (min, max)")?;
        Ok((per_axis("range min", &min)?, per_axis("range max", &max)?))
    };
    let mut grid = match (size, cells, range.map(corners).transpose()?) {
        (Some(size), None, range) => {
            let grid = Grid::new(per_axis("cell_size", &size)?);
            set(grid, range, |grid, (min, max)| grid.range(min, max))
        }
        (None, Some(cells), Some((min, max))) => {
            Grid::from_counts(min, max, counts("cell_counts", &cells)?)
        }
        _ => {
            let message = "a grid takes either cell_size, or cell_counts with a range";
            return Err(PyTypeError::new_err(message));
        }
    };
    if let Some(origin) = origin {
        grid = grid.origin(per_axis("origin", &origin)?);
    }
    Ok(set(grid, dimensions(axes)?, Grid::dimensions))
}
