//! Where the samples that a reading observes can be.
//!
//! A reading's band is the slice of its pixel's pyramid that lies within the truncation of its depth.
//! Backends cut each band into cells, and visit the blocks that meet each cell's box. The boxes may be
//! too large, which costs only time, but never too small.

use super::frame::Sensor;
use super::lattice::{BLOCK_SAMPLES, BLOCK_SIDE, Lattice};
use crate::vector::{Vector, cross, dot};
use crate::{Error, Result};

/// The length of a cell along its ray, in samples. It is a block wide.
const CELL_LENGTH: f64 = 16.0;
/// A band with more cells would take gigabytes by itself.
const MOST_CELLS: f64 = (1 << 20) as f64;
/// Where rounding can move a point by more samples than this, f32 no longer places it.
const WIDEST_MARGIN: f64 = 64.0;
/// With a greater condition number, rounding moves even the samples near the camera.
const WORST_CONDITION: f64 = 1e4;

/// A frame's rays, in the volume's samples. With `a = column - cx` and `b = row - cy`, the point at
/// depth `Z` is `eye + Z * (forward + a * right + b * down)`.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Bands {
    pub eye: [f32; 3],
    pub forward: [f32; 3],
    pub right: [f32; 3],
    pub down: [f32; 3],
    /// The cells along a band.
    pub pieces: u32,
    /// Across and down, a band that ends at depth `Z` has `1 + floor(Z * widening)` cells.
    pub widening: [f32; 2],
    /// Rounding moves a point up to depth `Z` by less than `margin[0] + margin[1] * Z` samples.
    pub margin: [f32; 2],
    /// The band of a reading `d` adds at least `volume[0] + volume[1] * d * d` to the blocks met.
    pub volume: [f32; 2],
    /// A reading beyond this is an error. Up to it, cells and boxes are few enough to count in 32 bits.
    pub furthest: f32,
}

impl Bands {
    pub(super) fn new(lattice: &Lattice, sensor: &Sensor) -> Result<Self> {
        let (spacing, truncation) = (f64::from(lattice.spacing), f64::from(lattice.truncation));
        let (focal, principal) = (sensor.focal.map(f64::from), sensor.principal.map(f64::from));
        let (inverse, condition) = invert(&sensor.pose)?;
        let shift = sensor.pose.map(|row| f64::from(row[3]));
        let origin = lattice.origin.map(|at| f64::from(at) / spacing);
        let eye = [0, 1, 2].map(|axis| -dot(inverse[axis], shift) / spacing - origin[axis]);
        let column = |axis: usize, per: f64| inverse.map(|row| row[axis] / (spacing * per));
        let (right, down, forward) = (column(0, focal[0]), column(1, focal[1]), column(2, 1.0));
        let longest_ray = |[a, b]: [f64; 2]| {
            largest([0, 1, 2].map(|n| forward[n].abs() + a * right[n].abs() + b * down[n].abs()))
        };
        let size = sensor.size.map(|pixels| pixels as f64);
        let outermost = [0, 1].map(|n| principal[n].abs().max((size[n] - principal[n]).abs()));
        let pieces = (2.0 * truncation * longest_ray(outermost) / CELL_LENGTH).ceil().max(1.0);
        let widening = [right, down].map(|step| largest(step) / BLOCK_SIDE as f64);

        // Taking a sample to the camera's frame rounds at most 8 times, and the inverse pose magnifies
        // that. Finding its pixel, and the box itself, round at most 24 times more.
        let rounding = (8.0 * condition + 24.0) * f64::from(f32::EPSILON) / 2.0;
        let underflow = f64::from(f32::MIN_POSITIVE) * rounding * longest_ray([1.0; 2]);
        let margin = [
            rounding * (largest(eye) + largest(origin) + 1.0) + underflow,
            rounding * longest_ray([0, 1].map(|n| size[n] + principal[n].abs() + 1.0)),
        ];
        if margin[0] >= WIDEST_MARGIN {
            let distance = largest(eye) + largest(origin);
            let rule = "f32 cannot place samples so far out; move the scene nearer to zero";
            let name = "the camera's distance from zero, by way of origin,";
            return Err(Error::invalid(name, format_args!("{distance:.1e} spacings"), rule));
        }
        let narrow_until = ((MOST_CELLS / pieces).sqrt() - 1.0) / widening[0].max(widening[1]);
        let furthest = narrow_until.min((WIDEST_MARGIN - margin[0]) / margin[1]) - truncation;
        if furthest <= 0.0 || longest_ray([1.0; 2]) > f32::MAX.into() {
            let rule = format!(
                "with a spacing of {:?} and focal lengths of {:?}, the band of any reading would \
                 fill the memory",
                lattice.spacing, sensor.focal
            );
            return Err(Error::invalid(
                "truncation",
                format_args!("{:?}", lattice.truncation),
                rule,
            ));
        }
        let density = dot(forward, cross(right, down)).abs() / BLOCK_SAMPLES as f64;
        // A band that is thinner than a sample still meets the blocks that it passes through.
        let thickness = (2.0 * truncation).max(1.0 / largest(forward));
        let volume = [truncation.powi(3) / 3.0, thickness].map(|part| part * density);
        Ok(Self {
            eye: narrow(eye),
            forward: narrow(forward),
            right: narrow(right),
            down: narrow(down),
            pieces: pieces as u32,
            widening: narrow(widening),
            margin: narrow(margin),
            volume: narrow(volume),
            furthest: furthest.min(f64::from(f32::MAX) / 2.0 - truncation) as f32,
        })
    }
}

/// The rows of the inverse of the pose's 3 × 3 part, and its condition number.
fn invert(pose: &[[f32; 4]; 3]) -> Result<([Vector; 3], f64)> {
    let rows @ [a, b, c] = pose.map(|[x, y, z, _]| [x, y, z].map(f64::from));
    let columns = [cross(b, c), cross(c, a), cross(a, b)];
    let determinant = dot(a, columns[0]);
    let inverse = [0, 1, 2].map(|axis| columns.map(|column| column[axis] / determinant));
    let norm = |rows: [Vector; 3]| largest(rows.map(|row| row.map(f64::abs).iter().sum()));
    let condition = norm(rows) * norm(inverse);
    if determinant == 0.0 || condition > WORST_CONDITION {
        let rule = "it must not be singular, or nearly so";
        return Err(Error::invalid("the pose", format_args!("{pose:?}"), rule));
    }
    Ok((inverse, condition))
}

fn largest(vector: Vector) -> f64 {
    vector.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

fn narrow<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|value| value as f32)
}
