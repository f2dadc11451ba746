//! Drawing points, with typed arrays in and out.

use ndarray::{Ix2, Ix4};
use pointmill_core::{BinJob, CompositeJob, PadBinsJob, ProjectJob, RasterizeJob};

use crate::{
    Bins, Camera, CompositeOptions, Composited, DeviceArray, Engine, Fragments, Input, Layers,
    Radius, RasterizeOptions, Real, Result,
};

impl Engine {
    /// Takes world `points` (`[N, F]`, x, y and z first) to the rasterizer's frame: `[N, 3]`.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let camera = Camera::pinhole(Image { height: 2, width: 2 }, [1.0; 2], [0.5; 2]);
    /// let projected = engine.project(&array![[1.0f32, 1.0, 2.0]], &camera)?;
    /// assert_eq!(projected.to_vec()?, [-0.5, -0.5, 2.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: fewer than three columns, or a camera with a bad image, a number that is not
    /// finite or a focal length that is not positive.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let camera = Camera::pinhole(Image { height: 2, width: 2 }, [1.0; 2], [0.5; 2]);
    /// let cameras = [camera.clone(), camera.look_at([0.0, 0.0, 5.0], [0.0; 3], [0.0, 1.0, 0.0])];
    /// let projected = engine.project_batch(&array![[0.0f32, 0.0, 2.0]], &cameras, None)?;
    /// assert_eq!(projected.to_ndarray()?.column(2), array![2.0, 3.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: what [`project`](Self::project) refuses, or `batch_splits` that are bad or
    /// have not one cloud for each camera.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 16, width: 16 });
    /// // Bins count toward positive x and y, so this point is in the last.
    /// let bins = engine.bin_points(&array![[0.5, 0.5, 1.0]], 0.1, 8, &options)?;
    /// assert_eq!(bins.row_splits.to_vec()?, [0, 0, 0, 0, 1]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: what [`rasterize`](Self::rasterize) refuses, or a `bin_size` of 0.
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
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 16, width: 16 });
    /// // Bins count toward positive x and y, so this point is in the last.
    /// let bins = engine.bin_points(&array![[0.5, 0.5, 1.0]], 0.1, 8, &options)?;
    /// assert_eq!(engine.pad_bins(&bins, 1)?.to_vec()?, [-1, -1, -1, 0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: a bin has more points than `max_points_per_bin`. The message says how many
    /// slots are needed.
    pub fn pad_bins(
        &self,
        bins: &Bins,
        max_points_per_bin: usize,
    ) -> Result<DeviceArray<i32, Ix4>> {
        self.backend.pad_bins(&PadBinsJob::new(bins, max_points_per_bin)?).map(DeviceArray::new)
    }

    /// Finds the nearest of the projected `points` whose discs cover each pixel's centre.
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 1, width: 1 });
    /// let points = array![[0.0, 0.0, 5.0], [0.0, 0.0, 2.0]];
    /// let fragments = engine.rasterize(&points, 0.5, &options.k(3))?;
    /// assert_eq!(fragments.indices.to_vec()?, [1, 0, -1]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: fewer than three columns, a radius that is negative or not finite, or a bad
    /// image, `k`, clip range or `batch_splits`.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 1, width: 1 });
    /// let fragments = engine.rasterize(&array![[0.0, 0.0, 1.0]], 0.5, &options)?;
    /// let red = array![[1.0, 0.0, 0.0]];
    /// let images = engine.composite(&fragments, &red, &CompositeOptions::new(Blend::Nearest))?;
    /// assert_eq!(images.to_vec()?, [1.0, 0.0, 0.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: `features` has not one row for each point, or the background has not one
    /// value or one for each channel.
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
    ///
    /// ```
    /// # use pointmill::{*, ndarray::{array}};
    /// # let engine = Engine::new()?;
    /// let options = RasterizeOptions::new(Image { height: 1, width: 1 });
    /// let fragments = engine.rasterize(&array![[0.0, 0.0, 1.0]], 0.5, &options)?;
    /// let (opacity, over) = (array![0.25], CompositeOptions::new(Blend::Over).coverage(true));
    /// let layers = Layers::from(&fragments).opacity(&opacity);
    /// let blended = engine.composite_layers(layers, &array![[1.0]], &over)?;
    /// assert_eq!(blended.coverage.unwrap().to_vec()?, [0.25]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `InvalidArgument`: what [`composite`](Self::composite) refuses, arrays whose shapes disagree, or
    /// an index that is neither a point nor -1.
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
