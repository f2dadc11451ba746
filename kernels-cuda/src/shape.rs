//! The sizes that the PTX is compiled for. The compiling chore reads this file too.

/// Threads in a block.
pub const GROUP: u32 = 256;
/// Threads in a block of the sort, which is also the number of its digits.
pub const SORT_GROUP: u32 = 256;
/// Records that one thread of the sort holds.
pub const SORT_ITEMS: u32 = 16;
/// Blocks of the sort that share a multiprocessor, which bounds their registers.
pub const SORT_RESIDENT_GROUPS: u32 = 3;
