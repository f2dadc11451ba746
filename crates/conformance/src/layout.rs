//! The ways in which one array can lie in memory. None of them may change a result.

use ndarray::{Array, Axis, Dimension, ShapeBuilder, Slice};
use pointmill::{DeviceArray, Element, Engine, Input, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Row-major, on the host.
    Packed,
    /// Rows with gaps between them, at an address that suits no vector load.
    Wide,
    /// Every second element of a larger array.
    Stepped,
    /// Column-major.
    Planar,
    /// Every stride is negative.
    Reversed,
    /// Each axis along which nothing changes has a stride of 0.
    Broadcast,
    /// Row-major, uploaded before the call.
    Device,
    /// Column-major on the device, as another library's array may be.
    DevicePlanar,
}

impl Layout {
    pub const ALL: [Self; 8] = [
        Self::Packed,
        Self::Wide,
        Self::Stepped,
        Self::Planar,
        Self::Reversed,
        Self::Broadcast,
        Self::Device,
        Self::DevicePlanar,
    ];

    /// The elements of `array`, laid out this way.
    pub fn place<'a, T: Element, D: Dimension>(
        self,
        array: &'a Array<T, D>,
        engine: &Engine,
    ) -> Result<Placed<'a, T, D>> {
        let mut copy = match self {
            Self::Packed => return Ok(Placed::Same(array)),
            Self::Device => return Ok(Placed::Device(engine.upload(array)?)),
            Self::DevicePlanar => return Ok(Placed::Transposed(engine.upload(array.t())?)),
            Self::Broadcast => return Ok(Placed::Repeated(collapsed(array), array.raw_dim())),
            Self::Wide => inside_larger(array.raw_dim(), 1),
            Self::Stepped => inside_larger(array.raw_dim(), 2),
            Self::Planar => Array::from_elem(array.raw_dim().f(), filler()),
            Self::Reversed => {
                let mut reversed = Array::from_elem(array.raw_dim(), filler());
                (0..array.ndim()).for_each(|axis| reversed.invert_axis(Axis(axis)));
                reversed
            }
        };
        copy.assign(array);
        Ok(Placed::Copied(copy))
    }

    /// The same for an array that may be missing.
    pub fn place_any<'a, T: Element, D: Dimension>(
        self,
        array: &'a Option<Array<T, D>>,
        engine: &Engine,
    ) -> Result<Option<Placed<'a, T, D>>> {
        array.as_ref().map(|array| self.place(array, engine)).transpose()
    }
}

/// A huge number of any type, which spoils the result if a gap is read.
fn filler<T: Element>() -> T {
    bytemuck::pod_read_unaligned(&[0x7b; 8][..size_of::<T>()])
}

fn inside_larger<T: Element, D: Dimension>(shape: D, step: usize) -> Array<T, D> {
    let last = shape.ndim() - 1;
    let end = 1 + shape[last] * step;
    let mut larger = shape;
    larger[last] = end + 2;
    let mut array = Array::from_elem(larger, filler());
    array.slice_axis_inplace(Axis(last), Slice::from(1..end).step_by(step as isize));
    array
}

fn collapsed<T: Element, D: Dimension>(array: &Array<T, D>) -> Array<T, D> {
    let mut view = array.view();
    for axis in (0..array.ndim()).map(Axis) {
        let constant = |lane: ndarray::ArrayView1<'_, T>| {
            let first = lane.first().map(bytemuck::bytes_of);
            lane.iter().all(|value| Some(bytemuck::bytes_of(value)) == first)
        };
        if view.len_of(axis) > 1 && view.lanes(axis).into_iter().all(constant) {
            view.collapse_axis(axis, 0);
        }
    }
    view.to_owned()
}

pub(crate) enum Placed<'a, T, D> {
    Same(&'a Array<T, D>),
    Copied(Array<T, D>),
    Repeated(Array<T, D>, D),
    Device(DeviceArray<T, D>),
    Transposed(DeviceArray<T, D>),
}

impl<T: Element, D: Dimension> Placed<'_, T, D> {
    pub fn input(&self) -> Input<'_, T, D> {
        match self {
            Self::Same(array) => array.view().into(),
            Self::Copied(array) => array.into(),
            Self::Repeated(array, shape) => {
                array.broadcast(shape.clone()).expect("axes of length 1").into()
            }
            Self::Device(array) => array.into(),
            Self::Transposed(array) => {
                let order: Vec<_> = (0..array.shape().len()).rev().collect();
                Input::new(array.buffer().view().permuted_axes(&order))
            }
        }
    }
}
