//! Clouds, and the calls that voxelize or sample them.

use anyhow::Result;
use pointmill::backend::{Buffer, PaddedJob, SampleJob, VoxelizeJob};
use pointmill::{DeviceArray, Engine, Grid, Order, SampleOptions, VoxelizeOptions};
use serde::{Deserialize, Serialize};

use super::random::{Random, Raster};
use super::scale::times;
use super::scan::{LONE_STAR, STREET, Scan};
use super::sweep;
use crate::arrays::{Arrays, Call, generate};

/// How far an outlier is moved: 20,000 cells of a scan, and half a million of the unit cube.
const OUTLIER_DISTANCE: f64 = 2000.0;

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
    /// All at exactly one place.
    Identical,
    /// Uniform on the cube's diagonal.
    Line,
    /// On the whole numbers of a cube, so that distances tie.
    Lattice,
    /// A real lidar sweep, once for each cloud.
    Kitti,
    /// A generated one.
    Beams,
    /// Copies of a real scan side by side: f64 map coordinates, or f32 from the scan's low corner.
    Scan,
    /// The same of a generated one.
    Street,
}

/// A sweep brings its own number of points and, unless there is a `size`, its own grid.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cloud {
    shape: Shape,
    points: usize,
    /// On each axis of the unit cube.
    cells: usize,
    /// The side of a cell, on a grid with no range.
    size: Option<f64>,
    clouds: Option<usize>,
    /// Each cloud has only this many of a sweep's points, drawn at random.
    subset: Option<usize>,
    seed: u64,
    f64: bool,
    scan_order: bool,
    /// Moves the last point far from the others on every axis.
    outlier: bool,
    /// Leaves the range out, so that the engine must find the extent.
    unbounded: bool,
    /// The rows of a padded voxel.
    padded: Option<usize>,
    max_voxels: Option<usize>,
    first_seen: bool,
    /// Also asks for `point_to_voxel` or `point_to_cell`.
    point_map: bool,
}

