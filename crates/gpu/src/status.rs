//! What kernels tell the host. A call's scalars share one status block, so that one fill zeroes
//! them and one copy reads them all.

use std::ops::Deref;

use bytemuck::Pod;
use pointmill_core::{Memory, Result};
use pointmill_kernels::launch::{self, Slot};

use crate::array::Array;

/// The room for a call's scalars.
pub const STATUS_BYTES: usize = 512;

/// One `T` in a call's status block. It starts as zero.
pub struct Scalar<T> {
    block: Array<u8>,
    slot: Slot<T>,
}

impl<T: Pod> Scalar<T> {
    pub(crate) fn new(block: &Array<u8>, index: usize) -> Self {
        assert!((index + 1) * size_of::<T>() <= STATUS_BYTES, "a call has few scalars");
        let slot = Slot::new(launch::Memory::new(block.handle()), index as u32);
        Self { block: block.clone(), slot }
    }

    /// Waits for the launches so far, and gives this and the call's other scalars.
    pub fn status(&self) -> Result<Status> {
        let mut bytes = [0; STATUS_BYTES];
        self.block.allocation.read(&mut bytes)?;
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
