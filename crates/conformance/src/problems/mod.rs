//! Each kind of call, put both to an engine and to the reference, with the same names for the
//! arrays that come back.

mod bad_call;
mod builders;
mod fusion;
mod gradients;
mod invert;
mod layers;
mod marching_cubes;
mod narrow;
mod neighbors;
mod rasterize;
mod reduce;
mod sample;
mod views;
mod voxelize;

pub(crate) use bad_call::BadCall;
pub(crate) use fusion::{Fusing, Step};
pub(crate) use gradients::{
    DistanceBackward, Entries, MeshBackward, PaddedBackward, RasterizeBackward, ReduceBackward,
};
pub(crate) use invert::{Index, Invert};
pub(crate) use layers::{Blending, Upstream};
pub(crate) use marching_cubes::Meshing;
pub(crate) use narrow::Narrow;
pub(crate) use neighbors::{Farthest, Searching};
pub(crate) use rasterize::{Bin, Project, Rasterize};
pub(crate) use reduce::{Reduce, Spread};
pub(crate) use sample::{Gather, Sample};
pub(crate) use views::Views;
pub(crate) use voxelize::Voxelize;
