//! The traits that a backend implements.

use std::fmt;
use std::sync::Arc;

use crate::fusion::{IntegrateJob, Integrated, TsdfJob, TsdfStorage};
use crate::gradients::{
    CompositeBackwardJob, CompositeGradients, Distance2BackwardJob, Distance2Gradients,
    MeshBackwardJob, MeshGradients, PaddedBackwardJob, ProjectBackwardJob, ProjectGradients,
    RasterizeBackwardJob, ReduceBackwardJob,
};
use crate::neighbors::{
    FarthestJob, FarthestPoints, IndexJob, KnnJob, NearestNeighbors, RadiusJob, RadiusNeighbors,
    SearchTree,
};
use crate::operation::Operation;
use crate::{
    AnyElement, BinJob, Bins, Buffer, CompositeJob, Composited, DenseTableJob, Fragments,
    GatherJob, InvertJob, Inverted, Mesh, MeshJob, PadBinsJob, PaddedJob, PaddedVoxels, PathLog,
    ProjectJob, RasterizeJob, ReduceJob, Result, SampleJob, Samples, Triangles, TrianglesJob, View,
    VoxelizeJob, Voxels,
};

/// A way to run the operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendKind {
    /// All cores of the host.
    Cpu,
    /// An NVIDIA GPU, through its driver.
    Cuda,
    /// Any OpenCL 1.2 device.
    OpenCl,
}

impl fmt::Display for BackendKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cpu => "cpu",
            Self::Cuda => "cuda",
            Self::OpenCl => "opencl",
        })
    }
}

/// One device of one backend.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The backend that drives it.
    pub backend: BackendKind,
    /// Its number among that backend's devices.
    pub index: usize,
    /// The name that its driver gives.
    pub name: String,
    /// Whether it is a GPU.
    pub is_gpu: bool,
    /// Whether it runs calls on f64.
    pub has_f64: bool,
    /// Its memory in bytes; `None` for the CPU backend.
    pub memory_bytes: Option<u64>,
    /// The most bytes that its driver promises to give in one piece, if it states such a limit.
    pub largest_allocation: Option<u64>,
}

impl DeviceInfo {
    /// A device with f64 that is not a GPU and has no memory of its own.
    #[doc(hidden)]
    pub fn new(backend: BackendKind, index: usize, name: String) -> Self {
        let (memory_bytes, largest_allocation) = (None, None);
        Self {
            backend,
            index,
            name,
            is_gpu: false,
            has_f64: true,
            memory_bytes,
            largest_allocation,
        }
    }
}

/// The bytes that an engine holds, for results and for scratch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUse {
    /// Held by live results and running calls.
    pub in_use: u64,
    /// Kept for reuse by later calls.
    pub pooled: u64,
    /// The most that `in_use` has been since the pool was last released.
    pub peak: u64,
}

/// A backend that takes one named path wherever that path can give the result.
#[doc(hidden)]
pub struct Strategy {
    pub name: &'static str,
    pub backend: Arc<dyn Operations>,
    /// The paths that the named cases must take it through.
    pub must_take: &'static [&'static str],
    /// The paths that it has taken.
    pub log: PathLog,
}

/// Keeps the traits for this workspace to implement, so that they can gain methods and siblings.
/// `pointmill` does not export it.
#[doc(hidden)]
pub trait Sealed {}

/// What every backend offers beside the operations: memory and ordering.
pub trait Backend: Sealed + Send + Sync {
    /// The device that runs the work.
    fn device(&self) -> &DeviceInfo;

