//! NumPy's `.npy` and `.npz`.

mod archive;
mod array;
mod dtype;
mod stored;
mod write;

pub use array::Array;
pub(crate) use dtype::{Element, Record};
pub use stored::read_arrays;
pub(crate) use stored::{Stored, open};
pub(crate) use write::{ArchiveWriter, write_archive, write_header};
pub use write::{write_npy, write_npz};
