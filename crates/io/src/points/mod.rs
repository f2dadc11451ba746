//! Point files: one module for each format, behind one reader and one writer.
//!
//! A format knows neither another format nor these two, which are the table of formats.

mod e57;
mod las;
mod numpy;
mod pcd;
mod ply;
mod raw;
mod reader;
mod text;
mod writer;

pub use reader::PointReader;
pub(crate) use writer::write_batches;
pub use writer::write_points;
