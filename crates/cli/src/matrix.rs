//! Between the clouds and arrays of files and the arrays of the engine.

use anyhow::{Result, bail};
use ndarray::Dimension;
use pointmill::{DeviceArray, Element};
use pointmill_io::{Array, Cloud, Values};

use crate::inputs::FileRows;

/// A type that both the engine and the files know.
pub trait Storable: Element {
    fn values(elements: Vec<Self>) -> Values;
}

impl<T: Element> Storable for T
where
    Vec<T>: Into<Values>,
{
    fn values(elements: Vec<Self>) -> Values {
        elements.into()
    }
}

/// The names of the attributes that hold numbers.
pub fn numeric_names(cloud: &Cloud) -> Vec<String> {
    let attributes = cloud.select(&[]).attributes().into_owned().into_iter();
    attributes
        .filter(|attribute| !matches!(attribute.values, Values::Text(_)))
        .map(|attribute| attribute.name)
        .collect()
}

/// The values of an attribute that a flag names.
pub fn numeric_attribute(cloud: &Cloud, name: &str) -> Result<Vec<f64>> {
    match cloud.numbers(name) {
        Some(values) => Ok(values),
        None => match numeric_names(cloud).join(", ").as_str() {
            "" => bail!("the points have no attribute {name:?}, only x, y and z"),
            names => bail!("the points have no numeric attribute {name:?}; they have: {names}"),
        },
    }
}

/// A result as an array for a NumPy file.
pub fn download<T: Storable, D: Dimension>(result: &DeviceArray<T, D>) -> Result<Array> {
    Ok(Array::new(result.shape(), T::values(result.to_vec()?))?)
}

/// A result of point indices as an array, in which they count the files' rows.
pub fn download_indices<D: Dimension>(
    result: &DeviceArray<i32, D>,
    rows: &FileRows,
) -> Result<Array> {
    Ok(Array::new(result.shape(), rows.renumber(result.to_vec()?))?)
}

/// The rows of an `[N, 3]` result, read as any type of the elements' size.
pub fn triples<T: Element, U: Element>(
    result: &DeviceArray<T, ndarray::Ix2>,
) -> Result<Vec<[U; 3]>> {
    Ok(bytemuck::cast_vec(result.to_vec()?))
}
