//! What binning and rasterizing share: the points, their radii and the pixel grid.

use ndarray::Ix1;

use super::image::Image;
use super::options::RasterizeOptions;
use crate::{Batch, DType, Error, Input, Result, View};

/// One axis of the pixel grid. Position `i` is column `W - 1 - i`, or row `H - 1 - i`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    pub pixels: usize,
    /// `R`: the length that the pixels cover.
    pub span: f32,
    /// `h`: half of that.
    pub half: f32,
}

impl Axis {
    /// The x axis, then the y axis.
    pub(crate) fn of(Image { height, width }: Image) -> [Self; 2] {
        [Self::new(width, height), Self::new(height, width)]
    }

    fn new(pixels: usize, other: usize) -> Self {
        let span = if pixels > other { (2 * pixels) as f32 / other as f32 } else { 2.0 };
        Self { pixels, span, half: span / 2.0 }
    }

    /// Never decreases as `i` grows.
    #[inline]
    pub fn centre(&self, i: usize) -> f32 {
        -self.half + (self.span * i as f32 + self.half) / self.pixels as f32
    }
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub enum RadiusView<'a> {
    /// Checked.
    Uniform(f32),
    /// f32 `[N]`. The backend checks every value, also those of points that are left out.
    PerPoint(View<'a>),
}

impl RadiusView<'_> {
    pub(super) fn check(&self, count: usize) -> Result<()> {
        match self {
            &Self::Uniform(radius) if !Scene::is_valid_radius(radius) => {
                Err(Error::invalid("radius", format_args!("{radius:?}"), RADIUS_RULE))
            }
            Self::Uniform(_) => Ok(()),
            Self::PerPoint(radii) => expect_per_point("radius", radii, count),
        }
    }
}

pub(super) fn expect_per_point(name: &str, values: &View<'_>, count: usize) -> Result<()> {
    values.expect(name, &[DType::F32], &["N"])?;
    if values.len() != count {
        return Err(values.wrong_shape(name, format!("[{count}], one value for each point")));
    }
    Ok(())
}

/// The radius of the points' discs, in the units of x and y. An `f32` converts to one for all.
#[derive(Clone, Debug)]
pub struct Radius<'a>(pub(super) RadiusView<'a>);

impl<'a> Radius<'a> {
    /// One radius for each point.
    pub fn per_point(radii: impl Into<Input<'a, f32, Ix1>>) -> Self {
        Self(RadiusView::PerPoint(radii.into().into_view()))
    }
}

/// One f32 radius for each point.
impl<'a> From<View<'a>> for Radius<'a> {
    fn from(radii: View<'a>) -> Self {
        Self(RadiusView::PerPoint(radii))
    }
}

impl From<f32> for Radius<'_> {
    fn from(radius: f32) -> Self {
        Self(RadiusView::Uniform(radius))
    }
}

const RADIUS_RULE: &str = "it must not be negative, and its square must be finite as an f32";

/// Checked points, radii and image.
#[doc(hidden)]
#[derive(Debug)]
pub struct Scene<'a> {
    points: View<'a>,
    radius: RadiusView<'a>,
    batch: Batch,
    image: Image,
    near: f32,
    far: f32,
}

impl<'a> Scene<'a> {
    pub(super) fn new(
        points: View<'a>,
        Radius(radius): Radius<'a>,
        options: &RasterizeOptions,
    ) -> Result<Self> {
        expect_xyz(&points, &[DType::F32])?;
        let count = points.shape()[0];
        let batch = Batch::new(options.batch_splits.clone(), count)?;
        radius.check(count)?;
        let RasterizeOptions { near, far, .. } = *options;
        if near.is_nan() || near < 0.0 {
            return Err(Error::invalid("near", format_args!("{near:?}"), "it must be at least 0"));
        }
        if far.is_nan() || far < near {
            let rule = format!("it must be at least near, {near:?}");
            return Err(Error::invalid("far", format_args!("{far:?}"), rule));
        }
        Ok(Self { points, radius, batch, image: options.image.check()?, near, far })
    }

    pub fn points(&self) -> &View<'a> {
        &self.points
    }

    pub fn radius(&self) -> &RadiusView<'a> {
        &self.radius
    }

    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    pub fn image(&self) -> Image {
        self.image
    }

    /// The x axis, then the y axis.
    pub fn axes(&self) -> [Axis; 2] {
        Axis::of(self.image)
    }

    pub fn near(&self) -> f32 {
        self.near
    }

    pub fn far(&self) -> f32 {
        self.far
    }

    #[inline]
    pub fn is_valid_radius(radius: f32) -> bool {
        radius >= 0.0 && (radius * radius).is_finite()
    }

    /// The error for the first radius that is not valid.
    pub fn bad_radius(point: usize, radius: f32) -> Error {
        Error::invalid_at("radius", &[point], format_args!("{radius:?}"), RADIUS_RULE)
    }
}

pub(crate) fn expect_xyz(points: &View<'_>, dtypes: &[DType]) -> Result<()> {
    points.expect("points", dtypes, &["N", "F"])?;
    if points.shape()[1] < 3 {
        return Err(points.wrong_shape("points", "[N, F] with at least the columns x, y and z"));
    }
    Ok(())
}
