//! Typed wrappers of [`Buffer`] and [`View`].

use std::fmt;
use std::marker::PhantomData;

use ndarray::{Array, ArrayBase, ArrayView, Data, Dimension, Ix1, Ix2, IxDyn, aview1, aview2};

use crate::{Buffer, Element, Error, Result, View};

/// A result, still in the memory of the engine that made it. Clones share that memory.
///
/// Pass a reference to another call to chain on the device, or copy it out with
/// [`to_ndarray`](Self::to_ndarray). It stays valid after later calls and after the engine is gone.
pub struct DeviceArray<T, D> {
    buffer: Buffer,
    typed: PhantomData<(T, D)>,
}

impl<T, D> DeviceArray<T, D> {
    /// Wraps a buffer of `T` that has the axes of `D`.
    #[doc(hidden)]
    pub fn new(buffer: Buffer) -> Self {
        Self { buffer, typed: PhantomData }
    }

    pub(crate) fn retype<U>(self) -> DeviceArray<U, D> {
        DeviceArray::new(self.buffer)
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.buffer.shape()
    }

    /// The same array with its type as a run-time value.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }
}

impl<T: Element, D: Dimension> DeviceArray<T, D> {
    /// Waits for the device, and copies the elements out in row-major order.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        assert_eq!(self.buffer.dtype(), T::DTYPE);
        self.buffer.read_as(self.buffer.len())
    }

    /// As [`to_vec`](Self::to_vec), into memory that the caller reuses, which is quicker.
    pub fn copy_to(&self, elements: &mut [T]) -> Result<()> {
        assert_eq!(self.buffer.dtype(), T::DTYPE);
        if elements.len() != self.buffer.len() {
            let rule = format!("it must be that of the array, {}", self.buffer.len());
            return Err(Error::invalid("the length of the slice", elements.len(), rule));
        }
        self.buffer.memory().read(bytemuck::cast_slice_mut(elements))
    }

    /// Waits for the device, and copies the array out.
    pub fn to_ndarray(&self) -> Result<Array<T, D>> {
        let shape = D::from_dimension(&IxDyn(self.shape())).expect("the result's number of axes");
        Ok(Array::from_shape_vec(shape, self.to_vec()?).expect("the result's length"))
    }

    /// The array without a copy, if it is in host memory, as the CPU backend's results are.
    pub fn host_view(&self) -> Option<ArrayView<'_, T, D>> {
        self.buffer.view().host().ok()
    }
}

impl<T, D> Clone for DeviceArray<T, D> {
    fn clone(&self) -> Self {
        Self::new(self.buffer.clone())
    }
}

impl<T, D> fmt::Debug for DeviceArray<T, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.buffer.fmt(f)
    }
}

/// An array that a call reads: an ndarray array or view with any strides, a slice, a result, or
/// borrowed device memory.
#[derive(Clone, Debug)]
pub struct Input<'a, T, D> {
    view: View<'a>,
    typed: PhantomData<(T, D)>,
}

impl<'a, T, D> Input<'a, T, D> {
    /// Wraps a view of `T` that has the axes of `D`.
    #[doc(hidden)]
    pub fn new(view: View<'a>) -> Self {
        Self { view, typed: PhantomData }
    }

    /// The same array with its type as a run-time value.
    pub fn into_view(self) -> View<'a> {
        self.view
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for Input<'a, T, D> {
    fn from(array: ArrayView<'a, T, D>) -> Self {
        Self::new(array.into())
    }
}

impl<'a, T: Element, S: Data<Elem = T>, D: Dimension> From<&'a ArrayBase<S, D>>
    for Input<'a, T, D>
{
    fn from(array: &'a ArrayBase<S, D>) -> Self {
        array.view().into()
    }
}

impl<'a, T: Element, D> From<&'a DeviceArray<T, D>> for Input<'a, T, D> {
    fn from(array: &'a DeviceArray<T, D>) -> Self {
        Self::new(array.buffer.view())
    }
}

impl<'a, T: Element, D> From<&Input<'a, T, D>> for Input<'a, T, D> {
    fn from(input: &Self) -> Self {
        Self::new(input.view.clone())
    }
}

/// Fails unless the view has elements of `T` and the axes of `D`.
impl<'a, T: Element, D: Dimension> TryFrom<View<'a>> for Input<'a, T, D> {
    type Error = Error;

    fn try_from(view: View<'a>) -> Result<Self> {
        view.expect("the view", &[T::DTYPE], &vec!["_"; D::NDIM.unwrap_or(view.shape().len())])?;
        Ok(Self::new(view))
    }
}

impl<'a, T: Element> From<&'a [T]> for Input<'a, T, Ix1> {
    fn from(elements: &'a [T]) -> Self {
        aview1(elements).into()
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a [[T; COLUMNS]]> for Input<'a, T, Ix2> {
    fn from(rows: &'a [[T; COLUMNS]]) -> Self {
        aview2(rows).into()
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Ix3};

    use super::*;

    #[test]
    fn a_view_becomes_an_input_only_of_its_own_type() {
        let array = Array2::<f32>::zeros((2, 3));
        let view = || View::from(array.view());
        assert_eq!(Input::<f32, Ix2>::try_from(view()).unwrap().into_view().shape(), [2, 3]);
        assert!(Input::<f32, IxDyn>::try_from(view()).is_ok());
        assert_eq!(
            Input::<i32, Ix2>::try_from(view()).unwrap_err().to_string(),
            "the type of the view is f32, but it must be i32"
        );
        assert_eq!(
            Input::<f32, Ix3>::try_from(view()).unwrap_err().to_string(),
            "the shape of the view is [2, 3], but it must be [_, _, _]"
        );
    }
}
