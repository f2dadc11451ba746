//! The traits of pointmill, with their options, results, validation and errors.
//!
//! Options are checked once, here, into jobs. A backend trusts a job's parameters and checks only
//! the contents of its arrays; it reports the position of a fault and the job words the error, so
//! the message is the same everywhere. Programs should depend on `pointmill`, not on this crate.

mod array;
mod backend;
mod batch;
mod buffer;
mod dropped;
mod element;
mod error;
#[doc(hidden)]
pub mod exhaustive;
#[doc(hidden)]
pub mod fork;
pub mod fusion;
mod gather;
pub mod gradients;
mod grid;
mod invert;
mod ledger;
mod links;
mod lists;
pub mod marching_cubes;
mod memory;
pub mod neighbors;
mod operation;
mod outputs;
mod paths;
mod rasterize;
mod reduce;
mod sample;
mod vector;
mod view;
mod voxelize;

pub use array::{DeviceArray, Input};
pub use backend::{
    Backend, BackendKind, DepthFuser, DeviceInfo, Gradients, GridSampler, MarchingCubes, MemoryUse,
    NeighborInverter, NeighborSearcher, Operations, PointRasterizer, Sealed, Strategy, Voxelizer,
};
pub use batch::Batch;
pub use buffer::Buffer;
pub use dropped::{Dropped, DroppedCounts};
pub use element::{AnyElement, DType, Element, Index, Real, VolumeElement};
pub use error::{Error, ErrorKind, MAX_COUNT, Result, check_count};
pub use gather::GatherJob;
pub use grid::{CellRange, Grid, GridLayout, MAX_DIMENSIONS, PerAxis};
pub use invert::{InvertJob, InvertOptions, Inverted};
pub use ledger::{Account, Ledger};
pub use links::Links;
pub use lists::{NeighborLists, Rows};
pub use marching_cubes::{
    ActiveCells, Inside, Mesh, MeshJob, MeshOptions, Triangles, TrianglesJob, Volume,
};
pub use memory::{Memory, host_collect, host_room, host_vec};
pub use operation::Operation;
pub use outputs::{FragmentOutputs, PaddedOutputs};
pub use paths::PathLog;
pub use rasterize::{
    Axis, BinJob, Bins, Blend, Camera, CompositeJob, CompositeOptions, Composited, Footprint,
    Fragments, Image, KeptRadius, Layers, Lens, MAX_IMAGE_SIDE, MAX_K, PadBinsJob, ProjectJob,
    Radius, RadiusView, RasterizeJob, RasterizeOptions, Scene,
};
pub use reduce::{ReduceJob, Reduction, SUM_RUN};
pub use sample::{DenseTableJob, Rule, SampleJob, SampleOptions, Samples};
pub use view::View;
pub use voxelize::{
    AxisOrder, Order, PaddedJob, PaddedVoxels, VoxelizeJob, VoxelizeOptions, Voxels,
};
