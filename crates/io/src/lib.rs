//! Point, volume, mesh and image files. The format follows from the file's extension, in any case.
//!
//! [`PointReader`] gives a point file in batches, so a file may be larger than memory, and
//! [`PointFiles`] filters, merges and converts several. Every writer works beside its target and
//! renames, so a failure leaves an earlier file as it was.
//!
//! ```
//! use pointmill_io::{Cloud, Coordinates, ReadOptions, WriteOptions, read_points, write_points};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("survey.laz");
//! let cloud = Cloud::new(Coordinates::F64(vec![[600000.125, 5400000.375, 12.5]]));
//! write_points(&path, &cloud, &WriteOptions::default())?;
//! assert_eq!(read_points(&path, &ReadOptions::default())?.coordinates(), cloud.coordinates());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ascii;
mod attribute;
mod cloud;
mod coordinates;
mod edit;
mod error;
mod files;
mod filter;
mod format;
mod frames;
mod image;
mod input;
mod interpret;
mod meaning;
mod memory;
mod merge;
mod mesh;
mod numpy;
mod opened;
mod options;
mod output;
mod packed;
mod points;
mod records;
mod space;
mod values;
mod volume;
mod writing;

pub use attribute::Attribute;
pub use cloud::Cloud;
pub use coordinates::Coordinates;
pub use error::{Error, Result};
pub use files::{PointFiles, list_point_files, read_points};
pub use filter::{Condition, Filter, Filtered};
pub use format::Format;
pub use frames::{DepthFolder, Frame, FrameOptions};
pub use image::write_png;
pub use mesh::{Mesh, write_mesh};
pub use ndarray;
pub use numpy::{Array, read_arrays, write_npy, write_npz};
pub use opened::{FileInfo, LasInfo};
pub use options::{Decimal, Encoding, ReadOptions, WriteOptions};
pub use output::discard_unfinished_outputs;
pub use points::{PointReader, write_points};
pub use space::Space;
pub use values::Values;
pub use volume::{Volume, read_volume};
pub use writing::Written;
#[doc(hidden)]
pub use {
    files::Piece,
    frames::{intrinsics_from, pose_from, read_numbers},
    meaning::vocabulary::Role,
    memory::expect_memory,
    volume::BlockVolume,
};
