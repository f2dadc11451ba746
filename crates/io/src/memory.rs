//! Refusing what cannot fit before reading it, where a failed allocation would end the process.

use std::alloc::{GlobalAlloc, Layout, System};

use crate::error::{Error, Result};

/// Fails if this process cannot have `bytes` more bytes now. `what` is what would take them.
#[doc(hidden)]
pub fn expect_memory(bytes: u128, what: &str) -> Result<()> {
    if usize::try_from(bytes).is_ok_and(is_available) {
        return Ok(());
    }
    let gibibytes = bytes as f64 / f64::from(1 << 30);
    let cause =
        format!("there is not enough memory: {what} would take {bytes} bytes ({gibibytes:.1} GiB)");
    Err(Error::out_of_memory(bytes, cause))
}

/// Asks for the memory without touching it.
fn is_available(bytes: usize) -> bool {
    /// More than the program's allocator holds in reserve.
    const LARGE: usize = 1 << 31;
    let mut probe = Vec::<u8>::new();
    let is_reserved = probe.try_reserve_exact(bytes).is_ok();
    drop(std::hint::black_box(probe));
    // Some allocators promise more than the machine has. The system's does not.
    is_reserved && (bytes < LARGE || Layout::array::<u8>(bytes).is_ok_and(system_grants))
}

fn system_grants(layout: Layout) -> bool {
    // SAFETY: the layout is not empty, and the block is freed with the layout that it was made with.
    unsafe {
        let block = std::hint::black_box(System.alloc(layout));
        if !block.is_null() {
            System.dealloc(block, layout);
        }
        !block.is_null()
    }
}
