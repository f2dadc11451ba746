//! Between the clouds and arrays of files and the arrays of the engine.

use anyhow::{Result, bail};
use ndarray::{ArrayView2, Dimension};
use pointmill::{DeviceArray, Element, Real};
use pointmill_io::{Array, Cloud, Values};
use rayon::prelude::*;

use crate::inputs::Piece;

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

/// A type that coordinates are computed in.
pub trait Float:
    Real + Storable + Default + std::ops::Sub<Output = Self> + std::ops::Div<Output = Self>
{
    fn round_from(value: f64) -> Self;
}

impl Float for f32 {
    fn round_from(value: f64) -> Self {
        value as f32
    }
}

impl Float for f64 {
    fn round_from(value: f64) -> Self {
        value
    }
}

/// Rows of x, y, z and some attributes. The memory is kept from one filling to the next.
pub struct Matrix<T> {
    attributes: Vec<String>,
    elements: Vec<T>,
}

impl<T: Float> Matrix<T> {
    pub fn new(attributes: Vec<String>) -> Self {
        Self { attributes, elements: Vec::new() }
    }

    /// An attribute that is missing or is text gives NaN.
    pub fn fill(&mut self, pieces: &[Piece]) -> ArrayView2<'_, T> {
        let width = 3 + self.attributes.len();
        let rows: usize = pieces.iter().map(|piece| piece.cloud.len()).sum();
        if self.elements.len() < rows * width {
            // Fresh zeros are mapped on first use, by all cores, where growing would copy on one.
            self.elements = Vec::new();
            self.elements = vec![T::default(); rows * width * 3 / 2];
        }
        let mut rest = &mut self.elements[..];
        let mut take = |piece: &Piece| rest.split_off_mut(..piece.cloud.len() * width);
        let blocks: Vec<_> = pieces.iter().filter_map(&mut take).collect();
        let attributes = &self.attributes;
        blocks.into_par_iter().zip(pieces).for_each(|(block, Piece { cloud, .. })| {
            for (row, point) in block.chunks_exact_mut(width).zip(cloud.coordinates().iter()) {
                row[..3].copy_from_slice(&point.map(T::round_from));
            }
            for (column, name) in (3..).zip(attributes) {
                let values = cloud.attribute(name).and_then(|values| values.to_f64());
                let values = values.into_iter().flatten().chain(std::iter::repeat(f64::NAN));
                for (row, value) in block.chunks_exact_mut(width).zip(values) {
                    row[column] = T::round_from(value);
                }
            }
        });
        ArrayView2::from_shape((rows, width), &self.elements[..rows * width])
            .expect("rows of one width")
    }
}

pub fn is_numeric(values: &Values) -> bool {
    !matches!(values, Values::Text(_))
}

/// The names of the attributes that hold numbers.
pub fn numeric_names(cloud: &Cloud) -> Vec<String> {
    let attributes = cloud.select(&[]).attributes().into_owned().into_iter();
    attributes
        .filter(|attribute| is_numeric(&attribute.values))
        .map(|attribute| attribute.name)
        .collect()
}

/// The position of `x`, `y` or `z` among the coordinates.
pub fn axis_named(name: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name))
}

/// The values of an attribute that a flag names.
pub fn numeric_attribute(cloud: &Cloud, name: &str) -> Result<Vec<f64>> {
    match cloud.attribute(name).and_then(|values| values.to_f64()) {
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

/// The rows of an `[N, 3]` result, read as any type of the elements' size.
pub fn triples<T: Element, U: Element>(
    result: &DeviceArray<T, ndarray::Ix2>,
) -> Result<Vec<[U; 3]>> {
    Ok(bytemuck::cast_vec(result.to_vec()?))
}
