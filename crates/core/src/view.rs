//! Untyped, strided, read-only views of host or device memory: what operations take.

use std::marker::PhantomData;
use std::sync::Arc;

use ndarray::{ArrayView, ArrayViewD, Axis, Dimension, IxDyn, ShapeBuilder};

use crate::{DType, Element, Error, Memory, Result};

#[derive(Clone)]
enum Location {
    /// The element whose indices are all zero.
    Host(*const u8),
    /// That element is at the start of the memory.
    Device(Arc<dyn Memory>),
}

/// A borrowed array on the host or on a device, with a run-time element type and strides.
#[derive(Clone)]
pub struct View<'a> {
    location: Location,
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<isize>,
    borrow: PhantomData<&'a [u8]>,
}

// SAFETY: the host pointer stands for a shared borrow of plain numbers, which any thread may read.
unsafe impl Send for View<'_> {}
// SAFETY: as for `Send`; a view never writes.
unsafe impl Sync for View<'_> {}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for View<'a> {
    fn from(array: ArrayView<'a, T, D>) -> Self {
        let location = Location::Host(array.as_ptr().cast());
        Self::at(location, T::DTYPE, array.shape(), array.strides())
    }
}

impl<'a> View<'a> {
    fn at(location: Location, dtype: DType, shape: &[usize], strides: &[isize]) -> Self {
        let (shape, strides) = (shape.to_vec(), strides.to_vec());
        Self { location, dtype, shape, strides, borrow: PhantomData }
    }

    /// # Safety
    /// `memory` holds all the elements of `shape`.
    pub(crate) unsafe fn row_major(
        memory: &'a Arc<dyn Memory>,
        dtype: DType,
        shape: &[usize],
    ) -> Self {
        let location = match memory.host() {
            Some(bytes) => {
                assert!(bytes.len() >= shape.iter().product::<usize>() * dtype.size());
                assert!(bytes.as_ptr().addr().is_multiple_of(dtype.size()));
                Location::Host(bytes.as_ptr())
            }
            None => Location::Device(memory.clone()),
        };
        Self::at(location, dtype, shape, &row_major_strides(shape))
    }

    /// A view of device memory.
    ///
    /// # Safety
    /// `memory` holds every element that `shape` and `strides` reach, and they have one length.
    #[doc(hidden)]
    pub unsafe fn on_device(
        memory: Arc<dyn Memory>,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Self {
        Self::at(Location::Device(memory), dtype, shape, strides)
    }

    /// The element type.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The step along each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the elements lie one after another, the last axis fastest.
    #[doc(hidden)]
    pub fn is_row_major(&self) -> bool {
        let expected = row_major_strides(&self.shape);
        (0..self.shape.len())
            .all(|axis| self.shape[axis] < 2 || self.strides[axis] == expected[axis])
    }

    #[doc(hidden)]
    pub fn device_memory(&self) -> Option<&Arc<dyn Memory>> {
        match &self.location {
            Location::Host(_) => None,
            Location::Device(memory) => Some(memory),
        }
    }

    /// The host array, read as any type `T` of the elements' size. Fails for device memory.
    ///
    /// # Panics
    /// If the size of `T` or the number of axes is not the view's; jobs have checked both.
    #[doc(hidden)]
    pub fn host<T: Element, D: Dimension>(&self) -> Result<ArrayView<'a, T, D>> {
        assert_eq!(size_of::<T>(), self.dtype.size());
        let Location::Host(first) = self.location else {
            return Err(self.belongs_elsewhere());
        };
        let array = if self.is_empty() {
            ArrayViewD::from_shape(IxDyn(&self.shape), &[]).expect("an empty shape")
        } else {
            let backwards = || (0..self.shape.len()).filter(|&axis| self.strides[axis] < 0);
            let lowest: isize =
                backwards().map(|axis| self.strides[axis] * (self.shape[axis] as isize - 1)).sum();
            let steps: Vec<usize> = self.strides.iter().map(|step| step.unsigned_abs()).collect();
            let layout = IxDyn(&self.shape).strides(IxDyn(&steps));
            // SAFETY: this reaches exactly the elements that were borrowed for `'a`, from the
            // lowest address up. `T` has their size and so their alignment, and any bits are a `T`.
            let mut array =
                unsafe { ArrayViewD::from_shape_ptr(layout, first.cast::<T>().offset(lowest)) };
            backwards().for_each(|axis| array.invert_axis(Axis(axis)));
            array
        };
        Ok(array.into_dimensionality().expect("a checked number of axes"))
    }

