//! Geometry operations that give the same bytes on CUDA, OpenCL and the CPU: voxelize,
//! grid-sample, invert neighbour lists, rasterize points, marching cubes, neighbour search and the
//! fusion of depth frames.
//!
//! ```
//! use pointmill::{Engine, Grid, SampleOptions, ndarray::array};
//!
//! let engine = Engine::new()?;
//! let points = array![[5.01f32, 0.05, 0.05], [5.05, 0.05, 0.05], [7.0, 0.0, 0.0]];
//! let kept = engine.sample(&points, &SampleOptions::new(Grid::new(0.1)))?;
//! assert_eq!(kept.indices.to_ndarray()?, array![1, 2]);
//! # Ok::<(), pointmill::Error>(())
//! ```
//!
//! Every call is a method of [`Engine`]. It takes [ndarray] arrays with any strides, or the
//! [`DeviceArray`]s of earlier results, so that a chain of calls stays on the device.
//!
//! The features `cpu` and `cuda` are on by default, and `opencl` is optional. None needs a toolkit
//! to build or a driver to start. The feature `cudarc-0-19` adds `interop::cudarc_0_19`, for programs
//! that have that crate's streams and slices.

mod devices;
mod engine;
pub mod finishing;
mod fusion;
mod gradients;
#[cfg(feature = "cuda")]
pub mod interop;
mod marching_cubes;
mod neighbors;
mod operations;
mod rasterize;

pub use devices::{devices, examine_device};
pub use engine::Engine;
pub use fusion::{
    DepthElement, DepthFrame, Integrated, SavedBlocks, Tsdf, TsdfBlocks, TsdfOptions,
};
pub use marching_cubes::*;
pub use ndarray;
pub use neighbors::NeighborIndex;
pub use pointmill_core::gradients::{
    CompositeGradients, Distance2Gradients, MeshGradients, ProjectGradients, Wanted,
};
pub use pointmill_core::neighbors::{
    FarthestOptions, FarthestPoints, KnnOptions, NearestNeighbors, Points, RadiusNeighbors,
    RadiusOptions,
};
pub use pointmill_core::{
    AxisOrder, BackendKind, Bins, Blend, Camera, CompositeOptions, Composited, DType, DeviceArray,
    DeviceInfo, Dropped, DroppedCounts, Element, Error, ErrorKind, Footprint, Fragments, Grid,
    Image, Index, Input, InvertOptions, Inverted, Layers, MemoryUse, NeighborLists, Order,
    PaddedVoxels, PerAxis, Radius, RasterizeOptions, Real, Reduction, Result, Rule, SampleOptions,
    Samples, VolumeElement, VoxelizeOptions, Voxels,
};

/// What one call takes or gives at most. More is an error.
pub mod limits {
    pub use crate::finishing::smoothing::MAX_SMOOTHING_ROUNDS;
    pub use pointmill_core::fusion::MAX_SAMPLE_INDEX;
    pub use pointmill_core::marching_cubes::{MAX_BLOCK_COORD, MAX_VOLUME_SAMPLES};
    pub use pointmill_core::neighbors::MAX_NEIGHBORS;
    pub use pointmill_core::{MAX_COUNT, MAX_DIMENSIONS, MAX_IMAGE_SIDE, MAX_K};
}

/// The traits, for code that learns its element types at run time. See [`Engine::backend`].
///
/// They are there to be called. They are sealed, so that they can gain methods and siblings.
pub mod backend {
    pub use pointmill_core::fusion::{IntegrateJob, TsdfJob, TsdfStorage};
    pub use pointmill_core::gradients::{
        CompositeBackwardJob, Distance2BackwardJob, MeshBackwardJob, PaddedBackwardJob,
        ProjectBackwardJob, RasterizeBackwardJob, ReduceBackwardJob,
    };
    pub use pointmill_core::neighbors::{
        FarthestJob, IndexJob, KnnJob, RadiusJob, Search, SearchTree,
    };
    pub use pointmill_core::{
        AnyElement, Backend, BinJob, Buffer, CompositeJob, DenseTableJob, DepthFuser, GatherJob,
        Gradients, GridSampler, InvertJob, MarchingCubes, MeshJob, NeighborInverter,
        NeighborSearcher, Operations, PadBinsJob, PaddedJob, PointRasterizer, ProjectJob,
        RasterizeJob, ReduceJob, SampleJob, TrianglesJob, View, VoxelizeJob, Voxelizer,
    };

    #[doc(hidden)]
    pub use pointmill_core::{Operation, PathLog};
}

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(all(doctest, feature = "cudarc-0-19"))]
#[doc = include_str!("../../../docs/embedding.md")]
struct EmbeddingGuide;
