//! Where the elements of a borrowed array lie.

use ndarray::{ArrayView, Dimension, StrideShape};

use crate::{Error, Result};

/// A shape and strides that stay within some memory.
pub(super) struct Layout {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
}

impl Layout {
    /// Checks that `shape` reaches only the first `length` elements from its start.
    pub fn within<D: Dimension>(shape: StrideShape<D>, length: usize) -> Result<Self> {
        let sides = shape.raw_dim().slice().to_vec();
        let refuse = |rule| Error::invalid("the shape", format_args!("{sides:?}"), rule);
        // An array of nothing lets ndarray work out the strides and check them.
        let array = ArrayView::from_shape(shape, &[(); usize::MAX][..length]).map_err(|_| {
            refuse(format!("it and its strides must stay within the memory's {length} elements"))
        })?;
        if array.strides().iter().any(|&stride| stride < 0) {
            return Err(refuse("its strides must not be negative".into()));
        }
        Ok(Self { strides: array.strides().to_vec(), shape: sides })
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Ix2, ShapeBuilder};

    use super::*;

    fn strides(shape: impl Into<StrideShape<Ix2>>, length: usize) -> Option<Vec<isize>> {
        Layout::within(shape.into(), length).ok().map(|layout| layout.strides)
    }

    #[test]
    fn a_layout_reaches_no_further_than_its_memory() {
        assert_eq!(strides((5, 3), 15), Some(vec![3, 1]));
        assert_eq!(strides((5, 3), 99), Some(vec![3, 1]));
        assert_eq!(strides((5, 3).f(), 15), Some(vec![1, 5]));
        assert_eq!(strides((5, 3).strides((4, 1)), 19), Some(vec![4, 1]));
        assert_eq!(strides((5, 3).strides((0, 1)), 3), Some(vec![0, 1]));
        assert!(strides((0, 3), 0).is_some());

        assert_eq!(strides((5, 3), 14), None);
        assert_eq!(strides((5, 3).strides((4, 1)), 18), None);
        assert_eq!(strides((1, 1).strides((0, 0)), 0), None);
        assert_eq!(strides((5, 3).strides((-3isize as usize, 1)), 15), None);
        assert_eq!(strides((1 << 32, 1 << 32), 15), None);
        assert_eq!(strides((3, 3).strides((1 << 63, 1)), 15), None);
    }
}