    /// The error for device memory that was given to an engine other than its own.
    #[doc(hidden)]
    pub fn belongs_elsewhere(&self) -> Error {
        Error::invalid(
            format_args!("the {} array of shape {:?}", self.dtype, self.shape),
            "on another engine's device",
            "an engine takes host arrays and its own results",
        )
    }

    /// The same elements with the axes in another order: axis `n` is the old axis `order[n]`.
    ///
    /// # Panics
    /// If `order` does not name each axis once.
    #[doc(hidden)]
    pub fn permuted_axes(&self, order: &[usize]) -> Self {
        let axes = self.shape.len();
        assert!(order.len() == axes && (0..axes).all(|axis| order.contains(&axis)));
        let (shape, strides) = order.iter().map(|&n| (self.shape[n], self.strides[n])).unzip();
        Self { shape, strides, ..self.clone() }
    }

    /// Adds a last axis of length 1.
    pub(crate) fn with_last_axis(mut self) -> Self {
        self.shape.push(1);
        self.strides.push(1);
        self
    }

    /// Checks the element type, and that there is one axis for each name in `axes`.
    pub(crate) fn expect(&self, name: &str, dtypes: &[DType], axes: &[&str]) -> Result<()> {
        if !dtypes.contains(&self.dtype) {
            let names: Vec<String> = dtypes.iter().map(DType::to_string).collect();
            let rule = format!("it must be {}", names.join(" or "));
            return Err(Error::invalid(format_args!("the type of {name}"), self.dtype, rule));
        }
        if self.shape.len() != axes.len() {
            return Err(self.wrong_shape(name, format_args!("[{}]", axes.join(", "))));
        }
        Ok(())
    }

    /// Checks the element type, and that the shape is that of `whose`.
    pub(crate) fn expect_like(
        &self,
        name: &str,
        dtypes: &[DType],
        shape: &[usize],
        whose: &str,
    ) -> Result<()> {
        self.expect(name, dtypes, &vec![""; self.shape.len()])?;
        if self.shape != shape {
            return Err(self.wrong_shape(name, format_args!("that of {whose}, {shape:?}")));
        }
        Ok(())
    }

    pub(crate) fn wrong_shape(&self, name: &str, expected: impl std::fmt::Display) -> Error {
        Error::invalid(
            format_args!("the shape of {name}"),
            format_args!("{:?}", self.shape),
            format_args!("it must be {expected}"),
        )
    }
}

impl std::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.dtype, self.shape)
    }
}

fn row_major_strides(shape: &[usize]) -> Vec<isize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product::<usize>() as isize).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::{Array2, Ix2, s};

    #[test]
    fn host_views_come_back_as_they_went_in() {
        let array = Array2::from_shape_fn((6, 5), |(row, column)| (row * 5 + column) as i32);
        let slices = [s![..;1, ..;1], s![..;-1, 1..;2], s![1..5;-2, ..;-1], s![3..3;1, ..;1]];
        for slice in slices {
            let original = array.slice(slice);
            assert_eq!(View::from(original).host::<i32, Ix2>().unwrap(), original);
        }
        assert!(View::from(array.view()).is_row_major());
        assert!(!View::from(array.t()).is_row_major());
    }
}
