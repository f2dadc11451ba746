//! The operations, with typed arrays in and out.

use ndarray::{Ix1, Ix2, Ix4, IxDyn};
use pointmill_core::{
    BinJob, CompositeJob, DenseTableJob, GatherJob, PadBinsJob, PaddedJob, ProjectJob,
    RasterizeJob, ReduceJob, SampleJob, VoxelizeJob,
};

use crate::{
    Bins, Camera, CompositeOptions, Composited, DeviceArray, Element, Engine, Fragments, Index,
    Input, InvertOptions, Inverted, Layers, NeighborLists, PaddedVoxels, Radius, RasterizeOptions,
    Real, Reduction, Result, SampleOptions, Samples, VoxelizeOptions, Voxels,
};

impl Engine {
    /// Groups `points` (`[N, F]`, coordinates first) by grid cell.
    pub fn voxelize<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        options: &VoxelizeOptions,
    ) -> Result<Voxels> {
        self.backend.voxelize(&VoxelizeJob::new(points.into().into_view(), options)?)
    }

    /// Groups `points` by grid cell into blocks of `max_points_per_voxel` rows, for detectors.
    pub fn voxelize_padded<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        options: &VoxelizeOptions,
    ) -> Result<PaddedVoxels<T>> {
        let job = PaddedJob::new(points.into().into_view(), options)?;
        Ok(self.backend.voxelize_padded(&job)?.typed())
    }

    /// Reduces `features` (`[N, F]`, a row for each point) over each voxel's kept points: `[V, F]`.
    pub fn reduce<'a, T: Real>(
        &self,
        features: impl Into<Input<'a, T, Ix2>>,
        voxels: &Voxels,
        reduction: Reduction,
    ) -> Result<DeviceArray<T, Ix2>> {
        let job = ReduceJob::new(features.into().into_view(), voxels, reduction)?;
        self.backend.reduce(&job).map(DeviceArray::new)
    }

    /// Reduces `features` (`[N, F]`) over any lists of their rows, such as a result's `lists()`.
    ///
    /// Entries of -1 are skipped, and an empty list gives 0. Integers have no sum or mean.
    pub fn reduce_lists<'a, T: Element, I: Index>(
        &self,
        features: impl Into<Input<'a, T, Ix2>>,
        lists: NeighborLists<'a, I>,
        reduction: Reduction,
    ) -> Result<DeviceArray<T, Ix2>> {
        let job = ReduceJob::of(features.into().into_view(), lists, reduction)?;
        self.backend.reduce(&job).map(DeviceArray::new)
    }

    /// The way back from a reduction: the `rows` that `owners` name, and `fill` where one is -1.
    pub fn spread<'a, T: Element, I: Index>(
        &self,
        rows: impl Into<Input<'a, T, Ix2>>,
        owners: impl Into<Input<'a, I, Ix1>>,
        fill: T,
    ) -> Result<DeviceArray<T, Ix2>> {
        let job = GatherJob::spread(rows.into().into_view(), owners.into().into_view(), fill)?;
        self.backend.gather(&job).map(DeviceArray::new)
    }

    /// Keeps one of `points` (`[N, F]`, coordinates first) in each occupied grid cell.
    pub fn sample<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        options: &SampleOptions,
    ) -> Result<Samples> {
        self.backend.sample(&SampleJob::new(points.into().into_view(), options)?)
    }

    /// The kept point of every cell, or -1: `[B, nz, ny, nx]` in three dimensions.
    ///
    /// `samples` must come from a grid with a range, with [`SampleOptions::coords`] set.
    pub fn dense_table(&self, samples: &Samples) -> Result<DeviceArray<i32, IxDyn>> {
        self.backend.dense_table(&DenseTableJob::new(samples)?).map(DeviceArray::new)
    }

    /// The `rows` that `indices` name, such as the points that [`sample`](Self::sample) kept.
    pub fn gather<'a, T: Element>(
        &self,
        rows: impl Into<Input<'a, T, Ix2>>,
        indices: impl Into<Input<'a, i32, Ix1>>,
    ) -> Result<DeviceArray<T, Ix2>> {
        let job = GatherJob::new(rows.into().into_view(), indices.into().into_view())?;
        self.backend.gather(&job).map(DeviceArray::new)
    }

    /// Lists, for each target, the rows of `lists` that name it.
    pub fn invert_neighbors<I: Index, A: Element>(
        &self,
        lists: NeighborLists<'_, I, A>,
        options: &InvertOptions,
    ) -> Result<Inverted<I, A>> {
        Ok(self.backend.invert_neighbors(&lists.job(options)?)?.typed())
    }

    /// Takes world `points` (`[N, F]`, x, y and z first) to the rasterizer's frame: `[N, 3]`.
    pub fn project<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        camera: &Camera,
    ) -> Result<DeviceArray<f32, Ix2>> {
        let job = ProjectJob::new(points.into().into_view(), camera)?;
        self.backend.project(&job).map(DeviceArray::new)
    }

    /// As [`project`](Self::project) for each of `cameras`, as a packed batch. Each sees all the
    /// points, which gives `[B * N, 3]`, or with `batch_splits` its own cloud, which gives `[N, 3]`.
    pub fn project_batch<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        cameras: &[Camera],
        batch_splits: Option<&[i64]>,
    ) -> Result<DeviceArray<f32, Ix2>> {
        let job = ProjectJob::batch(points.into().into_view(), cameras, batch_splits)?;
        self.backend.project(&job).map(DeviceArray::new)
    }

    /// Lists the projected `points` whose squares touch each bin of `bin_size` pixels a side.
    pub fn bin_points<'a>(
        &self,
        points: impl Into<Input<'a, f32, Ix2>>,
        radius: impl Into<Radius<'a>>,
        bin_size: usize,
        options: &RasterizeOptions,
    ) -> Result<Bins> {
        self.backend.bin_points(&BinJob::new(
            points.into().into_view(),
            radius.into(),
            bin_size,
            options,
        )?)
    }

    /// The lists of `bins` padded with -1: `[B, bins_y, bins_x, max_points_per_bin]`.
    ///
    /// If a bin has more points than that, the error says how many slots are needed.
    pub fn pad_bins(
        &self,
        bins: &Bins,
        max_points_per_bin: usize,
    ) -> Result<DeviceArray<i32, Ix4>> {
        self.backend.pad_bins(&PadBinsJob::new(bins, max_points_per_bin)?).map(DeviceArray::new)
    }

    /// Finds the nearest of the projected `points` whose discs cover each pixel's centre.
    pub fn rasterize<'a>(
        &self,
        points: impl Into<Input<'a, f32, Ix2>>,
        radius: impl Into<Radius<'a>>,
        options: &RasterizeOptions,
    ) -> Result<Fragments> {
        self.backend.rasterize(&RasterizeJob::new(
            points.into().into_view(),
            radius.into(),
            options,
        )?)
    }

    /// Blends `features` (`[N, C]`, a row for each point) into images: `[B, H, W, C]`.
    pub fn composite<'a>(
        &self,
        fragments: &Fragments,
        features: impl Into<Input<'a, f32, Ix2>>,
        options: &CompositeOptions,
    ) -> Result<DeviceArray<f32, Ix4>> {
        let job = CompositeJob::new(fragments, features.into().into_view(), options)?;
        self.backend.composite(&job).map(DeviceArray::new)
    }

    /// As [`composite`](Self::composite), for fragments with opacities or from anywhere, and with the
    /// coverage on request.
    pub fn composite_layers<'a>(
        &self,
        layers: impl Into<Layers<'a>>,
        features: impl Into<Input<'a, f32, Ix2>>,
        options: &CompositeOptions,
    ) -> Result<Composited> {
        let job = CompositeJob::of_layers(layers.into(), features.into().into_view(), options)?;
        self.backend.composite_layers(&job)
    }
}
