//! LAS 1.0 to 1.5 and LAZ. Headers and records stay as bytes, so that they can be written back.

mod bytes;
mod descriptor;
mod encode;
mod extras;
mod fields;
mod grid;
mod header;
mod laz;
mod projection;
mod read;
mod standard;
mod statistics;
mod vlr;
mod write;

pub(super) use read::open;
pub(super) use write::write;
