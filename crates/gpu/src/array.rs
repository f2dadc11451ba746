//! Device memory that knows the type of its elements.

use std::ops::Deref;
use std::sync::Arc;

use pointmill_core::{Buffer, DType};
use pointmill_kernels::launch::Memory;

use crate::pool::Allocation;

/// Elements of `T` on a device. They go back to the pool with the last clone.
pub struct Array<T> {
    pub(crate) allocation: Arc<Allocation>,
    memory: Memory<T>,
}

impl<T> Array<T> {
    pub(crate) fn new(allocation: Arc<Allocation>) -> Self {
        Self { memory: Memory::new(allocation.handle), allocation }
    }

    /// The same bytes as elements of another type.
    pub fn cast<U>(&self) -> Array<U> {
        Array { allocation: self.allocation.clone(), memory: Memory::new(self.handle()) }
    }

    /// The elements from `bytes` bytes on, for kernels alone.
    ///
    /// # Safety
    /// This device's handles are addresses, and the array is that long.
    pub unsafe fn after(mut self, bytes: usize) -> Self {
        self.memory = Memory::new(self.handle() + bytes as u64);
        self
    }

    /// Whether kernels may take it in 16-byte vectors.
    pub fn is_aligned(&self) -> bool {
        self.allocation.is_aligned()
    }

    /// The array as a result.
    pub fn shaped(self, dtype: DType, shape: &[usize]) -> Buffer {
        assert_eq!(self.handle(), self.allocation.handle, "a result has its own allocation");
        Buffer::new(self.allocation, dtype, shape)
    }
}

impl<T> Clone for Array<T> {
    fn clone(&self) -> Self {
        self.cast()
    }
}

impl<T> Deref for Array<T> {
    type Target = Memory<T>;

    fn deref(&self) -> &Memory<T> {
        &self.memory
    }
}
