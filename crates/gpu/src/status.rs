//! What kernels tell the host. A call's scalars share one status block, so that one fill zeroes
//! them and one copy reads them all.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::Pod;
use pointmill_core::Result;
use pointmill_kernels::launch::{self, Slot};

use crate::array::Array;
use crate::device::STATUS_BYTES;

/// A call's scalars. It is zeroed only before the first launch, which can often do that itself.
#[derive(Clone)]
pub(crate) struct Block {
    pub vectors: Array<[u32; 4]>,
    zeroed: Arc<AtomicBool>,
}

impl Block {
    pub fn new(vectors: Array<[u32; 4]>) -> Self {
        Self { vectors, zeroed: Arc::default() }
    }

    /// Says whether it is still to be zeroed, which the caller must then do.
    pub fn claim_zeroing(&self) -> bool {
        !self.zeroed.swap(true, Relaxed)
    }
}

/// One `T` in a call's status block. It starts as zero.
pub struct Scalar<T> {
    block: Block,
    slot: Slot<T>,
}

impl<T: Pod> Scalar<T> {
    pub(crate) fn new(block: &Block, index: usize) -> Self {
        assert!((index + 1) * size_of::<T>() <= STATUS_BYTES, "a call has few scalars");
        let slot = Slot::new(launch::Memory::new(block.vectors.handle()), index as u32);
        Self { block: block.clone(), slot }
    }

    /// Waits for the launches so far, and gives this and the call's other scalars.
    pub fn status(&self) -> Result<Status> {
        let mut bytes = [0; STATUS_BYTES];
        if self.block.zeroed.load(Relaxed) {
            self.block.vectors.allocation.read_status(&mut bytes)?;
        }
        Ok(Status(bytes))
    }

    /// Waits for the launches so far.
    pub fn read(&self) -> Result<T> {
        Ok(self.status()?.get(self))
    }
}

impl<T: Pod> Clone for Scalar<T> {
    fn clone(&self) -> Self {
        Self::new(&self.block, self.offset() / size_of::<T>())
    }
}

impl<T> Deref for Scalar<T> {
    type Target = Slot<T>;

    fn deref(&self) -> &Slot<T> {
        &self.slot
    }
}

/// A call's scalars at one moment.
pub struct Status([u8; STATUS_BYTES]);

impl Status {
    /// The value of one of that call's scalars.
    pub fn get<T: Pod>(&self, scalar: &Scalar<T>) -> T {
        bytemuck::pod_read_unaligned(&self.0[scalar.offset()..][..size_of::<T>()])
    }
}

/// The first position that kernels gave to `note_fault`, from its scalar's value.
pub fn first_fault(complement: u32) -> Option<usize> {
    (complement != 0).then_some(!complement as usize)
}
