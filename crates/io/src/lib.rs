//! Point, volume, mesh and image files. The format follows from the file's extension, in any case.
//!
//! [`PointReader`] gives a point file in batches, so a file may be larger than memory. Every
//! writer works beside its target and renames, so a failure leaves an earlier file as it was.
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

mod cloud;
mod color;
mod coordinates;
mod error;
mod format;
mod image;
mod input;
mod mesh;
mod numpy;
mod options;
mod output;
mod points;
mod records;
mod values;
mod volume;

pub use cloud::{Attribute, Cloud};
pub use coordinates::Coordinates;
pub use error::{Error, Result};
pub use format::Format;
pub use image::write_png;
pub use mesh::{Mesh, write_mesh};
pub use ndarray;
pub use numpy::{Array, read_arrays, write_npy, write_npz};
pub use options::{Decimal, Encoding, ReadOptions, WriteOptions};
pub use output::discard_unfinished_outputs;
pub use points::{FileInfo, LasInfo, PointReader, Written, read_points, write_points};
pub use values::Values;
pub use volume::{Volume, read_volume};
