//! Meshing a volume, dense or in blocks.

mod blocks;
mod dense;
mod field;
mod frame;
mod mesh;
mod options;
mod table;

pub use blocks::marching_cubes_blocks;
pub use dense::marching_cubes;
pub use frame::Placement;
pub use mesh::Mesh;
pub use options::Options;
