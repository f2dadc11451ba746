//! Point files: one module for each format, behind one reader and one writer.

mod e57;
mod las;
mod numpy;
mod pcd;
pub(crate) mod ply;
mod raw;
mod reader;
mod text;
mod writer;

pub(crate) use las::LasHeader;
pub use las::LasInfo;
pub use reader::{FileInfo, PointReader, read_points};
pub use writer::{Written, write_points};
