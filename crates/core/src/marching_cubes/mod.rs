//! Options, jobs and results of marching cubes, and its case table.

mod blocks;
mod frame;
mod job;
mod mesh;
mod options;
#[doc(hidden)]
pub mod table;
mod volume;

pub use blocks::{Blocks, MAX_BLOCK_COORD};
pub use frame::Frame;
pub use job::MeshJob;
pub use mesh::{ActiveCells, Mesh, MeshParts, Triangles, TrianglesJob};
pub use options::{Inside, MeshOptions};
pub use volume::{MAX_VOLUME_SAMPLES, Volume};
