//! The arithmetic of one vertex, its normal and its attributes, however its samples were found.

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

    /// `beside(end, axis, step)` is the value one step from that end of the edge, if it is observed.
    #[inline(always)]
    pub fn normal(
        &self,
        frame: &Frame,
        level: f32,
        beside: impl Fn(usize, usize, isize) -> Option<f32>,
    ) -> [f32; 3] {
        let &Self { axis, a, b, t, .. } = self;
        let mut gradient = [b - a; 3];
        for along in [(axis + 1) % 3, (axis + 2) % 3] {
            let slope = |end: usize, own: f32| match (beside(end, along, -1), beside(end, along, 1))
            {
                (Some(previous), Some(next)) => (next - previous) * 0.5,
                (previous, next) => next.unwrap_or(own) - previous.unwrap_or(own),
            };
            let (at_a, at_b) = (slope(0, a), slope(1, b));
            gradient[along] = at_a + t * (at_b - at_a);
        }
        let [x, y, z] = gradient;
        unit(frame.normal_matrix.map(|row| (row[0] * x + row[1] * y) + row[2] * z)).unwrap_or_else(
            || frame.axis_directions[axis].map(|value| if a < level { value } else { -value }),
        )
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
