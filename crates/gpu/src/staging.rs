//! Getting a caller's arrays to where kernels can read them.

use bytemuck::{Pod, Zeroable};
use ndarray::{ArrayViewMut, Axis, Ix4, IxDyn};
use pointmill_core::{Batch, Element, Result, View, host_vec};

use crate::Module;
use crate::call::{Array, Call, by_value};

/// Mirrors `Layout` in `primitives.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Layout {
    shape: [u64; 4],
    strides: [i64; 4],
}
by_value!(Layout);

/// A matrix on the device, with strides in elements.
pub struct Matrix {
    pub memory: Array,
    pub row_stride: i64,
    pub column_stride: i64,
    pub columns: usize,
    pub element_size: usize,
}

impl Matrix {
    pub fn row_major(memory: Array, columns: usize, element_size: usize) -> Self {
        Self { memory, row_stride: columns as i64, column_stride: 1, columns, element_size }
    }

    /// Whether every row is whole, aligned pieces of `bytes` bytes, one after another.
    pub fn has_pieces_of(&self, bytes: usize) -> bool {
        let whole = |elements: i64| elements * self.element_size as i64 % bytes as i64 == 0;
        self.memory.0.is_aligned()
            && self.column_stride == 1
            && whole(self.columns as i64)
            && whole(self.row_stride)
    }
}

impl Call<'_> {
    pub fn copied<T: Pod>(&self, elements: &[T]) -> Result<Array> {
        let array = self.array(size_of::<T>(), &[elements.len()])?;
        array.0.write(bytemuck::cast_slice(elements))?;
        Ok(array)
    }

    /// The kernels need no splits for one cloud.
    pub fn batch(&self, batch: &Batch) -> Result<Option<Array>> {
        (batch.clouds() > 1).then(|| self.copied(batch.splits())).transpose()
    }

    /// `view`, which has two axes, with whatever strides it has.
    pub fn matrix(&self, view: &View<'_>) -> Result<Matrix> {
        let (memory, strides) = self.strided(view)?;
        let (columns, element_size) = (view.shape()[1], view.dtype().size());
        let [row_stride, column_stride] = strides.map_or([columns as i64, 1], |s| [s[2], s[3]]);
        Ok(Matrix { memory, row_stride, column_stride, columns, element_size })
    }

    /// `view` in row-major order, without a copy if it is that on the device already.
    pub fn packed(&self, view: &View<'_>) -> Result<Array> {
        match self.strided(view)? {
            (memory, None) => Ok(memory),
            (memory, Some(strides)) => self.pack(view, &memory, strides),
        }
    }

    /// A row-major copy of `view` that nobody else can change.
    pub fn owned(&self, view: &View<'_>) -> Result<Array> {
        match view.device_memory() {
            Some(_) => self.pack(view, &self.strided(view)?.0, four_strides(view)),
            None => self.packed(view),
        }
    }

    fn pack(&self, view: &View<'_>, from: &Array, strides: [i64; 4]) -> Result<Array> {
        let (size, count) = (view.dtype().size(), view.len());
        let to = self.array(size, view.shape())?;
        let layout = Layout { shape: four(view.shape(), 1).map(|n| n as u64), strides };
        self.launch(
            Module::Primitives,
            "pack",
            self.looping(count),
            &[from, &layout, &(count as u64), &(size as u32), &to],
        )?;
        Ok(to)
    }

    /// `view` on the device, and its strides there unless it is row-major.
    fn strided(&self, view: &View<'_>) -> Result<(Array, Option<[i64; 4]>)> {
        let (memory, as_given) = match view.device_memory() {
            Some(memory) => {
                (Array(self.pool.own(memory).ok_or_else(|| view.belongs_elsewhere())?), true)
            }
            None => {
                let memory = self.array(view.dtype().size(), view.shape())?;
                let as_given = match view.dtype().size() {
                    1 => send::<u8>(view, &memory),
                    2 => send::<u16>(view, &memory),
                    4 => send::<u32>(view, &memory),
                    _ => send::<u64>(view, &memory),
                }?;
                (memory, as_given)
            }
        };
        Ok((memory, (as_given && !view.is_row_major()).then(|| four_strides(view))))
    }
}

/// Sends a host array, and says whether it kept its strides. One with gaps is closed up first.
fn send<T: Element>(view: &View<'_>, to: &Array) -> Result<bool> {
    let mut array = view.host::<T, IxDyn>()?;
    if view.strides().iter().all(|&stride| stride >= 0)
        && let Some(elements) = array.as_slice_memory_order()
    {
        to.0.write(bytemuck::cast_slice(elements))?;
        return Ok(true);
    }
    // A fixed number of axes copies several times as fast.
    while array.ndim() < 4 {
        array.insert_axis_inplace(Axis(0));
    }
    let array = array.into_dimensionality::<Ix4>().expect("at most four axes");
    let mut elements = host_vec::<T>(array.len())?;
    ArrayViewMut::from_shape(array.raw_dim(), &mut elements).expect("its length").assign(&array);
    to.0.write(bytemuck::cast_slice(&elements))?;
    Ok(false)
}

fn four_strides(view: &View<'_>) -> [i64; 4] {
    four(view.strides(), 0).map(|stride| stride as i64)
}

fn four<T: Copy>(values: &[T], leading: T) -> [T; 4] {
    let mut all = [leading; 4];
    all[4 - values.len()..].copy_from_slice(values);
    all
}