impl Cloud {
    fn sweep(&self) -> Option<Result<Vec<[f32; 4]>>> {
        match self.shape {
            Shape::Kitti => Some(sweep::KITTI.contents().cloned()),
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
        let each = |rows: Result<Vec<_>>| self.subset.unwrap_or(rows.map_or(0, |rows| rows.len()));
        self.sweep().map_or(self.points, |rows| each(rows) * self.clouds())
    }

    pub(super) fn scale(&mut self, factor: f64) {
        if self.is_sweep() {
            self.clouds = Some(times(self.clouds(), factor));
        } else {
            self.points = times(self.points, factor);
        }
    }

    /// How the distance between neighbours changes when the cloud is scaled by `factor`.
    pub(super) fn spacing_when_scaled(&self, factor: f64) -> f64 {
        match self.shape {
            Shape::Cube | Shape::Spot => factor.cbrt().recip(),
            Shape::Terrain => factor.sqrt().recip(),
            Shape::Line => factor.recip(),
            _ => 1.0,
        }
    }

    pub(super) fn stand_in(&self) -> Option<Self> {
        let shape = match self.shape {
            Shape::Kitti if sweep::KITTI.is_missing() => Shape::Beams,
            Shape::Scan if LONE_STAR.is_missing() => Shape::Street,
            _ => return None,
        };
        Some(Self { shape, ..self.clone() })
    }

    /// Only the fields that decide the input.
    pub(super) fn input_only(&self) -> Self {
        let Self { shape, points, subset, seed, f64, scan_order, outlier, .. } = *self;
        let clouds = self.clouds.filter(|_| self.is_sweep());
        Self { shape, points, clouds, subset, seed, f64, scan_order, outlier, ..Self::default() }
    }

    pub(super) fn inputs(&self) -> Result<Arrays> {
        let points = match self.shape {
            Shape::Kitti | Shape::Beams => {
                let rows = self.sweep().transpose()?.unwrap_or_default();
                let rows: Vec<_> =
                    (0..self.clouds()).flat_map(|cloud| self.drawn_from(&rows, cloud)).collect();
                self.rows(rows.len(), |n| rows[n].map(f64::from))
            }
            Shape::Lattice => {
                let side = (self.points as f64).cbrt().ceil() as usize;
                self.rows(self.points, |n| {
                    [n % side, n / side % side, n / side / side].map(|n| n as f64)
                })
            }
            Shape::Scan => self.copies(LONE_STAR.contents()?),
            Shape::Street => self.copies(&STREET),
            Shape::Cube => self.drawn(3, |point| point),
            Shape::Terrain => self.drawn(2, |[x, y, _]| [x, y, terrain_height(x, y)]),
            Shape::Spot => self.drawn(3, |point| point.map(|value| 0.5001 + 0.0001 * value)),
            Shape::Identical => self.drawn(3, |_| [0.5001; 3]),
            Shape::Line => self.drawn(1, |[x, _, _]| [x; 3]),
        };
        Ok(Arrays::default().with("points", &points?))
    }

    /// The rows of a sweep that `cloud` has.
    fn drawn_from(&self, rows: &[[f32; 4]], cloud: usize) -> Vec<[f32; 4]> {
        let Some(subset) = self.subset else { return rows.to_vec() };
        let (random, mut order) =
            (Random::new(self.seed + cloud as u64), Vec::from_iter(0..rows.len()));
        order.sort_by_cached_key(|&row| random.fine_unit(row).to_bits());
        order.iter().take(subset).map(|&row| rows[row]).collect()
    }

    fn copies(&self, scan: &Scan) -> Result<Buffer> {
        match self.f64 {
            true => self.rows(self.points, |n| scan.on_the_map(n)),
            false => self.rows(self.points, |n| scan.past_the_corner(n)),
        }
    }

    /// Random points of the unit cube, each moved by `place`. Scan order runs over `axes` of them.
    fn drawn(&self, axes: u32, place: impl Fn([f32; 3]) -> [f32; 3] + Sync) -> Result<Buffer> {
        let raster = self.scan_order.then(|| Raster::new(axes, self.points));
        let random = Random::new(self.seed);
        self.rows(self.points, |n| place(random.point(n, raster)).map(f64::from))
    }

    fn rows<const COLUMNS: usize>(
        &self,
        count: usize,
        row: impl Fn(usize) -> [f64; COLUMNS] + Sync,
    ) -> Result<Buffer> {
        let row = |n| match self.outlier && n + 1 == count {
            true => row(n).map(|value| value + OUTLIER_DISTANCE),
            false => row(n),
        };
        let shape = [count, COLUMNS];
        match self.f64 {
            true => generate(&shape, COLUMNS, |n, to| to.copy_from_slice(&row(n))),
            false => {
                generate(&shape, COLUMNS, |n, to| to.copy_from_slice(&row(n).map(|v| v as f32)))
            }
        }
    }

    pub(super) fn grid(&self) -> Grid {
        match self.size {
            Some(size) => Grid::new(size),
            None if self.is_sweep() => sweep::detector_grid(),
            None if self.unbounded => Grid::new(1.0 / self.cells as f64),
            None => Grid::from_counts(0.0, 1.0, self.cells),
        }
    }

    pub(super) fn batch_splits(&self, points: &Buffer) -> Vec<i64> {
        let (count, clouds) = (points.shape()[0], self.clouds());
        (0..=clouds).map(|cloud| (count * cloud / clouds) as i64).collect()
    }

    pub(super) fn voxelize<'a>(&self, engine: &'a Engine, inputs: &'a Arrays) -> Result<Call<'a>> {
        let points = inputs.get("points")?;
        let mut options = VoxelizeOptions::new(self.grid())
            .batch_splits(self.batch_splits(points))
            .point_to_voxel(self.point_map)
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
                    .with("batch_splits", voxels.batch_splits.buffer())
                    .with(
                        "point_to_voxel",
                        voxels.point_to_voxel.as_ref().map(DeviceArray::buffer),
                    ))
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
        let options = SampleOptions::new(self.grid())
            .batch_splits(self.batch_splits(points))
            .point_to_cell(self.point_map);
        Ok(Box::new(move || {
            let samples = engine.backend().sample(&SampleJob::new(points.view(), &options)?)?;
            Ok(Arrays::counting(samples.dropped)
                .with("indices", samples.indices.buffer())
                .with("batch_splits", samples.batch_splits.buffer())
                .with("point_to_cell", samples.point_to_cell.as_ref().map(DeviceArray::buffer)))
        }))
    }
}

fn terrain_height(x: f32, y: f32) -> f32 {
    0.5 + 0.2 * (6.0 * x).sin() * (5.0 * y).cos() + 0.02 * (60.0 * x).sin() * (50.0 * y).sin()
}
