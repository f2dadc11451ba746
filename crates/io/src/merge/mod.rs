//! Bringing the points of several files to one set of attributes, with one meaning each.

mod column;
mod file_level;
mod part;
mod plan;

pub(crate) use part::Part;
pub(crate) use plan::Merge;
