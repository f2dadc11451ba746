//! The pieces of files as rows for the engine.

use ndarray::ArrayViewMut2;
use pointmill::Real;
use pointmill_io::Piece;
use rayon::prelude::*;

/// A type that coordinates are computed in.
pub trait Float: Real + Default {
    /// The nearest value.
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

/// The position of `x`, `y` or `z` among the coordinates.
pub fn axis_named(name: &str) -> Option<usize> {
    ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name))
}

/// Rows of x, y, z and some attributes. The memory is kept from one filling to the next.
pub struct Matrix<T> {
    attributes: Vec<String>,
    elements: Vec<T>,
}

impl<T: Float> Matrix<T> {
    /// With these attributes after z.
    pub fn new(attributes: Vec<String>) -> Self {
        Self { attributes, elements: Vec::new() }
    }

    /// A missing value gives NaN.
    pub fn fill(&mut self, pieces: &[Piece]) -> pointmill_io::Result<ArrayViewMut2<'_, T>> {
        let width = 3 + self.attributes.len();
        let rows: usize = pieces.iter().map(|piece| piece.cloud.len()).sum();
        if self.elements.len() < rows * width {
            // Fresh zeros are mapped on first use, by all cores, where growing would copy on one.
            self.elements = Vec::new();
            let len = rows * width * 3 / 2;
            let what = format!("the rows of {rows} points");
            pointmill_io::expect_memory((len * size_of::<T>()) as u128, &what)?;
            self.elements = vec![T::default(); len];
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
                let values = cloud.numbers(name).into_iter().flatten();
                let values = values.chain(std::iter::repeat(f64::NAN));
                for (row, value) in block.chunks_exact_mut(width).zip(values) {
                    row[column] = T::round_from(value);
                }
            }
        });
        let matrix = ArrayViewMut2::from_shape((rows, width), &mut self.elements[..rows * width]);
        Ok(matrix.expect("rows of one width"))
    }
}
