//! An engine on a stream of cudarc's.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr};
use ndarray::{Dimension, StrideShape};
use pointmill_core::View;
use pointmill_cuda::{Cuda, While};

use super::lent::LentSlice;
use crate::interop::layout::Layout;
use crate::interop::stream::{StreamEngine, check_alignment};
use crate::{DeviceArray, Element, Engine, Error, Input, Result};

mod sealed {
    pub trait Sealed {}
}

/// A [`CudaSlice`] or a view of one.
// Safe code can implement `DevicePtr` for a type of its own, with any address.
pub trait Slice<T>: DevicePtr<T> + sealed::Sealed {}
impl<T> sealed::Sealed for CudaSlice<T> {}
impl<T> sealed::Sealed for CudaView<'_, T> {}
impl<T> sealed::Sealed for CudaViewMut<'_, T> {}
impl<T> Slice<T> for CudaSlice<T> {}
impl<T> Slice<T> for CudaView<'_, T> {}
impl<T> Slice<T> for CudaViewMut<'_, T> {}

/// An engine whose work is ordered on a [`CudaStream`]. It and its results keep the stream alive, so
/// they can be dropped in any order.
#[derive(Clone, Debug)]
pub struct CudarcEngine {
    inner: StreamEngine,
    stream: Arc<CudaStream>,
}

impl CudarcEngine {
    /// Uses `stream` and its device.
    ///
    /// # Errors
    /// - `InvalidArgument`: it is the per-thread stream, or its context is not from
    ///   `CudaContext::new`.
    /// - `Unavailable`: the driver or the card is too old.
    pub fn new(stream: Arc<CudaStream>) -> Result<Self> {
        if !stream.context().is_primary() {
            let rule = "it must be the device's primary one, from CudaContext::new";
            return Err(Error::invalid("the stream's context", "not primary", rule));
        }
        let (index, address) = (stream.context().ordinal(), stream.cu_stream() as usize);
        // SAFETY: the stream is of that device's primary context, and lives as long as its owner.
        let cuda = unsafe { Cuda::on_kept_stream(index, address, stream.clone()) }?;
        Ok(Self { inner: StreamEngine::of(cuda), stream })
    }

    /// The operations.
    pub fn engine(&self) -> &Engine {
        self.inner.engine()
    }

    /// The same engine, for raw addresses and prepared calls.
    pub fn stream_engine(&self) -> &StreamEngine {
        &self.inner
    }

    /// The stream that its work is queued on.
    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    /// The start of `slice` as an input of this engine. `shape` is any of ndarray's, such as
    /// `(n, 3)` or `(n, 3).strides((4, 1))`.
    ///
    /// A call that takes it runs after the slice's last write, on whichever stream that was queued.
    /// The call returns only when its kernels have finished, so the slice is then free to change:
    ///
    /// ```compile_fail,E0505
    /// # use pointmill::{Result, interop::cudarc_0_19::{CudarcEngine, cudarc::driver::CudaSlice}};
    /// # fn early(gpu: CudarcEngine, slice: CudaSlice<f32>) -> Result<()> {
    /// let input = gpu.borrow(&slice, 10)?;
    /// drop(slice); // But not before.
    /// gpu.engine().upload(input)?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: the shape reaches past the slice or has a negative stride, or the slice is
    /// unaligned or of another context.
    pub fn borrow<'a, T: Element, D: Dimension>(
        &self,
        slice: &'a impl Slice<T>,
        shape: impl Into<StrideShape<D>>,
    ) -> Result<Input<'a, T, D>> {
        let Layout { shape, strides } = Layout::within(shape.into(), slice.len())?;
        let (home, doing) = (slice.stream(), "waiting for a slice");
        if home.context() != self.stream.context() {
            let found = format!("another, on device {}", home.context().ordinal());
            return Err(Error::invalid("the slice's context", found, "it must be the engine's"));
        }
        // cudarc's events do not cover an allocation, nor the streams of a second `CudaContext`.
        if *home != self.stream {
            self.stream.join(home).during(doing)?;
        }
        let (address, read) = slice.device_ptr(&self.stream);
        // Our reads end with each call. To record one now would only hide another stream's.
        std::mem::forget(read);
        self.stream.context().check_err().during(doing)?;
        check_alignment(address, T::DTYPE)?;
        // SAFETY: the slice is on this device and holds the layout. Its writes are ordered before our
        // calls, none can begin during `'a`, and no kernel reads a loan after its call.
        Ok(Input::new(unsafe {
            View::on_device(
                Arc::new(self.inner.cuda.state.loan(address)),
                T::DTYPE,
                &shape,
                &strides,
            )
        }))
    }

    /// A result of this engine as a row-major slice, for cudarc's copies and launches to read. It
    /// neither copies nor waits.
    ///
    /// # Errors
    /// `InvalidArgument`: the array is another engine's.
    pub fn lend<T: Element, D>(&self, array: &DeviceArray<T, D>) -> Result<LentSlice<T>> {
        let buffer = array.buffer();
        let address = self.inner.cuda.state.handle_of(buffer)?;
        // SAFETY: that is where the buffer is, and it is written in the order of this stream.
        unsafe { LentSlice::new(&self.stream, address, buffer.clone()) }
    }
}
