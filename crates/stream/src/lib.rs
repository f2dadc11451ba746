//! What joins an engine of `pointmill` to the files of `pointmill-io`: sampling point files that may
//! be larger than memory, fusing a folder of depth frames, saving the volume, and writing meshes.
//!
//! ```
//! use pointmill::{Engine, Grid};
//! use pointmill_io::{Filter, PointFiles, ReadOptions};
//! use pointmill_stream::{SampleOptions, sample};
//!
//! # let tiles = tempfile::tempdir()?;
//! # std::fs::write(tiles.path().join("a.csv"), "x,y,z,classification\n0,0,-9,7\n0,0,5,2\n")?;
//! # std::fs::write(tiles.path().join("b.csv"), "x,y,z,classification\n0,0,4,2\n")?;
//! let ground = Filter::default().condition("classification=2".parse()?);
//! let mut files = PointFiles::open([&tiles], &ReadOptions::default())?.filter(ground)?;
//! let options = SampleOptions::new(Grid::new(1.0).dimensions(2)).lowest("z");
//! let kept = sample(&Engine::new()?, &mut files, &options)?.cloud;
//! assert_eq!(Vec::from_iter(kept.coordinates().iter()), [[0.0, 0.0, 4.0]]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod error;
mod extremes;
mod fusion;
mod matrix;
mod means;
mod meshes;
mod options;
mod sample;
mod survivors;

pub use error::{Error, Result};
pub use fusion::{depth_frame, load_tsdf, save_tsdf};
#[doc(hidden)]
pub use matrix::{Float, Matrix, axis_named};
pub use meshes::{file_mesh, write_mesh};
pub use options::SampleOptions;
pub use sample::{Sampled, sample};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/fusing.md")]
struct FusingGuide;
