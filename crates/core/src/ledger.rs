//! The account that every backend's memory pool keeps.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::fork::PerProcess;
use crate::{Error, MemoryUse, Result};

const NO_LIMIT: u64 = u64::MAX;

/// A pool's limit, the bytes that it holds, and its `Idle` blocks. A forked child keeps the limit
/// and starts a new account.
#[doc(hidden)]
pub struct Ledger<Idle: Default> {
    account: PerProcess<Mutex<Account<Idle>>>,
    limit: AtomicU64,
}

/// The part of a [`Ledger`] that is behind its lock.
#[doc(hidden)]
#[derive(Default)]
pub struct Account<Idle> {
    pub usage: MemoryUse,
    pub idle: Idle,
    grants_before_refusal: Option<u64>,
}

impl<Idle: Default> Default for Ledger<Idle> {
    fn default() -> Self {
        Self { account: PerProcess::default(), limit: NO_LIMIT.into() }
    }
}

impl<Idle: Default> Ledger<Idle> {
    pub fn lock(&self) -> MutexGuard<'_, Account<Idle>> {
        self.account.get().lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The most bytes that may be in use.
    pub fn limit(&self) -> u64 {
        self.limit.load(Relaxed)
    }

    pub fn set_limit(&self, bytes: Option<u64>) {
        self.limit.store(bytes.unwrap_or(NO_LIMIT), Relaxed);
    }

    /// Makes [`admit`](Self::admit) fail once, after `granted` successes.
    pub fn refuse_after(&self, granted: Option<u64>) {
        self.lock().grants_before_refusal = granted;
    }

    /// The account, if it may grow by `bytes`.
    pub fn admit(&self, bytes: u128) -> Result<MutexGuard<'_, Account<Idle>>> {
        let mut account = self.lock();
        let (in_use, limit) = (account.usage.in_use, self.limit());
        if limit != NO_LIMIT && bytes > limit.saturating_sub(in_use).into() {
            let reason = format!("the engine's limit is {limit} bytes and {in_use} are in use");
            return Err(Error::out_of_memory(bytes, reason));
        }
        if let Some(grants) = account.grants_before_refusal.take() {
            let refused = || Error::out_of_memory(bytes, "a test refused them");
            account.grants_before_refusal = Some(grants.checked_sub(1).ok_or_else(refused)?);
        }
        Ok(account)
    }
}

impl<Idle> Account<Idle> {
    /// Counts `bytes` more as in use.
    pub fn lend(&mut self, bytes: u64) {
        self.usage.in_use += bytes;
        self.usage.peak = self.usage.peak.max(self.usage.in_use);
    }

    pub fn restart_peak(&mut self) {
        self.usage.peak = self.usage.in_use;
    }
}
