//! Points as lines of text: xyz, csv, tsv and pts files.

mod census;
mod decimal_mark;
mod names;
mod read;
mod sniff;
mod write;

pub(super) use read::open;
pub(super) use write::write;
