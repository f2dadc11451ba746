//! The sizes that the PTX is compiled for. The compiling chore reads this file too.

/// Threads in a block, which is also the number of digits of the sort.
pub const GROUP: u32 = 256;
/// Records that one thread of the sort holds. Large tiles write long runs, and a run's ends are
/// partial sectors, which cost a read each.
pub const SORT_ITEMS: u32 = 32;
/// Blocks of the sort that share a multiprocessor, which bounds their registers.
pub const SORT_RESIDENT_GROUPS: u32 = 2;
