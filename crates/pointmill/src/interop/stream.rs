//! An engine on the caller's stream.

use std::sync::Arc;

use pointmill_core::View;
use pointmill_cuda::Cuda;

use crate::{DType, Engine, Error, Result};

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
        let cuda = unsafe { Cuda::on_stream(index, stream) }?;
        Ok(Self { engine: Engine::from_backend(Arc::new(cuda.clone())), cuda })
    }

    /// The operations.
    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// The caller's device array as an input of this engine. `address` is that of the element whose
    /// indices are all 0, and `strides` count elements.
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
        if !address.is_multiple_of(dtype.size() as u64) {
            let rule = format!("an array of {dtype} must start at a multiple of {}", dtype.size());
            return Err(Error::invalid("the address", format_args!("{address:#x}"), rule));
        }
        // SAFETY: the caller promises the same.
        Ok(unsafe {
            View::on_device(Arc::new(self.cuda.state.borrow(address)), dtype, shape, strides)
        })
    }
}

impl std::fmt::Debug for StreamEngine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.engine.fmt(f)
    }
}
