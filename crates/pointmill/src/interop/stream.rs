//! An engine on the caller's stream.

use std::sync::Arc;

use ndarray::{Dimension, StrideShape};
use pointmill_core::View;
use pointmill_cuda::Cuda;

use super::layout::Layout;
use crate::{DType, Element, Engine, Error, Input, Result};

/// An engine whose work is ordered on a stream that belongs to the caller.
///
/// A dropped result's memory is reused by later calls in that stream's order, so work on any other
/// stream must have finished with a result before it is dropped.
#[derive(Clone)]
pub struct StreamEngine {
    pub(super) cuda: Cuda,
    engine: Engine,
}

impl StreamEngine {
    /// Uses CUDA device `index` and the `CUstream` whose address is `stream`.
    ///
    /// # Safety
    /// `stream` belongs to that device's primary context, or is 0 or 1 for its legacy default stream.
    /// It is not destroyed while the engine is called or a result is read.
    pub unsafe fn new(index: usize, stream: usize) -> Result<Self> {
        // SAFETY: the caller promises the same.
        unsafe { Cuda::on_stream(index, stream) }.map(Self::of)
    }

    pub(super) fn of(cuda: Cuda) -> Self {
        Self { engine: Engine::from_backend(Arc::new(cuda.clone())), cuda }
    }

    /// The operations.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The caller's device array as an input of any call of this engine. It borrows `owner`, which is
    /// whatever holds the `length` elements from `address`. `shape` is any of ndarray's, such as
    /// `(n, 3)` or `(n, 3).strides((4, 1))`.
    ///
    /// ```no_run
    /// use pointmill::{Mesh, MeshOptions, Volume, interop::StreamEngine};
    ///
    /// /// 64³ distances in the device's memory.
    /// struct Field(u64);
    ///
    /// fn surface(gpu: &StreamEngine, field: &Field) -> pointmill::Result<Mesh> {
    ///     // SAFETY: a field holds these samples, and is written and freed on the engine's stream.
    ///     let samples = unsafe { gpu.borrow_array(field, field.0, 64 * 64 * 64, (64, 64, 64)) }?;
    ///     gpu.engine().marching_cubes(Volume::new(samples), &MeshOptions::new(0.0))
    /// }
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: the shape reaches past `length` or has a negative stride, or the address is
    /// not aligned for `T`.
    ///
    /// # Safety
    /// The elements are in the memory of this engine's device, and are ready in the stream's order.
    /// They stay allocated and unchanged while `owner` is borrowed. A call may return before its
    /// kernels have run, so whatever then writes or frees them is ordered after the stream's work.
    pub unsafe fn borrow_array<'a, T: Element, D: Dimension>(
        &self,
        owner: &'a impl Sized,
        address: u64,
        length: usize,
        shape: impl Into<StrideShape<D>>,
    ) -> Result<Input<'a, T, D>> {
        let _only_for_its_lifetime = owner;
        let Layout { shape, strides } = Layout::within(shape.into(), length)?;
        // SAFETY: the layout stays within the elements that the caller promises.
        unsafe { self.borrow(address, T::DTYPE, &shape, &strides) }.map(Input::new)
    }

    /// The caller's device array with a run-time type, for prepared calls and [`Engine::backend`].
    /// `address` is that of the element whose indices are all 0, and `strides` count elements.
    /// `Input::try_from` gives it a type.
    ///
    /// # Safety
    /// Every element is in the memory of this engine's device. It is ready in the stream's order, and
    /// stays allocated and unchanged until the stream has run the calls that take the view.
    pub unsafe fn borrow<'a>(
        &self,
        address: u64,
        dtype: DType,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<View<'a>> {
        if strides.len() != shape.len() {
            let rule = format!("they must match the shape, {shape:?}");
            return Err(Error::invalid("strides", format_args!("{strides:?}"), rule));
        }
        check_alignment(address, dtype)?;
        // SAFETY: the caller promises the same.
        Ok(unsafe {
            View::on_device(Arc::new(self.cuda.state.borrow(address)), dtype, shape, strides)
        })
    }
}

pub(super) fn check_alignment(address: u64, dtype: DType) -> Result<()> {
    if !address.is_multiple_of(dtype.size() as u64) {
        let rule = format!("an array of {dtype} must start at a multiple of {}", dtype.size());
        return Err(Error::invalid("the address", format_args!("{address:#x}"), rule));
    }
    Ok(())
}

impl std::fmt::Debug for StreamEngine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.engine.fmt(f)
    }
}
