//! An array in memory.

use ndarray::{ArrayBase, Data, Dimension};

use crate::error::fail;
use crate::{Result, Values};

/// An array of any shape, with its last axis running fastest.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Values,
}

impl Array {
    /// Gives `values` a shape. Their number must be its product.
    pub fn new(shape: impl Into<Vec<usize>>, values: impl Into<Values>) -> Result<Self> {
        let (shape, values) = (shape.into(), values.into());
        if element_count(&shape) != Some(values.len()) {
            fail!("{} values do not fill the shape {shape:?}", values.len());
        }
        Ok(Self { shape, values })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements.
    pub fn values(&self) -> &Values {
        &self.values
    }

    /// The elements, without a copy.
    pub fn into_values(self) -> Values {
        self.values
    }
}

impl<T: Clone, S: Data<Elem = T>, D: Dimension> From<ArrayBase<S, D>> for Array
where
    Vec<T>: Into<Values>,
{
    fn from(array: ArrayBase<S, D>) -> Self {
        let values =
            array.as_slice().map_or_else(|| array.iter().cloned().collect(), <[T]>::to_vec);
        Self { shape: array.shape().to_vec(), values: values.into() }
    }
}

pub(super) fn element_count(shape: &[usize]) -> Option<usize> {
    shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len))
}
