//! The integer steps in which LAS stores coordinates.

use rayon::prelude::*;

use super::get;
use crate::error::fail;
use crate::{Coordinates, Error, Result, WriteOptions};

/// The finest scale that is tried is 10 to the minus this.
const MOST_DECIMALS: i32 = 9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grid {
    pub scale: [f64; 3],
    pub offset: [f64; 3],
}

#[derive(Clone, Copy)]
struct Axis {
    scale: f64,
    offset: f64,
}

impl Axis {
    fn step(self, value: f64) -> f64 {
        ((value - self.offset) / self.scale).round()
    }

    fn reaches(self, bounds: [f64; 2]) -> bool {
        bounds
            .iter()
            .all(|&value| (f64::from(i32::MIN)..=f64::from(i32::MAX)).contains(&self.step(value)))
    }

    /// Whether every value is on a step, up to the rounding of sums as large as the bounds.
    fn holds(self, coordinates: &Coordinates, axis: usize, [min, max]: [f64; 2]) -> bool {
        let magnitude = self.offset.abs().max(min.abs()).max(max.abs());
        let nearest = |value: f64| self.step(value) * self.scale + self.offset;
        match coordinates {
            Coordinates::F32(points) => {
                points.par_iter().all(|point| nearest(point[axis].into()) as f32 == point[axis])
            }
            Coordinates::F64(points) => points.par_iter().all(|point| {
                let value = point[axis];
                (nearest(value) - value).abs() <= 4.0 * f64::EPSILON * magnitude
            }),
        }
    }
}

impl Grid {
    pub fn position(&self, record: &[u8]) -> [f64; 3] {
        self.position_of(get(record, 0))
    }

    pub fn position_of(&self, steps: [i32; 3]) -> [f64; 3] {
        [0, 1, 2].map(|i| f64::from(steps[i]) * self.scale[i] + self.offset[i])
    }

    pub fn steps(&self, position: [f64; 3]) -> [i32; 3] {
        [0, 1, 2].map(|i| self.axis(i).step(position[i]) as i32)
    }

    fn axis(&self, axis: usize) -> Axis {
        Axis { scale: self.scale[axis], offset: self.offset[axis] }
    }

    /// The grid that was asked for, or the source's, or the coarsest decimal one that is exact.
    pub fn choose(
        coordinates: &Coordinates,
        source: Option<Self>,
        options: &WriteOptions,
    ) -> Result<Self> {
        if let count @ 1.. = coordinates.len() - coordinates.finite_len() {
            fail!("{count} of the points are not finite, which LAS cannot store");
        }
        let [min, max] = coordinates.bounds().unwrap_or_default();
        let mut grid = Self { scale: [0.0; 3], offset: [0.0; 3] };
        for (index, name) in crate::coordinates::AXES.into_iter().enumerate() {
            let bounds = [min[index], max[index]];
            let offset = (min[index] / 2.0 + max[index] / 2.0).round();
            let reaches = |axis: &Axis| coordinates.is_empty() || axis.reaches(bounds);
            let source = source.map(|source| source.axis(index)).filter(reaches);
            let decimals = || {
                (3..=MOST_DECIMALS)
                    .chain((0..3).rev())
                    .map(|decimals| Axis { scale: 1.0 / 10_f64.powi(decimals), offset })
                    .filter(reaches)
            };
            let exact = || {
                source
                    .into_iter()
                    .chain(decimals())
                    .find(|axis| axis.holds(coordinates, index, bounds))
            };
            let chosen = match options.scale {
                Some(scale) => Some(Axis { scale, offset }).filter(reaches),
                None if options.narrow => source
                    .or_else(exact)
                    .or_else(|| decimals().min_by(|a, b| a.scale.total_cmp(&b.scale))),
                None => exact(),
            };
            let Some(axis) = chosen else {
                let extent = bounds[1] - bounds[0];
                let coarse_enough = 10_f64.powf((extent / 4e9).log10().ceil()).max(0.001);
                let cause = match options.scale {
                    Some(scale) => {
                        format!("{name} spans {extent}, which is more than 2^32 steps of {scale}")
                    }
                    None => format!(
                        "LAS stores coordinates in 2^32 steps, and no step size holds {name} exactly"
                    ),
                };
                return Err(Error::new(cause).settled_by("scale", coarse_enough));
            };
            (grid.scale[index], grid.offset[index]) = (axis.scale, axis.offset);
        }
        Ok(grid)
    }
}
