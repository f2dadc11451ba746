//! Device memory that is kept for reuse, because allocating costs more than most calls do.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use pointmill_core::{Account, Buffer, Error, Ledger, Memory, MemoryUse, Result};
use pointmill_kernels::launch::Handle;

use crate::device::{Device, STATUS_BYTES};

const LEAST_BYTES: u128 = 512;
/// Sizes are rounded up to this many steps between powers of two, so that similar calls share memory.
const STEPS_PER_OCTAVE: u128 = 16;
/// Beyond this and twice the peak, idle allocations are of sizes that are no longer asked for.
const IDLE_ALLOWANCE: u64 = 256 << 20;

/// A device, and the memory that it has given us.
pub struct Pool {
    /// The device and its queue.
    pub device: Box<dyn Device>,
    ledger: Ledger<HashMap<u64, Vec<Handle>>>,
}

type Books = Account<HashMap<u64, Vec<Handle>>>;

/// Device memory. Kernels may read and write it up to the next multiple of 16 bytes.
pub struct Allocation {
    pool: Arc<Pool>,
    pub(crate) handle: Handle,
    /// Its length, as far as that is known.
    bytes: u64,
    /// Whether it belongs to the caller.
    borrowed: bool,
}

impl Pool {
    pub(crate) fn new(device: Box<dyn Device>) -> Arc<Self> {
        Arc::new(Self { device, ledger: Ledger::default() })
    }

    pub(crate) fn take(self: &Arc<Self>, bytes: u128) -> Result<Allocation> {
        self.device.check_usable()?;
        let info = self.device.info();
        let size = size_class(bytes).map(|size| within(size, bytes, info.largest_allocation));
        let mut state = self.ledger.admit(size.map_or(bytes, u128::from))?;
        let in_use = state.usage.in_use;
        let refused = || {
            let total = info.memory_bytes.unwrap_or(0);
            let limit = match info.largest_allocation.filter(|&most| bytes > most.into()) {
                Some(most) => format!("it promises at most {most} in one array, and "),
                None => String::new(),
            };
            let reason = format!(
                "the device refused them; {limit}this engine holds {in_use} of its {total}"
            );
            Error::out_of_memory(bytes, reason)
        };
        let size = size.ok_or_else(refused)?;
        let handle = match state.idle.get_mut(&size).and_then(Vec::pop) {
            Some(handle) => {
                state.usage.pooled -= size;
                handle
            }
            None => self.allocate(&mut state, size)?.ok_or_else(refused)?,
        };
        state.lend(size);
        Ok(Allocation { pool: self.clone(), handle, bytes: size, borrowed: false })
    }

    fn allocate(&self, state: &mut Books, size: u64) -> Result<Option<Handle>> {
        let MemoryUse { in_use, pooled, peak, .. } = state.usage;
        // Some drivers grant more than they have, and fail only when it is used.
        let total = self.device.info().memory_bytes.unwrap_or(u64::MAX);
        if in_use + size > total {
            return Ok(None);
        }
        let past_limit = in_use + pooled + size > self.ledger.limit().min(total);
        if past_limit || pooled > 2 * peak + IDLE_ALLOWANCE {
            self.free_idle(state);
        }
        match self.device.allocate(size as usize)? {
            None if state.usage.pooled > 0 => {
                self.free_idle(state);
                self.device.allocate(size as usize)
            }
            handle => Ok(handle),
        }
    }

    fn free_idle(&self, state: &mut Books) {
        let handles: Vec<Handle> = state.idle.drain().flat_map(|(_, handles)| handles).collect();
        state.usage.pooled = 0;
        if !handles.is_empty() {
            // SAFETY: these came from `allocate`, nothing holds them, and they have left the pool.
            unsafe { self.device.free(&handles) };
        }
    }

    pub(crate) fn borrow(self: &Arc<Self>, handle: Handle, bytes: usize) -> Allocation {
        Allocation { pool: self.clone(), handle, bytes: bytes as u64, borrowed: true }
    }

