//! What a GPU backend keeps from call to call.

use std::sync::Arc;

use pointmill_core::{Buffer, Operations, PathLog, Result, Strategy};
use pointmill_kernels::launch::Handle;

use crate::device::Device;
use crate::loan::Loan;
use crate::pool::{Allocation, Pool};
use crate::tuning::{Forced, Tuning};

/// A queue, its memory and a tuning. Clones share the queue and the memory.
#[derive(Clone)]
pub struct State {
    /// The device and its memory.
    pub pool: Arc<Pool>,
    /// What decides between the shared stages' paths.
    pub tuning: &'static Tuning,
    /// Where calls name their paths.
    pub log: PathLog,
}

impl State {
    /// Starts with an empty pool.
    pub fn new(device: impl Device) -> Self {
        Self {
            pool: Pool::new(Box::new(device)),
            tuning: &Tuning::MEASURED,
            log: PathLog::default(),
        }
    }

    /// Memory that the caller keeps, for [`View::on_device`](pointmill_core::View::on_device).
    ///
    /// # Safety
    /// `handle` is on this device. What views reach from it stays allocated and unchanged until the
    /// work that reads them is done.
    pub unsafe fn borrow(&self, handle: Handle) -> Allocation {
        self.pool.borrow(handle, 0)
    }

    /// As [`borrow`](Self::borrow), but each call that takes it waits for its kernels.
    ///
    /// # Safety
    /// `handle` is on this device. What views reach from it stays allocated and unchanged during those
    /// calls.
    pub unsafe fn loan(&self, handle: Handle) -> Loan {
        Loan(Arc::new(self.pool.borrow(handle, 0)))
    }

    /// Where `buffer` is, unless it is another engine's.
    pub fn handle_of(&self, buffer: &Buffer) -> Result<Handle> {
        let own = self.pool.own(buffer.memory());
        own.map(|memory| memory.handle).ok_or_else(|| buffer.view().belongs_elsewhere())
    }

    /// The backend that `wrap` makes of this state under a `forced` tuning.
    pub fn strategy<B: Operations + 'static>(
        &self,
        forced: &'static Forced,
        wrap: impl FnOnce(Self) -> B,
    ) -> Strategy {
        let log = PathLog::kept();
        let state = Self { pool: self.pool.clone(), tuning: &forced.tuning, log: log.clone() };
        Strategy {
            name: forced.name,
            backend: Arc::new(wrap(state)),
            must_take: forced.must_take,
            log,
        }
    }
}
