//! Clouds to voxelize or to sample.

use anyhow::Result;
use pointmill::backend::{Buffer, PaddedJob, SampleJob, VoxelizeJob};
use pointmill::{Engine, Grid, Order, Real, SampleOptions, VoxelizeOptions};
use serde::{Deserialize, Serialize};

use super::random::{Random, Raster};
use super::scale::times;
use super::sweep;
use crate::arrays::{Arrays, Call, generate};

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    /// Uniform in the unit cube.
    #[default]
    Cube,
    /// Hills over the unit square.
    Terrain,
    /// All within a ten-thousandth of one place.
    Spot,
    /// A real lidar sweep, once for each cloud.
    Kitti,
    /// A generated one.
    Beams,
}

/// A sweep brings its own number of points and its own grid.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cloud {
    shape: Shape,
    points: usize,
    /// On each axis of the unit cube.
    cells: usize,
    clouds: Option<usize>,
    seed: u64,
    f64: bool,
    scan_order: bool,
    /// Leaves the range out, so that the engine must find the extent.
    unbounded: bool,
    /// The rows of a padded voxel.
    padded: Option<usize>,
    max_voxels: Option<usize>,
    first_seen: bool,
}

impl Cloud {
    fn sweep(&self) -> Option<Result<Vec<[f32; 4]>>> {
        match self.shape {
            Shape::Kitti => Some(sweep::kitti()),
            Shape::Beams => Some(Ok(sweep::generated(self.seed))),
            _ => None,
        }
    }

    fn is_sweep(&self) -> bool {
        matches!(self.shape, Shape::Kitti | Shape::Beams)
    }

    fn clouds(&self) -> usize {
        self.clouds.unwrap_or(1).max(1)
    }

    pub(super) fn count(&self) -> usize {
        self.sweep().map_or(self.points, |rows| rows.map_or(0, |rows| rows.len()) * self.clouds())
    }

    pub(super) fn scale(&mut self, factor: f64) {
        if self.is_sweep() {
            self.clouds = Some(times(self.clouds(), factor));
        } else {
            self.points = times(self.points, factor);
        }
    }

    pub(super) fn stand_in(&self) -> Option<Self> {
        let is_missing = self.shape == Shape::Kitti && sweep::kitti_path().is_none();
        is_missing.then(|| Self { shape: Shape::Beams, ..self.clone() })
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let points = if self.f64 { self.points::<f64>() } else { self.points::<f32>() }?;
        Ok(Arrays::default().with("points", &points))
    }

    fn points<T: Real + From<f32>>(&self) -> Result<Buffer> {
        if let Some(rows) = self.sweep().transpose()? {
            return generate(&[self.clouds() * rows.len(), 4], 4, |n, row| {
                row.copy_from_slice(&rows[n % rows.len()].map(T::from));
            });
        }
        let scanned_axes = if self.shape == Shape::Terrain { 2 } else { 3 };
        let raster = self.scan_order.then(|| Raster::new(scanned_axes, self.points));
        let random = Random::new(self.seed);
        generate(&[self.points, 3], 3, |n, row| {
            let point @ [x, y, _] = random.point(n, raster);
            let point = match self.shape {
                Shape::Terrain => [x, y, terrain_height(x, y)],
                Shape::Spot => point.map(|value| 0.5001 + 0.0001 * value),
                _ => point,
            };
            row.copy_from_slice(&point.map(T::from));
        })
    }

    fn grid(&self) -> Grid {
        match (self.is_sweep(), self.unbounded) {
            (true, _) => sweep::detector_grid(),
            (false, true) => Grid::new(1.0 / self.cells as f64),
            (false, false) => Grid::from_counts(0.0, 1.0, self.cells),
        }
    }

    fn batch_splits(&self, points: &Buffer) -> Vec<i64> {
        let (count, clouds) = (points.shape()[0], self.clouds());
        (0..=clouds).map(|cloud| (count * cloud / clouds) as i64).collect()
    }

    pub(super) fn voxelize<'a>(&self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let points = inputs.get("points")?;
        let mut options = VoxelizeOptions::new(self.grid())
            .batch_splits(self.batch_splits(points))
            .order(if self.first_seen { Order::FirstSeen } else { Order::Key });
        if let Some(cap) = self.max_voxels {
            options = options.max_voxels(cap);
        }
        let Some(slots) = self.padded else {
            return Ok(Box::new(move || {
                let voxels =
                    engine.backend().voxelize(&VoxelizeJob::new(points.view(), &options)?)?;
                Ok(Arrays::counting(voxels.dropped)
                    .with("coords", voxels.coords.buffer())
                    .with("point_indices", voxels.point_indices.buffer())
                    .with("row_splits", voxels.row_splits.buffer())
                    .with("batch_splits", voxels.batch_splits.buffer()))
            }));
        };
        let options = options.max_points_per_voxel(slots);
        Ok(Box::new(move || {
            let padded =
                engine.backend().voxelize_padded(&PaddedJob::new(points.view(), &options)?)?;
            Ok(Arrays::counting(padded.dropped)
                .with("voxels", padded.voxels.buffer())
                .with("coords", padded.coords.buffer())
                .with("counts", padded.counts.buffer())
                .with("batch_splits", padded.batch_splits.buffer())
                .with("point_to_voxel", padded.point_to_voxel.buffer()))
        }))
    }

    pub(super) fn sample<'a>(&self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let points = inputs.get("points")?;
        let options = SampleOptions::new(self.grid()).batch_splits(self.batch_splits(points));
        Ok(Box::new(move || {
            let samples = engine.backend().sample(&SampleJob::new(points.view(), &options)?)?;
            Ok(Arrays::counting(samples.dropped)
                .with("indices", samples.indices.buffer())
                .with("batch_splits", samples.batch_splits.buffer()))
        }))
    }
}

fn terrain_height(x: f32, y: f32) -> f32 {
    0.5 + 0.2 * (6.0 * x).sin() * (5.0 * y).cos() + 0.02 * (60.0 * x).sin() * (50.0 * y).sin()
}
