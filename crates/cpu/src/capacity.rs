//! How much memory the host has.
//!
//! Linux grants any number of blocks that each fit, and ends the process when they are filled.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use sysinfo::System;

/// Every host has this much, so small jobs need not ask.
const CERTAIN_BYTES: u64 = 64 << 20;

/// `bytes`, or all that the host has if that is less.
pub fn at_most_the_host(bytes: u64) -> u64 {
    if bytes > CERTAIN_BYTES { bytes.min(host_bytes()) } else { bytes }
}

/// Its memory, or the share that a container is allowed, and its swap space.
pub fn host_bytes() -> u64 {
    // Not a lock, which a fork could leave held.
    static KNOWN: AtomicU64 = AtomicU64::new(0);
    if KNOWN.load(Relaxed) == 0 {
        let mut system = System::new();
        system.refresh_memory();
        let allowed = system.cgroup_limits().map(|limits| limits.total_memory);
        let bytes = match allowed.unwrap_or(system.total_memory()) {
            0 => u64::MAX,
            memory => memory.saturating_add(system.total_swap()),
        };
        KNOWN.store(bytes, Relaxed);
    }
    KNOWN.load(Relaxed)
}
