//! Reading the points and their radii, and leaving out those that are not drawn.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::{ArrayView1, ArrayView2, Ix1, Ix2, ShapeBuilder, aview1};
use pointmill_core::{Dropped, RadiusView, Result, Scene};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::parallel::for_each_segment;
use crate::simd::prefetch;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Disc {
    pub point: u32,
    pub x: f32,
    pub y: f32,
    /// Never -0, so depths are ordered as their bits are.
    pub z: f32,
    pub radius: f32,
}

pub struct Discs<'a> {
    scene: &'a Scene<'a>,
    points: ArrayView2<'a, f32>,
    /// With a stride of 0 where all are the same.
    radii: ArrayView1<'a, f32>,
    pub largest_radius: f32,
    non_finite: AtomicUsize,
    clipped: AtomicUsize,
}

impl<'a> Discs<'a> {
    pub fn new(cpu: &Cpu, scene: &'a Scene<'a>) -> Result<Self> {
        let points = scene.points().host::<f32, Ix2>()?;
        let (radii, largest_radius) = match scene.radius() {
            RadiusView::Uniform(radius) => (repeated(radius, points.nrows()), *radius),
            RadiusView::PerPoint(radii) => {
                let radii = radii.host::<f32, Ix1>()?;
                (radii, largest_valid(cpu, radii)?)
            }
        };
        let (non_finite, clipped) = Default::default();
        Ok(Self { scene, points, radii, largest_radius, non_finite, clipped })
    }

    /// The same points at other places, `[N, 3]`, with one radius.
    pub fn moved<'m>(&self, points: &'m [[f32; 3]], radius: &'m f32) -> Discs<'m>
    where
        'a: 'm,
    {
        let (non_finite, clipped) = Default::default();
        let (points, radii) = (ndarray::aview2(points), repeated(radius, points.len()));
        Discs { scene: self.scene, points, radii, largest_radius: *radius, non_finite, clipped }
    }

    pub fn count(&self) -> usize {
        self.points.nrows()
    }

    pub fn clouds(&self) -> usize {
        self.scene.batch().clouds()
    }

    #[inline(always)]
    pub fn get(&self, point: usize) -> Disc {
        let (x, y, z) = (self.points[[point, 0]], self.points[[point, 1]], self.points[[point, 2]]);
        Disc { point: point as u32, x, y, z: z + 0.0, radius: self.radii[point] }
    }

    #[inline(always)]
    pub fn prefetch(&self, point: usize) {
        for value in [&self.points[[point, 0]], &self.points[[point, 2]], &self.radii[point]] {
            prefetch(std::slice::from_ref(value));
        }
    }

    /// Visits the discs of `range` that are drawn, each with its cloud, and counts the others.
    #[inline(always)]
    pub fn for_each_drawn(&self, range: Range<usize>, mut visit: impl FnMut(usize, Disc)) {
        let (near, far) = (self.scene.near(), self.scene.far());
        let (mut non_finite, mut clipped) = (0, 0);
        for_each_segment(
            aview1(self.scene.batch().splits()),
            range,
            #[inline(always)]
            |cloud, part| {
                for point in part {
                    let disc = self.get(point);
                    if !(disc.x.is_finite() & disc.y.is_finite() & disc.z.is_finite()) {
                        non_finite += 1;
                    } else if (disc.z < near) | (disc.z > far) {
                        clipped += 1;
                    } else {
                        visit(cloud, disc);
                    }
                }
            },
        );
        self.non_finite.fetch_add(non_finite, Relaxed);
        self.clipped.fetch_add(clipped, Relaxed);
    }

    /// The points that all visits so far have left out.
    pub fn dropped(&self) -> Dropped {
        let mut dropped = Dropped::default();
        dropped.non_finite = self.non_finite.load(Relaxed);
        dropped.clipped = self.clipped.load(Relaxed);
        dropped
    }
}

fn repeated(radius: &f32, count: usize) -> ArrayView1<'_, f32> {
    let radii = ArrayView1::from_shape((count,).strides((0,)), std::slice::from_ref(radius));
    radii.expect("one element, repeated")
}

fn largest_valid(cpu: &Cpu, radii: ArrayView1<'_, f32>) -> Result<f32> {
    let chunk_largest = |mut range: Range<usize>| {
        range.try_fold(0.0, |largest, point| match radii[point] {
            radius if Scene::is_valid_radius(radius) => Ok(radius.max(largest)),
            radius => Err(Scene::bad_radius(point, radius)),
        })
    };
    // Collecting keeps the chunks in order, so the error is that of the first bad radius.
    let chunks: Vec<Result<f32>> = cpu.chunks(radii.len()).map(chunk_largest).collect();
    chunks.into_iter().try_fold(0.0, |largest, chunk| Ok(chunk?.max(largest)))
}
