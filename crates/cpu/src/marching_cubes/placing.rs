//! The arithmetic of one vertex, its normal and its attributes, however its samples were found.

use std::hint::select_unpredictable as pick;

use ndarray::ArrayView1;
use pointmill_core::marching_cubes::Frame;

use crate::float::{Float, transform, unit};

/// An edge from a lower sample of value `a` to an upper one of value `b`, with the level at `t`.
#[derive(Clone, Copy)]
pub struct Crossing {
    /// The lower sample's x, y and z, with the index offset.
    pub index: [i32; 3],
    pub axis: usize,
    pub a: f32,
    pub b: f32,
    t: f32,
}

impl Crossing {
    #[inline(always)]
    pub fn new(index: [i32; 3], axis: usize, [a, b]: [f32; 2], level: f32) -> Self {
        let t = (level - a) / (b - a);
        let t = if t > 0.0 { t } else { 0.0 };
        Self { index, axis, a, b, t: if t < 1.0 { t } else { 1.0 } }
    }

    #[inline(always)]
    fn coordinate<T: Float>(&self, axis: usize) -> T {
        let t = if self.axis == axis { self.t } else { 0.0 };
        T::of_index(self.index[axis]) + T::of(t.into())
    }

    #[inline(always)]
    pub fn vertex<T: Float>(&self, affine: &[[T; 4]; 3]) -> [T; 3] {
        let grid = [self.coordinate(0), self.coordinate(1), self.coordinate(2)];
        let world = |row: usize| transform::<T>(affine[row], grid).canonical();
        [world(0), world(1), world(2)]
    }

    /// The end of the edge, 0 or 1, that the vertex lands on.
    pub fn landing<T: Float>(&self) -> Option<usize> {
        let (lower, position) = (self.index[self.axis], self.coordinate::<T>(self.axis));
        (0..2).find(|&end| position == T::of_index(lower + end as i32))
    }

    /// `beside(n)` is the value at [`Beside::numbered`], or is not finite if that is unobserved.
    /// It has no branch, so that a loop over edges vectorises.
    #[inline(always)]
    pub fn normal(&self, frame: &Frame, level: f32, beside: impl Fn(usize) -> f32) -> [f32; 3] {
        let &Self { axis, a, b, t, .. } = self;
        let across = |first: usize| {
            let at_a = slope(beside(first), a, beside(first + 1));
            at_a + t * (slope(beside(first + 2), b, beside(first + 3)) - at_a)
        };
        let by_axis = |x: f32, y: f32, z: f32| pick(axis == 0, x, pick(axis == 1, y, z));
        let (own, next, last) = (b - a, across(0), across(4));
        let [x, y, z] =
            [by_axis(own, last, next), by_axis(next, own, last), by_axis(last, next, own)];
        let turned = |row: [f32; 3]| (row[0] * x + row[1] * y) + row[2] * z;
        let (rows, [along_x, along_y, along_z]) = (frame.normal_matrix, frame.axis_directions);
        let (is_finite, normal) = unit([turned(rows[0]), turned(rows[1]), turned(rows[2])]);
        let or_along_edge = |n: usize| {
            let along = by_axis(along_x[n], along_y[n], along_z[n]);
            pick(is_finite, normal[n], pick(a < level, along, -along))
        };
        [or_along_edge(0), or_along_edge(1), or_along_edge(2)]
    }

    /// Interpolates between the channels of the lower sample and of the upper one.
    #[inline(always)]
    pub fn carry(&self, [lower, upper]: [ArrayView1<'_, f32>; 2], carried: &mut [f32]) {
        for (channel, into) in carried.iter_mut().enumerate() {
            let (a, b) = (lower[channel], upper[channel]);
            *into = (a + self.t * (b - a)).canonical();
        }
    }
}

/// A sample that is `by` steps along `axis` from one `end` of an edge.
#[derive(Clone, Copy)]
pub struct Beside {
    pub end: usize,
    pub axis: usize,
    pub by: isize,
}

impl Beside {
    /// The samples that a normal needs.
    pub const COUNT: usize = 8;
    pub const UPPER_END: Self = Self { end: 1, axis: 0, by: 0 };

    /// Before and after each end, along each of the two other axes.
    #[inline(always)]
    pub fn numbered(n: usize, edge_axis: usize) -> Self {
        Self { end: n / 2 % 2, axis: (edge_axis + 1 + n / 4) % 3, by: [-1, 1][n % 2] }
    }
}

/// A central difference, or a one-sided one where a neighbour is unobserved.
#[inline(always)]
fn slope(previous: f32, own: f32, next: f32) -> f32 {
    let (has_previous, has_next) = (previous.is_finite(), next.is_finite());
    let rise = pick(has_next, next, own) - pick(has_previous, previous, own);
    pick(has_previous & has_next, rise * 0.5, rise)
}
