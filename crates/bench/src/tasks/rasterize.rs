//! Projected points to bin or to rasterize.

use anyhow::Result;
use pointmill::backend::Buffer;
use pointmill::{Engine, Image, Input, Radius, RasterizeOptions};
use serde::{Deserialize, Serialize};

use super::random::{Random, Raster};
use super::scan::{LONE_STAR, STREET, Scan};
use crate::arrays::{Arrays, Call, generate};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    /// Uniform over the image.
    #[default]
    Image,
    /// All within one pixel.
    Spot,
    /// A real scan from the side, repeated if there are more points than it has.
    Scan,
    /// A generated one.
    Street,
}

/// Except in a scan, depths are uniform from 1 to 2.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scene {
    shape: Shape,
    pub(super) points: usize,
    width: usize,
    height: usize,
    k: Option<usize>,
    /// In pixels.
    radius: f32,
    /// A radius for each point, from half of `radius` to one and a half times it.
    own_radii: bool,
    bin_size: Option<usize>,
    seed: u64,
    scan_order: bool,
}

impl Scene {
    /// The image that the points cover.
    pub fn image(&self) -> Image {
        Image { height: self.height, width: self.width }
    }

    /// The radius in the units of the points.
    pub fn radius(&self) -> f32 {
        self.image().radius_of_pixels(self.radius)
    }

    /// The points that a pixel keeps.
    pub fn k(&self) -> usize {
        self.k.unwrap_or(1)
    }

    pub(super) fn stand_in(&self) -> Option<Self> {
        let is_missing = self.shape == Shape::Scan && LONE_STAR.is_missing();
        is_missing.then(|| Self { shape: Shape::Street, ..self.clone() })
    }

    /// Only the fields that decide the input.
    pub(super) fn input_only(&self) -> Self {
        let radius = if self.own_radii { self.radius } else { 0.0 };
        Self { radius, k: None, bin_size: None, ..self.clone() }
    }

    /// Random points of the unit square, each moved by `place` to pixels from the image's centre.
    fn drawn(&self, place: impl Fn(f32, f32) -> [f32; 2] + Sync) -> Result<Buffer> {
        let pixel = self.image().radius_of_pixels(1.0);
        let raster = self.scan_order.then(|| Raster::new(2, self.points));
        let random = Random::new(self.seed);
        generate(&[self.points, 3], 3, |n, row| {
            let [x, y, z] = random.point(n, raster);
            let [x, y] = place(x, y);
            row.copy_from_slice(&[x * pixel, y * pixel, 1.0 + z]);
        })
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let (width, height) = (self.width as f32, self.height as f32);
        let seen = |scan: &Scan| {
            generate(&[self.points, 3], 3, |n, row| row.copy_from_slice(&scan.side_view(n)))
        };
        let points = match self.shape {
            Shape::Image => self.drawn(|x, y| [(x - 0.5) * width, (y - 0.5) * height]),
            Shape::Spot => self.drawn(|x, y| [10.0 + x, 10.0 + y]),
            Shape::Scan => seen(LONE_STAR.contents()?),
            Shape::Street => seen(&STREET),
        }?;
        let sizes = Random::new(!self.seed);
        let radius = |n, radius: &mut [f32]| radius[0] = self.radius() * (0.5 + sizes.unit(n));
        let radii = self.own_radii.then(|| generate(&[self.points], 1, radius)).transpose()?;
        Ok(Arrays::default().with("points", &points).with("radii", &radii))
    }

    pub(super) fn draw<'a>(&'a self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let (points, radii) = (inputs.get("points")?, inputs.get("radii").ok());
        let options = RasterizeOptions::new(self.image()).k(self.k());
        Ok(Box::new(move || {
            let points = Input::new(points.view());
            let radius = match radii {
                Some(radii) => Radius::per_point(Input::new(radii.view())),
                None => self.radius().into(),
            };
            if let Some(bin_size) = self.bin_size {
                let bins = engine.bin_points(points, radius, bin_size, &options)?;
                return Ok(Arrays::counting(bins.dropped)
                    .with("point_indices", bins.point_indices.buffer())
                    .with("row_splits", bins.row_splits.buffer()));
            }
            let fragments = engine.rasterize(points, radius, &options)?;
            Ok(Arrays::counting(fragments.dropped)
                .with("indices", fragments.indices.buffer())
                .with("depth", fragments.depth.buffer())
                .with("distance2", fragments.distance2.buffer()))
        }))
    }
}
