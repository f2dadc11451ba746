//! The operations on CUDA: the shared stages, and its own kernels where they are quicker.

use std::sync::Arc;

use pointmill_core::fusion::{IntegrateJob, Integrated, TsdfJob, TsdfStorage};
use pointmill_core::neighbors::{
    FarthestJob, FarthestPoints, IndexJob, KnnJob, NearestNeighbors, RadiusJob, RadiusNeighbors,
    SearchTree,
};
use pointmill_core::{
    AnyElement, Backend, BinJob, Bins, Buffer, CompositeJob, Composited, DenseTableJob, DepthFuser,
    ErrorKind, Fragments, Gradients, GridSampler, InvertJob, Inverted, MarchingCubes, Mesh,
    MeshJob, NeighborInverter, NeighborSearcher, Operation, PadBinsJob, PaddedJob, PaddedVoxels,
    PointRasterizer, ProjectJob, RasterizeJob, ReduceJob, Result, SampleJob, Samples, Sealed,
    Strategy, Triangles, TrianglesJob, VoxelizeJob, Voxelizer, Voxels,
};
use pointmill_gpu::call::Call;
use pointmill_gpu::state::State;
use pointmill_gpu::{
    fusion, invert, marching_cubes, neighbors, rasterize, reduce, sample, voxelize,
};

use crate::call::CudaCall;
use crate::context::Context;
use crate::queue::Queue;
use crate::tuning::{self, OwnTuning};

/// One stream of a CUDA device, and its memory. Clones share them.
#[derive(Clone)]
pub struct Cuda {
    /// What the shared stages keep.
    pub state: State,
    context: &'static Context,
    own: &'static OwnTuning,
}

impl Cuda {
    /// Uses a stream of its own on device `index`.
    pub fn new(index: usize) -> Result<Self> {
        Queue::new(Context::of(index)?).map(Self::on)
    }

    /// Queues its work on `stream`.
    ///
    /// # Safety
    /// `stream` is a stream of the primary context of device `index`, or 0 or 1 for its legacy default
    /// stream. It is not destroyed while the engine is called or a result is read.
    pub unsafe fn on_stream(index: usize, stream: usize) -> Result<Self> {
        // SAFETY: the caller promises the same.
        unsafe { Queue::borrowed(Context::of(index)?, stream) }.map(Self::on)
    }

    /// As [`on_stream`](Self::on_stream), and holds `keeper` until it and its results are gone.
    ///
    /// # Safety
    /// The same, but the stream need only live as long as `keeper`.
    pub unsafe fn on_kept_stream(
        index: usize,
        stream: usize,
        keeper: Arc<dyn Send + Sync>,
    ) -> Result<Self> {
        // SAFETY: the caller promises the stream, and the queue holds its keeper.
        let mut queue = unsafe { Queue::borrowed(Context::of(index)?, stream) }?;
        queue.keeper = Some(keeper);
        Ok(Self::on(queue))
    }

    fn on(queue: Queue) -> Self {
        Self { context: queue.context, own: &OwnTuning::MEASURED, state: State::new(queue) }
    }

    /// Begins a call.
    pub fn call(&self) -> CudaCall {
        CudaCall::new(Call::new(&self.state), self.context, self.own)
    }

    /// Runs `operation` again without the kernels whose blocks start together, if the device refuses one.
    /// A client of the multi-process service may have fewer multiprocessors than it is told.
    fn together_or_apart<T>(&self, operation: impl Fn(&CudaCall) -> Result<T>) -> Result<T> {
        let first = operation(&self.call());
        if !first.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported) {
            return first;
        }
        let mut call = self.call();
        call.card.runs_together = false;
        operation(&call)
    }

    /// Begins a call that keeps its launches.
    pub(crate) fn recording(&self) -> CudaCall {
        CudaCall::new(Call::recording(&self.state), self.context, self.own)
    }
}

impl Sealed for Cuda {}

impl Backend for Cuda {
    pointmill_gpu::memory_methods!();

    fn strategies(&self, operation: Operation) -> Vec<Strategy> {
        let forced = tuning::forced(operation, self.state.pool.device.limits(), self.context.card);
        forced
            .map(|(forced, own)| self.state.strategy(forced, |state| Self { state, own, ..*self }))
            .collect()
    }
}

impl Voxelizer for Cuda {
    fn voxelize(&self, job: &VoxelizeJob<'_>) -> Result<Voxels> {
        self.together_or_apart(|call| voxelize::lists(call, job))
    }

    fn voxelize_padded(&self, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
        self.together_or_apart(|call| crate::voxelize::padded(call, job))
    }

    fn reduce(&self, job: &ReduceJob<'_>) -> Result<Buffer> {
        reduce::reduce(|| self.call(), job)
    }
}

impl GridSampler for Cuda {
    fn sample(&self, job: &SampleJob<'_>) -> Result<Samples> {
        self.together_or_apart(|call| crate::sample::sample(call, job))
    }

    fn dense_table(&self, job: &DenseTableJob<'_>) -> Result<Buffer> {
        sample::dense_table(&self.call(), job)
    }
}

impl NeighborInverter for Cuda {
    fn invert_neighbors(&self, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>> {
        invert::invert(&self.call(), job)
    }
}

impl PointRasterizer for Cuda {
    fn project(&self, job: &ProjectJob<'_>) -> Result<Buffer> {
        rasterize::project(&self.call(), job)
    }

    fn bin_points(&self, job: &BinJob<'_>) -> Result<Bins> {
        rasterize::bin(&self.call(), job)
    }

    fn pad_bins(&self, job: &PadBinsJob<'_>) -> Result<Buffer> {
        rasterize::pad_bins(&self.call(), job)
    }

    fn rasterize(&self, job: &RasterizeJob<'_>) -> Result<Fragments> {
        rasterize::rasterize(&self.call(), job)
    }

    fn composite_layers(&self, job: &CompositeJob<'_>) -> Result<Composited> {
        rasterize::composite(&self.call(), job)
    }
}

impl MarchingCubes for Cuda {
    fn marching_cubes(&self, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
        crate::marching_cubes::mesh(&self.call(), job)
    }

    fn triangles(&self, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
        marching_cubes::triangles(&self.call(), job)
    }
}

impl NeighborSearcher for Cuda {
    fn search_tree(&self, job: &IndexJob<'_>) -> Result<SearchTree> {
        neighbors::search_tree(|| self.call(), job)
    }

    fn knn(&self, job: &KnnJob<'_>) -> Result<NearestNeighbors<AnyElement>> {
        // SAFETY: the stage makes the rows that the walk fills.
        unsafe {
            neighbors::knn_with(
                || self.call(),
                job,
                |call, walk, indices, distances| {
                    crate::neighbors::knn(call, walk, indices, distances)
                },
            )
        }
    }

    fn radius_neighbors(&self, job: &RadiusJob<'_>) -> Result<RadiusNeighbors<AnyElement>> {
        neighbors::radius_with(|| self.call(), job)
    }

    fn sample_farthest(&self, job: &FarthestJob<'_>) -> Result<FarthestPoints> {
        neighbors::sample_farthest(|| self.call(), job)
    }
}

impl Gradients for Cuda {
    pointmill_gpu::gradient_methods!();
}

impl DepthFuser for Cuda {
    fn tsdf(&self, job: &TsdfJob<'_>) -> Result<TsdfStorage> {
        fusion::tsdf(&self.call(), job)
    }

    fn integrate(&self, volume: &mut TsdfStorage, job: &IntegrateJob<'_>) -> Result<Integrated> {
        fusion::integrate(|| self.call(), volume, job)
    }
}
