//! A call on CUDA.

use std::cell::Cell;
use std::ops::Deref;

use bytemuck::Pod;
use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::call::Call;
use pointmill_gpu::device::STATUS_BYTES;

use crate::card::Card;
use crate::context::{Context, Current};
use crate::tuning::OwnTuning;

/// What the stages of one call share, and what CUDA's own kernels need beside it.
pub struct CudaCall {
    call: Call,
    pub(crate) context: &'static Context,
    pub(crate) card: Card,
    pub(crate) own: &'static OwnTuning,
    zeroed_used: Cell<usize>,
    /// Spares each launch making the context current. If that fails, the first launch says why.
    _current: Option<Current>,
}

impl CudaCall {
    pub(crate) fn new(call: Call, context: &'static Context, own: &'static OwnTuning) -> Self {
        Self {
            call,
            context,
            card: context.card,
            own,
            zeroed_used: 0.into(),
            _current: context.enter().ok(),
        }
    }

    /// Zeroed scratch. A little comes from the status block, and takes no launch.
    pub(crate) fn zeroed<T: Pod>(&self, count: usize) -> Result<Array<T>> {
        let (start, bytes) =
            (self.zeroed_used.get(), (count * size_of::<T>()).next_multiple_of(16));
        if start + bytes > self.limits.zeroed_bytes {
            return self.filled(&[count], 0);
        }
        self.zeroed_used.set(start + bytes);
        // SAFETY: CUDA's handles are addresses, and these bytes lie within the block.
        Ok(unsafe { self.status_block()?.cast().after(STATUS_BYTES + start) })
    }
}

impl Deref for CudaCall {
    type Target = Call;

    fn deref(&self) -> &Call {
        &self.call
    }
}
