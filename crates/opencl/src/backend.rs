//! The operations on OpenCL, which are the shared stages around its own primitives.

use pointmill_core::fusion::{IntegrateJob, Integrated, TsdfJob, TsdfStorage};
use pointmill_core::neighbors::{
    FarthestJob, FarthestPoints, IndexJob, KnnJob, NearestNeighbors, RadiusJob, RadiusNeighbors,
    SearchTree,
};
use pointmill_core::{
    AnyElement, Backend, BinJob, Bins, Buffer, CompositeJob, Composited, DenseTableJob, DepthFuser,
    Fragments, Gradients, GridSampler, InvertJob, Inverted, MarchingCubes, Mesh, MeshJob,
    NeighborInverter, NeighborSearcher, Operation, PadBinsJob, PaddedJob, PaddedVoxels,
    PointRasterizer, ProjectJob, RasterizeJob, ReduceJob, Result, SampleJob, Samples, Sealed,
    Strategy, Triangles, TrianglesJob, VoxelizeJob, Voxelizer, Voxels,
};
use pointmill_gpu::cell_index::Indexing;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_gpu::invert::Grouping;
use pointmill_gpu::neighbors::RadiusWalk;
use pointmill_gpu::state::State;
use pointmill_gpu::{
    fusion, invert, marching_cubes, neighbors, rasterize, reduce, sample, tuning, voxelize,
};

use crate::primitives::OpenClCall;
use crate::programs::Restrictions;
use crate::queue::Queue;

/// One queue of an OpenCL device, and its memory.
pub struct OpenCl {
    /// What the shared stages keep.
    pub state: State,
    sort_items: usize,
}

impl OpenCl {
    /// Opens a queue on device `index`.
    pub fn new(index: usize, restrictions: &Restrictions) -> Result<Self> {
        let queue = Queue::new(index, restrictions)?;
        Ok(Self { sort_items: queue.programs.sort_items, state: State::new(queue) })
    }

    /// Begins a call.
    pub fn call(&self) -> impl RadiusWalk + Grouping + Indexing + use<> {
        OpenClCall::new(&self.state, self.sort_items)
    }
}

impl Sealed for OpenCl {}

impl Backend for OpenCl {
    pointmill_gpu::memory_methods!();

    fn strategies(&self, operation: Operation) -> Vec<Strategy> {
        let forced = tuning::forced(operation, self.state.pool.device.limits()).iter();
        forced.map(|forced| self.state.strategy(forced, |state| Self { state, ..*self })).collect()
    }
}

impl Voxelizer for OpenCl {
    fn voxelize(&self, job: &VoxelizeJob<'_>) -> Result<Voxels> {
        voxelize::lists(&self.call(), job)
    }

    fn voxelize_padded(&self, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
        let (call, groups) = (&self.call(), job.groups());
        let on = GriddedPoints::new(call, groups.points(), groups.grid(), groups.batch())?;
        voxelize::padded(call, job, on)
    }

    fn reduce(&self, job: &ReduceJob<'_>) -> Result<Buffer> {
        reduce::reduce(|| self.call(), job)
    }
}

impl GridSampler for OpenCl {
    fn sample(&self, job: &SampleJob<'_>) -> Result<Samples> {
        sample::sample(&self.call(), job)
    }

    fn dense_table(&self, job: &DenseTableJob<'_>) -> Result<Buffer> {
        sample::dense_table(&self.call(), job)
    }
}

impl NeighborInverter for OpenCl {
    fn invert_neighbors(&self, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>> {
        invert::invert(&self.call(), job)
    }
}

impl PointRasterizer for OpenCl {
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

impl MarchingCubes for OpenCl {
    fn marching_cubes(&self, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
        marching_cubes::mesh(&self.call(), job)
    }

    fn triangles(&self, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
        marching_cubes::triangles(&self.call(), job)
    }
}

impl NeighborSearcher for OpenCl {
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

impl Gradients for OpenCl {
    pointmill_gpu::gradient_methods!();
}

impl DepthFuser for OpenCl {
    fn tsdf(&self, job: &TsdfJob<'_>) -> Result<TsdfStorage> {
        fusion::tsdf(&self.call(), job)
    }

    fn integrate(&self, volume: &mut TsdfStorage, job: &IntegrateJob<'_>) -> Result<Integrated> {
        fusion::integrate(|| self.call(), volume, job)
    }
}