    /// The bytes in use and idle.
    pub fn usage(&self) -> MemoryUse {
        self.ledger.lock().usage
    }

    /// Bounds the bytes in use.
    pub fn set_limit(&self, bytes: Option<u64>) {
        self.ledger.set_limit(bytes);
    }

    /// Makes the allocation after `granted` more fail, for tests.
    pub fn refuse_after(&self, granted: Option<u64>) {
        self.ledger.refuse_after(granted);
    }

    /// Gives the idle memory back to the device.
    pub fn release(&self) {
        let mut state = self.ledger.lock();
        self.free_idle(&mut state);
        state.restart_peak();
    }

    /// The allocation behind `memory`, if it is one of this pool's.
    pub(crate) fn own(self: &Arc<Self>, memory: &Arc<dyn Memory>) -> Option<Arc<Allocation>> {
        let memory: Arc<dyn Any + Send + Sync> = memory.clone();
        memory.downcast::<Allocation>().ok().filter(|found| Arc::ptr_eq(&found.pool, self))
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.release();
    }
}

fn size_class(bytes: u128) -> Option<u64> {
    let bytes = bytes.max(LEAST_BYTES);
    let step = ((1 << bytes.ilog2()) / STEPS_PER_OCTAVE).max(LEAST_BYTES);
    let size = bytes.checked_next_multiple_of(step)?;
    (size <= isize::MAX as u128 / 2).then_some(size as u64)
}

/// Keeps the rounding of `bytes` up to `size` from passing the `largest` allocation.
fn within(size: u64, bytes: u128, largest: Option<u64>) -> u64 {
    let whole_vectors = largest.map(|most| most - most % 16);
    whole_vectors.filter(|&most| bytes <= most.into()).map_or(size, |most| size.min(most))
}

impl Allocation {
    /// Whether kernels may take it in 16-byte vectors.
    pub(crate) fn is_aligned(&self) -> bool {
        !self.borrowed || self.handle.is_multiple_of(16)
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.borrowed
    }

    fn holds(&self, bytes: usize) -> bool {
        bytes as u64 <= self.bytes
    }

    pub(crate) fn read_status(&self, into: &mut [u8; STATUS_BYTES]) -> Result<()> {
        assert!(self.holds(STATUS_BYTES));
        // SAFETY: `self` keeps the memory alive, and the length was just checked.
        unsafe { self.pool.device.read_status(self.handle, into) }
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        assert!(self.holds(bytes.len()));
        if bytes.is_empty() {
            return Ok(());
        }
        // SAFETY: `self` keeps the memory alive, and the length was just checked.
        unsafe { self.pool.device.write(self.handle, bytes) }
    }
}

impl Memory for Allocation {
    fn byte_len(&self) -> usize {
        self.bytes as usize
    }

    fn read(&self, into: &mut [u8]) -> Result<()> {
        assert!(self.holds(into.len()));
        if into.is_empty() {
            return Ok(());
        }
        // SAFETY: `self` keeps the memory alive, and the length was just checked.
        unsafe { self.pool.device.read(self.handle, into) }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.borrowed || self.pool.device.check_usable().is_err() {
            return;
        }
        let (mut state, size) = (self.pool.ledger.lock(), self.bytes);
        state.usage.in_use -= size;
        state.usage.pooled += size;
        state.idle.entry(size).or_default().push(self.handle);
    }
}

/// The allocation behind a result of a GPU backend, and the device that it is on.
pub fn handle_of(buffer: &Buffer) -> Option<(Handle, &dyn Device)> {
    let memory: &dyn Any = &**buffer.memory();
    memory.downcast_ref::<Allocation>().map(|found| (found.handle, &*found.pool.device))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_round_up_by_at_most_a_sixteenth() {
        assert_eq!(size_class(0), Some(512));
        assert_eq!(size_class(513), Some(1024));
        assert_eq!(size_class(1 << 30), Some(1 << 30));
        assert_eq!(size_class((1 << 30) + 1), Some((1 << 30) + (1 << 26)));
        assert_eq!(size_class(u128::MAX), None);
    }
}
