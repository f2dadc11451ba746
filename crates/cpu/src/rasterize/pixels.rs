//! The centres of the pixels, and which of them a disc may cover.

use std::ops::Range;

use pointmill_core::{Axis, Scene};

use super::discs::Disc;
use crate::float::Float;

/// The rows or the columns, in the order of the image.
pub struct Lines {
    pub centres: Vec<f32>,
    span: f32,
    half: f32,
    per_unit: f32,
    /// The pixels, as a float.
    count: f32,
}

impl Lines {
    fn new(axis: Axis) -> Self {
        let centres = (0..axis.pixels).rev().map(|i| axis.centre(i)).collect();
        let count = axis.pixels as f32;
        Self { centres, span: axis.span, half: axis.half, per_unit: count / axis.span, count }
    }

    /// The centre of the line that `position` falls in. One outside the image moves well away from it.
    #[inline(always)]
    pub fn snapped(&self, position: f32) -> f32 {
        match (((self.half - position) * self.count) / self.span).floor() {
            line if line >= 0.0 && line < self.count => self.centres[line as usize],
            _ if position.is_finite() => 4.0 * self.span,
            _ => position,
        }
    }

    /// Every line whose centre is nearer to `position` than `radius`, and seldom one more.
    #[inline(always)]
    pub fn near(&self, position: f32, radius: f32) -> Range<usize> {
        // A centre and a bound take nine roundings between them, each of at most 2⁻²⁴ of the image.
        let slack = self.count / (1 << 19) as f32;
        let first_after = |edge: f32, slack: f32| {
            let line = ((self.half - edge) * self.per_unit + (slack - 0.5)).ceil();
            let line = if line > 0.0 { line } else { 0.0 };
            (if line < self.count { line } else { self.count }).whole_to_i32().1 as usize
        };
        first_after(position + radius, -slack)..first_after(position - radius, slack)
    }
}

pub struct Pixels {
    pub columns: Lines,
    pub rows: Lines,
}

impl Pixels {
    pub fn new(scene: &Scene<'_>) -> Self {
        let [columns, rows] = scene.axes().map(Lines::new);
        Self { columns, rows }
    }

    pub fn width(&self) -> usize {
        self.columns.centres.len()
    }

    pub fn height(&self) -> usize {
        self.rows.centres.len()
    }

    /// The diameter of a disc in pixels.
    pub fn across(&self, radius: f32) -> f32 {
        2.0 * radius * self.rows.per_unit
    }

    /// The rows and the columns that `disc` may cover.
    #[inline(always)]
    pub fn footprint(&self, disc: Disc) -> (Range<usize>, Range<usize>) {
        (self.rows.near(disc.y, disc.radius), self.columns.near(disc.x, disc.radius))
    }
}

#[inline(always)]
pub fn distance2(disc: Disc, centre_x: f32, centre_y: f32) -> f32 {
    let (dx, dy) = (centre_x - disc.x, centre_y - disc.y);
    dx * dx + dy * dy
}