    /// A row-major copy of `view` in this backend's memory.
    fn upload(&self, view: &View<'_>) -> Result<Buffer>;

    /// The chosen rows of an array, `[M, F]`.
    fn gather(&self, job: &GatherJob<'_>) -> Result<Buffer>;

    /// Waits until all the work of earlier calls is done.
    fn synchronize(&self) -> Result<()>;

    /// The bytes held now, and at most.
    fn memory_use(&self) -> MemoryUse;

    /// Makes calls fail that would take [`MemoryUse::in_use`] past `bytes`.
    fn set_memory_limit(&self, bytes: Option<u64>);

    /// Gives pooled memory back to the system, and starts a new [`MemoryUse::peak`].
    fn release_memory(&self);

    /// Makes the system seem to refuse one allocation, after granting `granted` more.
    #[doc(hidden)]
    fn refuse_allocation(&self, granted: Option<u64>);

    /// Every path that `operation` has on this device, so that tests can force each on small input.
    #[doc(hidden)]
    fn strategies(&self, _operation: Operation) -> Vec<Strategy> {
        Vec::new()
    }
}

/// Groups points by grid cell.
pub trait Voxelizer: Backend {
    /// Lists each voxel's points.
    fn voxelize(&self, job: &VoxelizeJob<'_>) -> Result<Voxels>;

    /// Copies each voxel's points into a zero-padded block.
    fn voxelize_padded(&self, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>>;

    /// One row for each voxel or other list, `[V, F]`, from the rows of its points.
    fn reduce(&self, job: &ReduceJob<'_>) -> Result<Buffer>;
}

/// Keeps one point in each occupied grid cell.
pub trait GridSampler: Backend {
    /// Picks the points.
    fn sample(&self, job: &SampleJob<'_>) -> Result<Samples>;

    /// The winner of every cell of a ranged grid, or -1.
    fn dense_table(&self, job: &DenseTableJob<'_>) -> Result<Buffer>;
}

/// Turns "row names target" lists into "target is named by row" lists.
pub trait NeighborInverter: Backend {
    /// Inverts the lists.
    fn invert_neighbors(&self, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>>;
}

/// Draws points as discs.
pub trait PointRasterizer: Backend {
    /// World points in the rasterizer's frame, f32 `[N, 3]`.
    fn project(&self, job: &ProjectJob<'_>) -> Result<Buffer>;

    /// Lists the points that touch each bin of pixels.
    fn bin_points(&self, job: &BinJob<'_>) -> Result<Bins>;

    /// The bins' lists padded with -1, i32 `[B, bins_y, bins_x, M]`.
    fn pad_bins(&self, job: &PadBinsJob<'_>) -> Result<Buffer>;

    /// Finds each pixel's nearest covering points.
    fn rasterize(&self, job: &RasterizeJob<'_>) -> Result<Fragments>;

    /// Blends the points' features into images, f32 `[B, H, W, C]`.
    fn composite(&self, job: &CompositeJob<'_>) -> Result<Buffer> {
        Ok(self.composite_layers(job)?.images.buffer().clone())
    }

    /// The same, with the coverage on request.
    fn composite_layers(&self, job: &CompositeJob<'_>) -> Result<Composited>;
}

/// Extracts a level surface from a volume.
pub trait MarchingCubes: Backend {
    /// Makes the indexed mesh.
    fn marching_cubes(&self, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>>;

    /// A mesh as loose triangles with flat normals.
    fn triangles(&self, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>>;
}

/// Finds the points that are near each query, or far from one another.
pub trait NeighborSearcher: Backend {
    /// Builds what the two searches otherwise build for each call.
    fn search_tree(&self, job: &IndexJob<'_>) -> Result<SearchTree>;

    /// The k nearest points of each query.
    fn knn(&self, job: &KnnJob<'_>) -> Result<NearestNeighbors<AnyElement>>;

    /// All points within a radius of each query.
    fn radius_neighbors(&self, job: &RadiusJob<'_>) -> Result<RadiusNeighbors<AnyElement>>;

    /// Picks points, each as far as can be from those before it.
    fn sample_farthest(&self, job: &FarthestJob<'_>) -> Result<FarthestPoints>;
}

/// The backward passes.
pub trait Gradients: Backend {
    /// Of the rows that a reduce or a spread has read, `[N, F]`.
    fn reduce_backward(&self, job: &ReduceBackwardJob<'_>) -> Result<Buffer>;

    /// Of the points of padded voxels, `[N, F]`.
    fn voxelize_padded_backward(&self, job: &PaddedBackwardJob<'_>) -> Result<Buffer>;

    /// Of world points and cameras.
    fn project_backward(
        &self,
        job: &ProjectBackwardJob<'_>,
    ) -> Result<ProjectGradients<AnyElement>>;

    /// Of the points that were drawn, f32 `[N, 3]`.
    fn rasterize_backward(&self, job: &RasterizeBackwardJob<'_>) -> Result<Buffer>;

    /// Of what was blended.
    fn composite_backward(&self, job: &CompositeBackwardJob<'_>) -> Result<CompositeGradients>;

    /// Of the points and the queries of a search.
    fn distance2_backward(
        &self,
        job: &Distance2BackwardJob<'_>,
    ) -> Result<Distance2Gradients<AnyElement>>;

    /// Of a volume's samples and level.
    fn marching_cubes_backward(&self, job: &MeshBackwardJob<'_>) -> Result<MeshGradients>;
}

/// Averages depth frames into a truncated signed distance field.
pub trait DepthFuser: Backend {
    /// A new volume in this backend's memory.
    fn tsdf(&self, job: &TsdfJob<'_>) -> Result<TsdfStorage>;

    /// Fuses one frame. If it fails, `volume` holds what it did before.
    fn integrate(&self, volume: &mut TsdfStorage, job: &IntegrateJob<'_>) -> Result<Integrated>;
}

/// All the operations.
pub trait Operations:
    Voxelizer
    + GridSampler
    + NeighborInverter
    + PointRasterizer
    + MarchingCubes
    + NeighborSearcher
    + DepthFuser
    + Gradients
{
}

impl<B> Operations for B where
    B: Voxelizer
        + GridSampler
        + NeighborInverter
        + PointRasterizer
        + MarchingCubes
        + NeighborSearcher
        + DepthFuser
        + Gradients
{
}
