//! Getting a caller's arrays to where kernels can read them.

use bytemuck::Pod;
use ndarray::{ArrayViewMut, Axis, Ix5, IxDyn};
use pointmill_core::{Batch, Element, Result, View, host_vec};
use pointmill_kernels::abi::Layout;
use pointmill_kernels::memory::Pack;

use crate::array::Array;
use crate::call::Call;
use crate::loan::Loan;
use crate::pool::Allocation;

/// A matrix on the device.
pub struct Matrix<T> {
    /// Where its first element is.
    pub memory: Array<T>,
    /// Elements from row to row.
    pub row_stride: i64,
    /// Elements from column to column.
    pub column_stride: i64,
    /// The length of a row.
    pub columns: usize,
    /// The bytes of an element.
    pub element_size: usize,
}

impl<T> Matrix<T> {
    /// Rows that follow one another.
    pub fn row_major(memory: Array<T>, columns: usize, element_size: usize) -> Self {
        Self { memory, row_stride: columns as i64, column_stride: 1, columns, element_size }
    }

    /// Whether every row is whole, aligned vectors of `bytes` bytes, one after another.
    pub fn has_vectors_of(&self, bytes: usize) -> bool {
        let whole = |elements: i64| elements * self.element_size as i64 % bytes as i64 == 0;
        self.memory.is_aligned()
            && self.column_stride == 1
            && whole(self.columns as i64)
            && whole(self.row_stride)
    }
}

impl Call {
    /// `elements` on the device.
    pub fn copied<T: Pod>(&self, elements: &[T]) -> Result<Array<T>> {
        let array = self.array(&[elements.len()])?;
        array.allocation.write(bytemuck::cast_slice(elements))?;
        Ok(array)
    }

    /// Where each cloud begins. The kernels need no splits for one cloud.
    pub fn batch(&self, batch: &Batch) -> Result<Option<Array<i64>>> {
        (batch.clouds() > 1).then(|| self.copied(batch.splits())).transpose()
    }

    /// `view`, which has two axes, with whatever strides it has.
    pub fn matrix<T>(&self, view: &View<'_>) -> Result<Matrix<T>> {
        let (memory, strides) = self.with_strides(view)?;
        let (columns, element_size) = (view.shape()[1], view.dtype().size());
        let (row_stride, column_stride) = (strides[0], strides[1]);
        Ok(Matrix { memory, row_stride, column_stride, columns, element_size })
    }

    /// `view` on the device, and the strides of its axes there.
    pub fn with_strides<T>(&self, view: &View<'_>) -> Result<(Array<T>, Vec<i64>)> {
        let ((memory, as_given), shape) = (self.placed(view)?, view.shape());
        let stride = |axis: usize| match as_given && !view.is_row_major() {
            true => view.strides()[axis] as i64,
            false => shape[axis + 1..].iter().product::<usize>() as i64,
        };
        Ok((memory, (0..shape.len()).map(stride).collect()))
    }

    /// `view` in row-major order, without a copy if it is that on the device already.
    pub fn packed<T>(&self, view: &View<'_>) -> Result<Array<T>> {
        match self.placed(view)? {
            (memory, true) if !view.is_row_major() => self.pack(view, &memory),
            (memory, _) => Ok(memory),
        }
    }

    /// A row-major copy of `view` that nobody else can change.
    pub fn owned<T>(&self, view: &View<'_>) -> Result<Array<T>> {
        match view.device_memory() {
            Some(_) => self.pack(view, &self.placed(view)?.0),
            None => self.packed(view),
        }
    }

    fn pack<T>(&self, view: &View<'_>, from: &Array<T>) -> Result<Array<T>> {
        let (size, count) = (view.dtype().size(), view.len());
        let to = self.sized(size, view.shape())?;
        let [_, shape @ ..] = five(view.shape(), 1).map(|n| n as u64);
        let [outer_stride, strides @ ..] = five(view.strides(), 0).map(|stride| stride as i64);
        let kernel = Pack {
            from: &from.cast(),
            layout: Layout { shape, strides },
            outer_stride,
            count: count as u64,
            size: size as u32,
            to: &to.cast(),
        };
        // SAFETY: the layout is the view's own, and `to` has its shape.
        unsafe { self.launch(self.looping(count), &kernel) }?;
        Ok(to)
    }

    /// `view` on the device, and whether it kept its strides. If not, it is row-major.
    fn placed<T>(&self, view: &View<'_>) -> Result<(Array<T>, bool)> {
        Ok(match view.device_memory() {
            Some(memory) => {
                let memory = Loan::inside(memory).inspect(|_| self.wait_at_end()).unwrap_or(memory);
                (self.using(self.pool().own(memory).ok_or_else(|| view.belongs_elsewhere())?), true)
            }
            None => {
                let memory = self.sized(view.dtype().size(), view.shape())?;
                let as_given = match view.dtype().size() {
                    1 => send::<u8>(view, &memory.allocation),
                    2 => send::<u16>(view, &memory.allocation),
                    4 => send::<u32>(view, &memory.allocation),
                    _ => send::<u64>(view, &memory.allocation),
                }?;
                (memory, as_given)
            }
        })
    }
}

/// Sends a host array, and says whether it kept its strides. One with gaps is closed up first.
fn send<T: Element>(view: &View<'_>, to: &Allocation) -> Result<bool> {
    let mut array = view.host::<T, IxDyn>()?;
    if view.strides().iter().all(|&stride| stride >= 0)
        && let Some(elements) = array.as_slice_memory_order()
    {
        to.write(bytemuck::cast_slice(elements))?;
        return Ok(true);
    }
    // A fixed number of axes copies several times as fast.
    while array.ndim() < 5 {
        array.insert_axis_inplace(Axis(0));
    }
    let array = array.into_dimensionality::<Ix5>().expect("at most five axes");
    let mut elements = host_vec::<T>(array.len())?;
    ArrayViewMut::from_shape(array.raw_dim(), &mut elements).expect("its length").assign(&array);
    to.write(bytemuck::cast_slice(&elements))?;
    Ok(false)
}

/// `values` after as many `leading` ones as make five.
fn five<T: Copy>(values: &[T], leading: T) -> [T; 5] {
    let mut all = [leading; 5];
    all[5 - values.len()..].copy_from_slice(values);
    all
}
