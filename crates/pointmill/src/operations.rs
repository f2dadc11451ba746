//! The operations on grids and lists, with typed arrays in and out.

use ndarray::{Ix1, Ix2, IxDyn};
use pointmill_core::{DenseTableJob, GatherJob, PaddedJob, ReduceJob, SampleJob, VoxelizeJob};

use crate::{
    DeviceArray, Element, Engine, Index, Input, InvertOptions, Inverted, NeighborLists,
    PaddedVoxels, Real, Reduction, Result, SampleOptions, Samples, VoxelizeOptions, Voxels,
};

impl Engine {
    /// Groups `points` (`[N, F]`, coordinates first) by grid cell.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.5f32, 0.5], [3.5, 0.5], [0.25, 0.75]];
    /// let voxels = engine.voxelize(&points, &VoxelizeOptions::new(Grid::new(1.0)))?;
    /// assert_eq!(voxels.coords.to_ndarray()?, array![[0, 0], [3, 0]]);
    /// assert_eq!(voxels.point_indices.to_vec()?, [0, 2, 1]);
    /// assert_eq!(voxels.row_splits.to_vec()?, [0, 2, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: a bad grid, cap or `batch_splits`, or a point whose cell does not fit an i32.
    pub fn voxelize<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        options: &VoxelizeOptions,
    ) -> Result<Voxels> {
        self.backend.voxelize(&VoxelizeJob::new(points.into().into_view(), options)?)
    }

    /// Groups `points` by grid cell into blocks of `max_points_per_voxel` rows, for detectors.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.5f32, 0.5], [3.5, 0.5], [0.25, 0.75]];
    /// let options = VoxelizeOptions::new(Grid::new(1.0)).max_points_per_voxel(4);
    /// let padded = engine.voxelize_padded(&points, &options)?;
    /// assert_eq!(padded.voxels.shape(), [2, 4, 2]);
    /// assert_eq!(padded.counts.to_vec()?, [2, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: what [`voxelize`](Self::voxelize) refuses, or options without
    /// `max_points_per_voxel`.
    pub fn voxelize_padded<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        options: &VoxelizeOptions,
    ) -> Result<PaddedVoxels<T>> {
        let job = PaddedJob::new(points.into().into_view(), options)?;
        Ok(self.backend.voxelize_padded(&job)?.typed())
    }

    /// Reduces `features` (`[N, F]`, a row for each point) over each voxel's kept points: `[V, F]`.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.5f32, 0.5], [3.5, 0.5], [0.25, 0.75]];
    /// let voxels = engine.voxelize(&points, &VoxelizeOptions::new(Grid::new(1.0)))?;
    /// let centroids = engine.reduce(&points, &voxels, Reduction::Mean)?;
    /// assert_eq!(centroids.to_ndarray()?, array![[0.375, 0.625], [3.5, 0.5]]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: `features` has not one row for each point.
    /// - `Unsupported`: a sum or a mean on a device without f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let (features, lists) = (array![[5], [6], [7]], array![[0, 2], [1, -1]]);
    /// let most = engine.reduce_lists(&features, NeighborLists::dense(&lists), Reduction::Max)?;
    /// assert_eq!(most.to_vec()?, [7, 6]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: an entry that is neither a row nor -1, bad `row_splits`, or a sum or a mean
    ///   of integers.
    /// - `Unsupported`: a sum or a mean on a device without f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let labels = engine.spread(&array![[7u8], [9]], &array![1, -1, 0], 255)?;
    /// assert_eq!(labels.to_vec()?, [9, 255, 7]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: an owner that is neither a row nor -1.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.5f32, 0.5], [3.5, 0.5], [0.25, 0.75]];
    /// let samples = engine.sample(&points, &SampleOptions::new(Grid::new(1.0)))?;
    /// assert_eq!(samples.indices.to_vec()?, [0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: a bad grid or `batch_splits`, a rule that names no column, or a point whose
    /// cell does not fit an i32.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let options = SampleOptions::new(Grid::new(1.0).range(0.0, 3.0)).coords(true);
    /// let samples = engine.sample(&array![[2.5f32], [0.5]], &options)?;
    /// assert_eq!(engine.dense_table(&samples)?.to_vec()?, [1, -1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: the samples lack a range or `coords`.
    pub fn dense_table(&self, samples: &Samples) -> Result<DeviceArray<i32, IxDyn>> {
        self.backend.dense_table(&DenseTableJob::new(samples)?).map(DeviceArray::new)
    }

    /// The `rows` that `indices` name, such as the points that [`sample`](Self::sample) kept.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let rows = array![[1, 2], [3, 4]];
    /// assert_eq!(engine.gather(&rows, &array![1, 1])?.to_vec()?, [3, 4, 3, 4]);
    ///
    /// let error = engine.gather(&rows, &array![0, 2]).unwrap_err();
    /// assert_eq!((error.array(), error.position()), (Some("indices"), Some(&[1][..])));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: an index that names no row.
    pub fn gather<'a, T: Element>(
        &self,
        rows: impl Into<Input<'a, T, Ix2>>,
        indices: impl Into<Input<'a, i32, Ix1>>,
    ) -> Result<DeviceArray<T, Ix2>> {
        let job = GatherJob::new(rows.into().into_view(), indices.into().into_view())?;
        self.backend.gather(&job).map(DeviceArray::new)
    }

    /// Lists, for each target, the rows of `lists` that name it.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let nearest = array![[1], [0], [1]];
    /// let inverted = engine.invert_neighbors(NeighborLists::dense(&nearest), &InvertOptions::new(3))?;
    /// assert_eq!(inverted.indices.to_vec()?, [1, 0, 2]);
    /// assert_eq!(inverted.row_splits.to_vec()?, [0, 1, 3, 3]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: an entry that is neither a target nor the padding, bad `row_splits`, or
    /// attributes of another shape.
    pub fn invert_neighbors<I: Index, A: Element>(
        &self,
        lists: NeighborLists<'_, I, A>,
        options: &InvertOptions,
    ) -> Result<Inverted<I, A>> {
        Ok(self.backend.invert_neighbors(&lists.job(options)?)?.typed())
    }
}
