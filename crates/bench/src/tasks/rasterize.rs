//! Projected points to bin or to rasterize.

use anyhow::Result;
use pointmill::{Engine, Image, Input, Radius, RasterizeOptions};
use serde::{Deserialize, Serialize};

use super::random::{Random, Raster};
use crate::arrays::{Arrays, Call, generate};

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    /// Uniform over the image.
    #[default]
    Image,
    /// All within one pixel.
    Spot,
}

/// Depths are uniform from 1 to 2.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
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

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let pixel = self.image().radius_of_pixels(1.0);
        let raster = self.scan_order.then(|| Raster::new(2, self.points));
        let (places, sizes) = (Random::new(self.seed), Random::new(!self.seed));
        let points = generate(&[self.points, 3], 3, |n, row| {
            let [x, y, z] = places.point(n, raster);
            let [x, y] = match self.shape {
                Shape::Image => [(x - 0.5) * self.width as f32, (y - 0.5) * self.height as f32],
                Shape::Spot => [10.0 + x, 10.0 + y],
            };
            row.copy_from_slice(&[x * pixel, y * pixel, 1.0 + z]);
        })?;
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
