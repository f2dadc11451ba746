//! Points in NumPy arrays.

mod read;
mod write;

pub(super) use read::open;
pub(super) use write::{write_archive, write_matrix};
