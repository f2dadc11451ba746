//! A bad element of an input, which is reported whenever the call's status is read.

use pointmill_core::Result;
use pointmill_kernels::memory::FetchFault;

use crate::array::Array;
use crate::call::Call;
use crate::status::{Scalar, Status, first_fault};

/// The first position that a kernel found at fault among some words, and the word there.
#[derive(Clone)]
pub(crate) struct Fault {
    /// For `note_fault`.
    pub position: Scalar<u32>,
    word: Scalar<u32>,
}

impl Fault {
    pub fn new(call: &Call) -> Result<Self> {
        Ok(Self { position: call.scalar()?, word: call.scalar()? })
    }

    /// Queues the fetch of the word.
    ///
    /// # Safety
    /// Any position that has been noted is one of `words`.
    pub unsafe fn fetch(&self, call: &Call, words: &Array<u32>) -> Result<()> {
        // SAFETY: the caller promises the same.
        unsafe { call.launch(1, &FetchFault { words, fault: &self.position, word: &self.word }) }
    }

    /// The position and the word, if there is a fault.
    pub fn found(&self, status: &Status) -> Option<(usize, u32)> {
        Some((first_fault(status.get(&self.position))?, status.get(&self.word)))
    }
}
