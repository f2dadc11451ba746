//! PLY files as points.

mod body;
mod header;
mod read;
mod write;

pub(super) use read::open;
pub(super) use write::write;
