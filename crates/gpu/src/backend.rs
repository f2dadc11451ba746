//! The backend's state, and the traits that lead to each operation's module.

use std::sync::Arc;

use pointmill_core::{
    AnyElement, Backend, BinJob, Bins, Buffer, CompositeJob, DenseTableJob, DeviceInfo, Fragments,
    GatherJob, GridSampler, InvertJob, Inverted, MarchingCubes, MemoryUse, Mesh, MeshJob,
    NeighborInverter, Operation, PadBinsJob, PaddedJob, PaddedVoxels, PathLog, PointRasterizer,
    ProjectJob, RasterizeJob, ReduceJob, Result, SampleJob, Samples, Sealed, Strategy, Triangles,
    TrianglesJob, View, VoxelizeJob, Voxelizer, Voxels,
};

use crate::call::Call;
use crate::pool::Pool;
use crate::{
    Block, Device, Handle, invert, marching_cubes, primitives, rasterize, sample, voxelize,
};

/// One of an operation's ways to its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Path {
    Sorted,
    Compared,
    Bucketed,
    Hashed,
    Direct,
    Tiled,
    Splat,
    Lists,
}

/// The five operations on a [`Device`]. Clones share its queue and memory.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) pool: Arc<Pool>,
    pub(crate) forced: Option<Path>,
}

impl Gpu {
    /// Starts with an empty pool.
    pub fn new(device: impl Device) -> Self {
        Self { pool: Pool::new(Box::new(device)), forced: None }
    }

    /// Memory that the caller keeps, for [`View::on_device`].
    ///
    /// # Safety
    /// `handle` is on this device. What views reach from it stays allocated and unchanged until the
    /// work that reads them is done.
    pub unsafe fn borrow(&self, handle: Handle) -> Block {
        self.pool.borrow(handle)
    }
}

impl Sealed for Gpu {}

impl Backend for Gpu {
    fn device(&self) -> &DeviceInfo {
        self.pool.device.info()
    }

    fn upload(&self, view: &View<'_>) -> Result<Buffer> {
        Ok(Call::new(self).owned(view)?.shaped(view.dtype(), view.shape()))
    }

    fn gather(&self, job: &GatherJob<'_>) -> Result<Buffer> {
        primitives::gather(&Call::new(self), job)
    }

    fn synchronize(&self) -> Result<()> {
        self.pool.device.synchronize()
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
        let (sorted, compared) = (("sorted", Path::Sorted), ("compared", Path::Compared));
        let paths: &[_] = match (operation, self.pool.device.limits().has_atomic64) {
            (Operation::Voxelize, _) => &[("hashed", Path::Hashed), sorted, compared],
            (Operation::Sample, true) => {
                &[("direct", Path::Direct), ("tiled", Path::Tiled), sorted, compared]
            }
            (Operation::Sample, false) => &[sorted, compared],
            (Operation::Invert, _) => &[sorted, ("bucketed", Path::Bucketed)],
            (Operation::Rasterize, true) => &[("splat", Path::Splat), ("lists", Path::Lists)],
            _ => &[],
        };
        let forced = |&(name, path): &(&'static str, Path)| Strategy {
            name,
            backend: Arc::new(Self { forced: Some(path), ..self.clone() }),
            must_take: &[],
            log: PathLog::kept(),
        };
        paths.iter().map(forced).collect()
    }
}

impl Voxelizer for Gpu {
    fn voxelize(&self, job: &VoxelizeJob<'_>) -> Result<Voxels> {
        voxelize::lists(&Call::new(self), job)
    }

    fn voxelize_padded(&self, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
        voxelize::padded(&Call::new(self), job)
    }

    fn reduce(&self, job: &ReduceJob<'_>) -> Result<Buffer> {
        voxelize::reduce(&Call::new(self), job)
    }
}

impl GridSampler for Gpu {
    fn sample(&self, job: &SampleJob<'_>) -> Result<Samples> {
        sample::sample(&Call::new(self), job)
    }

    fn dense_table(&self, job: &DenseTableJob<'_>) -> Result<Buffer> {
        sample::dense_table(&Call::new(self), job)
    }
}

impl NeighborInverter for Gpu {
    fn invert_neighbors(&self, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>> {
        invert::invert(&Call::new(self), job)
    }
}

impl PointRasterizer for Gpu {
    fn project(&self, job: &ProjectJob<'_>) -> Result<Buffer> {
        rasterize::project(&Call::new(self), job)
    }

    fn bin_points(&self, job: &BinJob<'_>) -> Result<Bins> {
        rasterize::bin(&Call::new(self), job)
    }

    fn pad_bins(&self, job: &PadBinsJob<'_>) -> Result<Buffer> {
        rasterize::pad_bins(&Call::new(self), job)
    }

    fn rasterize(&self, job: &RasterizeJob<'_>) -> Result<Fragments> {
        rasterize::rasterize(&Call::new(self), job)
    }

    fn composite(&self, job: &CompositeJob<'_>) -> Result<Buffer> {
        rasterize::composite(&Call::new(self), job)
    }
}

impl MarchingCubes for Gpu {
    fn marching_cubes(&self, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
        marching_cubes::mesh(&Call::new(self), job)
    }

    fn triangles(&self, job: &TrianglesJob<'_>) -> Result<Triangles<AnyElement>> {
        marching_cubes::triangles(&Call::new(self), job)
    }
}
