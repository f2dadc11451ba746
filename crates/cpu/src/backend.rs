//! The traits, which lead to each operation's module.

use std::sync::Arc;

use pointmill_core::fusion::{IntegrateJob, Integrated, TsdfJob, TsdfStorage};
use pointmill_core::neighbors::{
    FarthestJob, FarthestPoints, IndexJob, KnnJob, NearestNeighbors, RadiusJob, RadiusNeighbors,
    SearchTree,
};
use pointmill_core::{
    AnyElement, Backend, BinJob, Bins, Buffer, CompositeJob, Composited, DenseTableJob, DepthFuser,
    DeviceInfo, Fragments, GatherJob, GridSampler, InvertJob, Inverted, MarchingCubes, MemoryUse,
    Mesh, MeshJob, NeighborInverter, NeighborSearcher, Operation, PadBinsJob, PaddedJob,
    PaddedVoxels, PathLog, PointRasterizer, ProjectJob, RasterizeJob, ReduceJob, Result, SampleJob,
    Samples, Sealed, Strategy, Triangles, TrianglesJob, View, VoxelizeJob, Voxelizer, Voxels,
};

use crate::cpu::Cpu;
use crate::strategies::strategies;
use crate::threads::with_live_threads;
use crate::{
    copy, fusion, invert, marching_cubes, neighbors, rasterize, reduce, sample, take, voxelize,
};

impl Sealed for Cpu {}

impl Backend for Cpu {
    fn device(&self) -> &DeviceInfo {
        &self.device
    }

    fn upload(&self, view: &View<'_>) -> Result<Buffer> {
        with_live_threads(|| copy::row_major(self, view))
    }

    fn gather(&self, job: &GatherJob<'_>) -> Result<Buffer> {
        with_live_threads(|| take::gather(self, job))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn memory_use(&self) -> MemoryUse {
        self.pool.usage()
    }

    fn set_memory_limit(&self, bytes: Option<u64>) {
        self.pool.set_limit(bytes);
    }

    fn refuse_allocation(&self, granted: Option<u64>) {
        self.pool.refuse_after(granted);
    }

    fn release_memory(&self) {
        self.pool.release();
    }

    fn strategies(&self, operation: Operation) -> Vec<Strategy> {
        let forced = |(name, tuning, must_take)| {
            let log = PathLog::kept();
            let backend = Arc::new(Self { tuning, paths: log.clone(), ..self.clone() });
            Strategy { name, backend, must_take, log }
        };
        strategies(operation).into_iter().map(forced).collect()
    }
}

impl Voxelizer for Cpu {
    fn voxelize(&self, job: &VoxelizeJob<'_>) -> Result<Voxels> {
        self.enter(job.points(), || voxelize::lists(self, job))
    }

    fn voxelize_padded(&self, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
        self.enter(job.groups().points(), || voxelize::padded(self, job))
    }

    fn reduce(&self, job: &ReduceJob<'_>) -> Result<Buffer> {
        with_live_threads(|| reduce::reduce(self, job))
    }
}

impl GridSampler for Cpu {
    fn sample(&self, job: &SampleJob<'_>) -> Result<Samples> {
        self.enter(job.points(), || sample::sample(self, job))
    }

    fn dense_table(&self, job: &DenseTableJob<'_>) -> Result<Buffer> {
        with_live_threads(|| sample::dense_table(self, job))
    }
}

impl NeighborInverter for Cpu {
    fn invert_neighbors(&self, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>> {
        self.enter(job.indices(), || invert::invert(self, job))
    }
}

impl PointRasterizer for Cpu {
    fn project(&self, job: &ProjectJob<'_>) -> Result<Buffer> {
        with_live_threads(|| rasterize::project(self, job))
    }

    fn bin_points(&self, job: &BinJob<'_>) -> Result<Bins> {
        self.enter(job.scene().points(), || rasterize::bin(self, job))
    }

    fn pad_bins(&self, job: &PadBinsJob<'_>) -> Result<Buffer> {
        with_live_threads(|| rasterize::pad_bins(self, job))
    }

    fn rasterize(&self, job: &RasterizeJob<'_>) -> Result<Fragments> {
        self.enter(job.scene().points(), || rasterize::rasterize(self, job))
    }

    fn composite_layers(&self, job: &CompositeJob<'_>) -> Result<Composited> {
        with_live_threads(|| rasterize::composite(self, job))
    }
}

impl MarchingCubes for Cpu {
    fn marching_cubes(&self, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
        self.enter(job.samples(), || marching_cubes::mesh(self, job))
    }

    fn triangles(&self, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
        with_live_threads(|| marching_cubes::triangles(self, job))
    }
}

impl NeighborSearcher for Cpu {
    fn search_tree(&self, job: &IndexJob<'_>) -> Result<SearchTree> {
        self.enter(job.points(), || neighbors::search_tree(self, job))
    }

    fn knn(&self, job: &KnnJob<'_>) -> Result<NearestNeighbors<AnyElement>> {
        with_live_threads(|| neighbors::knn(self, job))
    }

    fn radius_neighbors(&self, job: &RadiusJob<'_>) -> Result<RadiusNeighbors<AnyElement>> {
        with_live_threads(|| neighbors::radius_neighbors(self, job))
    }

    fn sample_farthest(&self, job: &FarthestJob<'_>) -> Result<FarthestPoints> {
        self.enter(job.points().points(), || neighbors::sample_farthest(self, job))
    }
}

impl DepthFuser for Cpu {
    fn tsdf(&self, job: &TsdfJob<'_>) -> Result<TsdfStorage> {
        with_live_threads(|| fusion::tsdf(self, job))
    }

    fn integrate(&self, volume: &mut TsdfStorage, job: &IntegrateJob<'_>) -> Result<Integrated> {
        self.enter(job.depth(), || fusion::integrate(self, volume, job))
    }
}
