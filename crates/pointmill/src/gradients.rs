//! The backward passes. Each takes what its operation took, and then the gradient of its result.

use ndarray::{Dimension, Ix1, Ix2, Ix3, Ix4};
use pointmill_core::gradients::{
    CompositeBackwardJob, CompositeGradients, Distance2BackwardJob, Distance2Gradients,
    MeshBackwardJob, MeshGradients, PaddedBackwardJob, ProjectBackwardJob, ProjectGradients,
    RasterizeBackwardJob, ReduceBackwardJob, Wanted,
};
use pointmill_core::neighbors::Points;
use pointmill_core::{
    Camera, CompositeJob, CompositeOptions, DeviceArray, Index, Input, Layers, MeshJob,
    MeshOptions, NeighborLists, ProjectJob, Real, ReduceJob, Reduction, Result, Volume, Voxels,
};

use crate::engine::Engine;

impl Engine {
    /// The gradient of the `features` of [`reduce`](Self::reduce): `[N, F]`.
    pub fn reduce_backward<'a, T: Real>(
        &self,
        features: impl Into<Input<'a, T, Ix2>>,
        voxels: &Voxels,
        reduction: Reduction,
        gradient: impl Into<Input<'a, T, Ix2>>,
    ) -> Result<DeviceArray<T, Ix2>> {
        let forward = ReduceJob::new(features.into().into_view(), voxels, reduction)?;
        let job = ReduceBackwardJob::of(forward, gradient.into().into_view())?;
        self.backend.reduce_backward(&job).map(DeviceArray::new)
    }

    /// The gradient of the `features` of [`reduce_lists`](Self::reduce_lists): `[N, F]`.
    pub fn reduce_lists_backward<'a, T: Real, I: Index>(
        &self,
        features: impl Into<Input<'a, T, Ix2>>,
        lists: NeighborLists<'a, I>,
        reduction: Reduction,
        gradient: impl Into<Input<'a, T, Ix2>>,
    ) -> Result<DeviceArray<T, Ix2>> {
        let forward = ReduceJob::of(features.into().into_view(), lists, reduction)?;
        let job = ReduceBackwardJob::of(forward, gradient.into().into_view())?;
        self.backend.reduce_backward(&job).map(DeviceArray::new)
    }

    /// The gradient of the `rows` rows that [`spread`](Self::spread) has read: `[rows, F]`.
    pub fn spread_backward<'a, T: Real, I: Index>(
        &self,
        rows: usize,
        owners: impl Into<Input<'a, I, Ix1>>,
        gradient: impl Into<Input<'a, T, Ix2>>,
    ) -> Result<DeviceArray<T, Ix2>> {
        let (owners, gradient) = (owners.into().into_view(), gradient.into().into_view());
        let job = ReduceBackwardJob::spread(gradient, owners, rows)?;
        self.backend.reduce_backward(&job).map(DeviceArray::new)
    }

    /// The gradient of the points of [`voxelize_padded`](Self::voxelize_padded), `[N, F]`, from its
    /// `point_to_voxel` and the gradient of its `voxels`.
    pub fn voxelize_padded_backward<'a, T: Real>(
        &self,
        point_to_voxel: impl Into<Input<'a, i32, Ix1>>,
        gradient: impl Into<Input<'a, T, Ix3>>,
    ) -> Result<DeviceArray<T, Ix2>> {
        let (owners, gradient) = (point_to_voxel.into().into_view(), gradient.into().into_view());
        self.backend
            .voxelize_padded_backward(&PaddedBackwardJob::new(gradient, owners)?)
            .map(DeviceArray::new)
    }

    /// The gradients of the points and the cameras of [`project_batch`](Self::project_batch) or, with
    /// one camera, of [`project`](Self::project).
    pub fn project_backward<'a, T: Real>(
        &self,
        points: impl Into<Input<'a, T, Ix2>>,
        cameras: &[Camera],
        batch_splits: Option<&[i64]>,
        gradient: impl Into<Input<'a, f32, Ix2>>,
    ) -> Result<ProjectGradients<T>> {
        let forward = ProjectJob::batch(points.into().into_view(), cameras, batch_splits)?;
        let job = ProjectBackwardJob::new(forward, gradient.into().into_view(), true)?;
        Ok(self.backend.project_backward(&job)?.typed())
    }

    /// The gradient of the `points` of [`rasterize`](Self::rasterize), `[N, 3]`, from its `indices`
    /// and the gradients of its `depth` and `distance2`. Which pixels a point covers has no gradient.
    pub fn rasterize_backward<'a>(
        &self,
        points: impl Into<Input<'a, f32, Ix2>>,
        indices: impl Into<Input<'a, i32, Ix4>>,
        depth: Option<Input<'a, f32, Ix4>>,
        distance2: Option<Input<'a, f32, Ix4>>,
    ) -> Result<DeviceArray<f32, Ix2>> {
        let (points, indices) = (points.into().into_view(), indices.into().into_view());
        let [depth, distance2] = [depth, distance2].map(|given| given.map(Input::into_view));
        let job = RasterizeBackwardJob::new(points, indices, depth, distance2)?;
        self.backend.rasterize_backward(&job).map(DeviceArray::new)
    }

    /// The `wanted` gradients of [`composite_layers`](Self::composite_layers), from those of its
    /// `images` and `coverage`.
    pub fn composite_backward<'a>(
        &self,
        layers: impl Into<Layers<'a>>,
        features: impl Into<Input<'a, f32, Ix2>>,
        options: &CompositeOptions,
        images: impl Into<Input<'a, f32, Ix4>>,
        coverage: Option<Input<'a, f32, Ix3>>,
        wanted: Wanted,
    ) -> Result<CompositeGradients> {
        let forward = CompositeJob::of_layers(layers.into(), features.into().into_view(), options)?;
        let (images, coverage) = (images.into().into_view(), coverage.map(Input::into_view));
        self.backend
            .composite_backward(&CompositeBackwardJob::new(forward, images, coverage, wanted)?)
    }

    /// The gradients of the `points` and `queries` of [`knn`](Self::knn) or
    /// [`radius_neighbors`](Self::radius_neighbors), from its `lists` and the gradient of its
    /// `distance2`.
    pub fn distance2_backward<'a, T: Real, I: Index, D: Dimension>(
        &self,
        points: impl Into<Points<'a, T>>,
        queries: Option<Input<'a, T, Ix2>>,
        lists: NeighborLists<'a, I>,
        gradient: impl Into<Input<'a, T, D>>,
    ) -> Result<Distance2Gradients<T>> {
        let (queries, gradient) = (queries.map(Input::into_view), gradient.into().into_view());
        let job = Distance2BackwardJob::of(points.into(), queries, lists, gradient)?;
        Ok(self.backend.distance2_backward(&job)?.typed())
    }

    /// The gradients of the samples and the level of [`marching_cubes`](Self::marching_cubes), from
    /// its `edges` and the gradient of its vertices.
    pub fn marching_cubes_backward<'a, T: Real>(
        &self,
        volume: Volume<'a>,
        options: &MeshOptions,
        edges: impl Into<Input<'a, i64, Ix2>>,
        gradient: impl Into<Input<'a, T, Ix2>>,
    ) -> Result<MeshGradients> {
        let forward = MeshJob::new(volume, T::DTYPE, options)?;
        let (edges, gradient) = (edges.into().into_view(), gradient.into().into_view());
        self.backend.marching_cubes_backward(&MeshBackwardJob::new(forward, edges, gradient)?)
    }
}
