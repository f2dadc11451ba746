//! Rows of numbers as lines of text, as text files and the ASCII bodies of PLY and PCD have them.

pub(crate) mod blocks;
pub(crate) mod dialect;
mod header_lines;
pub(crate) mod number;
mod plain;
pub(crate) mod rows;
mod section;

pub(crate) use header_lines::HeaderLines;
pub(crate) use section::{Section, open_section};
