//! E57: every scan in turn, moved by its pose.

mod columns;
mod pose;
mod read;
mod scan;

pub(super) use read::open;
