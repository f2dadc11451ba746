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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.5f32, 0.5], [3.5, 0.5], [0.25, 0.75]];
    /// let voxels = engine.voxelize(&points, &VoxelizeOptions::new(Grid::new(1.0)))?;
    /// let gradient = array![[1.0, 1.0], [1.0, 1.0]];
    /// let of_points = engine.reduce_backward(&points, &voxels, Reduction::Mean, &gradient)?;
    /// assert_eq!(of_points.to_vec()?, [0.5, 0.5, 1.0, 1.0, 0.5, 0.5]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: what [`reduce`](Self::reduce) refuses, the mode, or a gradient that has not
    ///   the shape of its result.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let (features, entries) = (array![[5.0f32], [6.0], [7.0]], array![[0, 2]]);
    /// let (lists, gradient) = (NeighborLists::dense(&entries), array![[1.0]]);
    /// let of_features = engine.reduce_lists_backward(&features, lists, Reduction::Max, &gradient)?;
    /// assert_eq!(of_features.to_vec()?, [0.0, 0.0, 1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: what [`reduce_lists`](Self::reduce_lists) refuses, the mode, or a gradient
    ///   that has not the shape of its result.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let of_rows = engine.spread_backward(2, &array![1, -1, 1], &array![[1.0f32], [2.0], [4.0]])?;
    /// assert_eq!(of_rows.to_vec()?, [0.0, 5.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: what [`spread`](Self::spread) refuses, or a gradient that has not the shape
    ///   of its result.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let of_voxels = array![[[1.0f32], [2.0]], [[3.0], [4.0]]];
    /// let of_points = engine.voxelize_padded_backward(&array![0, 1, 0, -1], &of_voxels)?;
    /// assert_eq!(of_points.to_vec()?, [1.0, 3.0, 2.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: an entry of `point_to_voxel` that is neither a voxel nor -1.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let camera = Camera::pinhole(Image { height: 2, width: 2 }, [1.0; 2], [0.5; 2]);
    /// let (points, gradient) = (array![[0.0f32, 0.0, 2.0]], array![[1.0, 0.0, 0.0]]);
    /// let gradients = engine.project_backward(&points, &[camera], None, &gradient)?;
    /// assert_eq!(gradients.points.to_vec()?, [-0.5, 0.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: what [`project_batch`](Self::project_batch) refuses, or a gradient that has
    ///   not the shape of its result.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array4, array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 1, width: 1 });
    /// let (points, ones) = (array![[0.25, 0.0, 1.0]], Array4::ones([1; 4]));
    /// let indices = engine.rasterize(&points, 0.5, &options)?.indices;
    /// let of_distance2 = Some(ones.view().into());
    /// let of_points = engine.rasterize_backward(&points, &indices, None, of_distance2)?;
    /// assert_eq!(of_points.to_vec()?, [0.5, 0.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: an index that is neither a point nor -1, or a gradient that has not the
    ///   shape of `indices`.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array4, array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 1, width: 1 });
    /// let fragments = engine.rasterize(&array![[0.0, 0.0, 1.0]], 0.5, &options)?;
    /// let (gray, blend) = (array![[0.5]], CompositeOptions::new(Blend::Over));
    /// let (of_images, wanted) = (Array4::ones([1; 4]), Wanted::default().features(true));
    /// let gradients = engine.composite_backward(&fragments, &gray, &blend, &of_images, None, wanted)?;
    /// assert_eq!(gradients.features.unwrap().to_vec()?, [1.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: what [`composite_layers`](Self::composite_layers) refuses, or a gradient
    ///   that has not the shape of its result.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let points = array![[0.0f32], [3.0]];
    /// let nearest = engine.knn(&points, &KnnOptions::new(1).exclude_self(true))?;
    /// let of_distance2 = array![[1.0], [0.0]];
    /// let gradients = engine.distance2_backward(&points, None, nearest.lists(), &of_distance2)?;
    /// assert_eq!(gradients.points.to_vec()?, [-6.0, 6.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: not one list for each query, an entry that is neither a point nor -1, or a
    ///   gradient that has not the shape of the entries.
    /// - `Unsupported`: the device lacks f64.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{Array2, Array3}};
    /// # let engine = Engine::new()?;
    /// let heights = Array3::from_shape_fn((2, 2, 2), |(z, _, _)| z as f32);
    /// let (volume, options) = (Volume::new(&heights), MeshOptions::new(0.25).edges(true));
    /// let edges = engine.marching_cubes(volume.clone(), &options)?.edges.unwrap();
    /// let of_vertices = Array2::<f32>::ones((4, 3));
    /// let gradients = engine.marching_cubes_backward(volume, &options, &edges, &of_vertices)?;
    /// assert_eq!(gradients.level.to_vec()?, [4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// - `InvalidArgument`: what [`marching_cubes`](Self::marching_cubes) refuses, rows of `edges` that
    ///   are not edges of the volume in rising order, or a gradient that has not a row for each.
    /// - `Unsupported`: the device lacks f64.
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
