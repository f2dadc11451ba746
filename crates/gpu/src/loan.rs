//! The caller's memory, where safe code may change or free it as soon as a call returns.

use std::any::Any;
use std::sync::Arc;

use pointmill_core::{Memory, Result};

use crate::pool::Pool;

/// Borrowed memory that no kernel reads once the call that took it has returned.
pub struct Loan(pub(crate) Arc<dyn Memory>);

impl Loan {
    /// What has been lent, if `memory` is a loan.
    pub(crate) fn inside(memory: &Arc<dyn Memory>) -> Option<&Arc<dyn Memory>> {
        let memory: &dyn Any = &**memory;
        memory.downcast_ref::<Self>().map(|loan| &loan.0)
    }
}

impl Memory for Loan {
    fn read(&self, into: &mut [u8]) -> Result<()> {
        self.0.read(into)
    }

    fn byte_len(&self) -> usize {
        self.0.byte_len()
    }
}

/// A call that has taken a loan keeps this, so that it waits however it ends.
pub(crate) struct WaitOnDrop(pub Arc<Pool>);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        // A queue that has failed runs nothing more, and the next wait says why.
        let _ = self.0.device.synchronize();
    }
}
