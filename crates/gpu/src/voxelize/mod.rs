//! Grouping points by cell: through a hash table for a detector's input, else by sorting.
//! See `voxelize.c`.

mod caps;
mod fixed;
mod hashed;
mod lists;
mod padded;
mod selection;

pub use fixed::Fixed;
pub use lists::lists;
pub use padded::{PaddedArrays, padded, padding, prefers_hashing};
