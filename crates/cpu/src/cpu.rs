//! What every step of an operation is given: memory, the tuning and the record of paths.

use std::sync::Arc;

use bytemuck::Pod;
use pointmill_core::{DeviceInfo, PathLog, Result, View};

use crate::memory::{Array, Pool};
use crate::threads;
use crate::tuning::Tuning;

#[derive(Clone)]
pub struct Cpu {
    pub device: DeviceInfo,
    pub pool: Arc<Pool>,
    pub tuning: Tuning,
    /// Each path names itself here as it starts.
    pub paths: PathLog,
}

impl Cpu {
    pub fn new(device: DeviceInfo) -> Self {
        Self { device, pool: Arc::default(), tuning: Tuning::DEFAULT, paths: PathLog::default() }
    }

    /// An array of `shape` that holds whatever its last user left in it.
    pub fn array<T: Pod>(&self, shape: &[usize]) -> Result<Array<T>> {
        self.pool.array(shape)
    }

    /// Runs a call of many steps on a worker, so that the caller is woken once and not at each.
    pub fn enter<R: Send>(
        &self,
        input: &View<'_>,
        call: impl FnOnce() -> Result<R> + Send,
    ) -> Result<R> {
        threads::run(input.len() > self.tuning.least_chunk, call)
    }
}
