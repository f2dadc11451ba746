//! The backward passes: each entry in turn hands a term to the row that it names.

mod composite;
mod geometry;
mod lists;
mod terms;

pub use composite::{CompositeGradients, composite};
pub use geometry::{MeshInput, marching_cubes, project, rasterize};
pub use lists::{distance2, padded, reduce};
