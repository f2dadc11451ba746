//! Drawing points as discs: each point in turn visits the pixels around it.

use std::ops::Range;

use ndarray::{Array1, Array2, Array4};
use pointmill::{Dropped, Footprint, Image};

use crate::reference::Refusal;
use crate::reference::packing::clouds;

/// The radius of the discs.
#[derive(Clone, Debug)]
pub enum Radius {
    /// One for all points.
    Uniform(f32),
    /// One for each point.
    PerPoint(Array1<f32>),
}

impl Radius {
    pub(crate) fn of(&self, point: usize) -> f32 {
        match self {
            Self::Uniform(radius) => *radius,
            Self::PerPoint(radii) => radii[point],
        }
    }
}

/// Projected points, and the fields of [`pointmill::RasterizeOptions`] other than `k`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Scene {
    /// `[N, F]`, with x, y and z first.
    pub points: Array2<f32>,
    pub radius: Radius,
    pub image: Image,
    pub batch_splits: Option<Vec<i64>>,
    pub near: f32,
    pub far: f32,
    pub footprint: Footprint,
}

/// As [`pointmill::Fragments`].
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Fragments {
    pub indices: Array4<i32>,
    pub depth: Array4<f32>,
    pub distance2: Array4<f32>,
    pub dropped: Dropped,
}

/// A point that is finite and not clipped.
pub(super) struct Disc {
    pub cloud: usize,
    pub point: usize,
    pub centre: [f32; 3],
    pub radius: f32,
}

impl Scene {
    /// One cloud, with depths from 0 up.
    pub fn new(points: Array2<f32>, radius: Radius, image: Image) -> Self {
        let footprint = Footprint::Disc;
        Self { points, radius, image, batch_splits: None, near: 0.0, far: f32::INFINITY, footprint }
    }

    /// Finds the `k` nearest points that cover each pixel.
    pub fn rasterize(&self, k: usize) -> Result<Fragments, Refusal> {
        let Image { height, width } = self.image;
        let shape = (self.cloud_count(), height, width, k);
        let slots = shape.0 * height * width * k;
        let (mut indices, mut depth) = (vec![-1; slots], vec![-1.0; slots]);
        let mut distance2 = vec![-1.0; slots];
        let [xs, ys] = self.axes().map(|axis| axis.centres());
        let dropped = self.visit(|Disc { cloud, point, centre: [x, y, z], radius }| {
            let limit = radius * radius;
            let is_disc = self.footprint == Footprint::Disc;
            let (columns, rows) = match is_disc {
                true => (within_reach(&xs, x, limit), within_reach(&ys, y, limit)),
                false => (self.axes()[0].holding(x), self.axes()[1].holding(y)),
            };
            for j in rows {
                for i in columns.clone() {
                    let (dx, dy) = (xs[i] - x, ys[j] - y);
                    let squared = dx * dx + dy * dy;
                    if is_disc && squared >= limit {
                        continue;
                    }
                    let first = ((cloud * height + (height - 1 - j)) * width + (width - 1 - i)) * k;
                    let end = first + k;
                    // Points come in ascending order, so an equal depth stays in front.
                    if let Some(slot) = (first..end).find(|&s| indices[s] < 0 || z < depth[s]) {
                        insert(&mut indices[slot..end], point as i32);
                        insert(&mut depth[slot..end], z.abs());
                        insert(&mut distance2[slot..end], squared);
                    }
                }
            }
        })?;
        Ok(Fragments {
            indices: Array4::from_shape_vec(shape, indices).expect("all slots"),
            depth: Array4::from_shape_vec(shape, depth).expect("all slots"),
            distance2: Array4::from_shape_vec(shape, distance2).expect("all slots"),
            dropped,
        })
    }

    pub(super) fn cloud_count(&self) -> usize {
        clouds(&self.batch_splits, self.points.nrows()).len()
    }

    pub(super) fn axes(&self) -> [Axis; 2] {
        Axis::of(self.image)
    }

    /// Checks every radius, and gives `draw` the points that are not left out, in order.
    pub(super) fn visit(&self, mut draw: impl FnMut(Disc)) -> Result<Dropped, Refusal> {
        let mut dropped = Dropped::default();
        let clouds = clouds(&self.batch_splits, self.points.nrows());
        for (cloud, points) in clouds.into_iter().enumerate() {
            for point in points {
                let radius = self.radius.of(point);
                if radius < 0.0 || !(radius * radius).is_finite() {
                    return Err(Refusal::invalid(format_args!(
                        "radius[{point}] is {radius:?}, but it must not be negative, and its \
                         square must be finite as an f32"
                    )));
                }
                let centre = [0, 1, 2].map(|axis| self.points[[point, axis]]);
                if !centre.iter().all(|value| value.is_finite()) {
                    dropped.non_finite += 1;
                } else if centre[2] < self.near || centre[2] > self.far {
                    dropped.clipped += 1;
                } else {
                    draw(Disc { cloud, point, centre, radius });
                }
            }
        }
        Ok(dropped)
    }
}

/// Puts `value` first, and lets the last slot fall off.
fn insert<T: Copy>(slots: &mut [T], value: T) {
    slots.iter_mut().fold(value, |moving, slot| std::mem::replace(slot, moving));
}

/// The pixels of one axis that are near enough on that axis alone. `centres` ascend.
fn within_reach(centres: &[f32], p: f32, limit: f32) -> Range<usize> {
    let near = |centre: f32| (centre - p) * (centre - p) < limit;
    let start = centres.partition_point(|&centre| centre < p && !near(centre));
    start..start + centres[start..].iter().take_while(|&&centre| near(centre)).count()
}

/// One axis of an image, counted from the right or from the bottom.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub pixels: usize,
    span: f32,
}

impl Axis {
    /// x, then y.
    pub fn of(Image { height, width }: Image) -> [Self; 2] {
        [(width, height), (height, width)].map(|(n, m)| Self {
            pixels: n,
            span: if n > m { (2.0 * n as f32) / m as f32 } else { 2.0 },
        })
    }

    pub fn centre(self, i: usize) -> f32 {
        let h = self.span / 2.0;
        -h + (self.span * i as f32 + h) / self.pixels as f32
    }

    /// The pixel that `position` falls in, if any.
    fn holding(self, position: f32) -> Range<usize> {
        let line = (((self.span / 2.0 - position) * self.pixels as f32) / self.span).floor();
        let is_inside = line >= 0.0 && line < self.pixels as f32;
        if is_inside { self.pixels - 1 - line as usize..self.pixels - line as usize } else { 0..0 }
    }

    pub fn half_pixel(self) -> f32 {
        (self.span / 2.0) / self.pixels as f32
    }

    fn centres(self) -> Vec<f32> {
        (0..self.pixels).map(|i| self.centre(i)).collect()
    }
}
