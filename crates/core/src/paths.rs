//! Saying which of an operation's paths a call took.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

/// Where a backend names each path as it takes it. `tracing` shows the names to users, and a log
/// that is [`kept`](Self::kept) remembers them for tests.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct PathLog(Option<Arc<Mutex<BTreeSet<&'static str>>>>);

impl PathLog {
    /// A log that remembers. Its clones share what they are told.
    pub fn kept() -> Self {
        Self(Some(Arc::default()))
    }

    /// Notes that `path`, such as `sample.table`, is being taken.
    pub fn record(&self, path: &'static str) {
        tracing::debug!(target: "pointmill", path);
        if let Some(paths) = &self.0 {
            paths.lock().unwrap_or_else(PoisonError::into_inner).insert(path);
        }
    }

    /// Whether `path` has been taken.
    pub fn has(&self, path: &str) -> bool {
        let has = |paths: &Arc<Mutex<BTreeSet<_>>>| {
            paths.lock().unwrap_or_else(PoisonError::into_inner).contains(path)
        };
        self.0.as_ref().is_some_and(has)
    }
}
