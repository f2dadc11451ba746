//! Choosing the integer steps in which LAS stores coordinates.

use rayon::prelude::*;

use crate::error::fail;
use crate::meaning::Steps;
use crate::meaning::vocabulary::AXES;
use crate::{Coordinates, Error, Result, WriteOptions};

/// The finest scale that is tried is 10 to the minus this.
const MOST_DECIMALS: i32 = 9;

/// Which grids hold all the points that have been seen.
pub(super) struct Fit {
    source: Option<[Steps; 3]>,
    is_on_source: [bool; 3],
    /// The fewest that hold each axis, or more than [`MOST_DECIMALS`].
    decimals: [i32; 3],
    corners: Vec<[f64; 3]>,
    non_finite: usize,
}

fn decimal_steps(decimals: i32, offset: f64) -> Steps {
    Steps { scale: 1.0 / 10_f64.powi(decimals), offset }
}

/// Whether every value is on a step, up to the rounding of sums as large as `magnitude`.
fn holds(steps: Steps, coordinates: &Coordinates, axis: usize, magnitude: f64) -> bool {
    match coordinates {
        Coordinates::F32(points) => {
            points.par_iter().all(|point| steps.nearest(point[axis].into()) as f32 == point[axis])
        }
        Coordinates::F64(points) => points.par_iter().all(|point| {
            (steps.nearest(point[axis]) - point[axis]).abs() <= 4.0 * f64::EPSILON * magnitude
        }),
    }
}

impl Fit {
    pub fn new(source: Option<[Steps; 3]>) -> Self {
        Self {
            source,
            is_on_source: [true; 3],
            decimals: [0; 3],
            corners: Vec::new(),
            non_finite: 0,
        }
    }

    pub fn add(&mut self, coordinates: &Coordinates) {
        self.non_finite += coordinates.len() - coordinates.finite_len();
        self.corners.extend(coordinates.bounds().into_iter().flatten());
        let Some([min, max]) = Coordinates::F64(self.corners.split_off(0)).bounds() else { return };
        self.corners = vec![min, max];
        for axis in 0..3 {
            let source = self.source.map(|grid| grid[axis]);
            let offset = source.map_or(0.0, |steps| steps.offset.abs());
            let holds =
                |steps| holds(steps, coordinates, axis, offset.max(-min[axis]).max(max[axis]));
            self.is_on_source[axis] &= source.is_some_and(holds);
            // A whole offset moves no decimal step, and a near one keeps the sums small.
            while self.decimals[axis] <= MOST_DECIMALS
                && !holds(decimal_steps(self.decimals[axis], min[axis].round()))
            {
                self.decimals[axis] += 1;
            }
        }
    }

    /// The grid that was asked for, or the source's, or the coarsest decimal one that is exact.
    pub fn choose(&self, options: &WriteOptions) -> Result<[Steps; 3]> {
        if self.non_finite > 0 {
            fail!("{} of the points are not finite, which LAS cannot store", self.non_finite);
        }
        let [x, y, z] = [0, 1, 2].map(|axis| self.choose_axis(axis, options));
        Ok([x?, y?, z?])
    }

    fn choose_axis(&self, axis: usize, options: &WriteOptions) -> Result<Steps> {
        let [min, max] = [0, 1].map(|end| self.corners.get(end).map_or(0.0, |corner| corner[axis]));
        let offset = (min / 2.0 + max / 2.0).round();
        let reaches = |steps: &Steps| {
            let fits = |corner: &[f64; 3]| {
                (f64::from(i32::MIN)..=f64::from(i32::MAX))
                    .contains(&steps.step(corner[axis]).round())
            };
            self.corners.iter().all(fits)
        };
        let source = self.source.map(|grid| grid[axis]).filter(reaches);
        let decimals = |least: i32| {
            let usual_first = (3..=MOST_DECIMALS).chain((0..3).rev());
            let enough = usual_first.filter(move |&decimals| decimals >= least);
            enough.map(|decimals| decimal_steps(decimals, offset)).filter(reaches)
        };
        let exact =
            source.filter(|_| self.is_on_source[axis]).or(decimals(self.decimals[axis]).next());
        let chosen = match options.scale {
            Some(scale) => Some(Steps { scale, offset }).filter(reaches),
            None if options.narrow => {
                source.or(exact).or_else(|| decimals(0).min_by(|a, b| a.scale.total_cmp(&b.scale)))
            }
            None => exact,
        };
        chosen.ok_or_else(|| {
            let (name, extent) = (AXES[axis], max - min);
            let coarse_enough = 10_f64.powf((extent / 4e9).log10().ceil()).max(0.001);
            let cause = match options.scale {
                Some(scale) => {
                    format!("{name} spans {extent}, which is more than 2^32 steps of {scale}")
                }
                None => format!(
                    "LAS stores coordinates in 2^32 steps, and no step size holds {name} exactly"
                ),
            };
            Error::new(cause).settled_by("scale", coarse_enough)
        })
    }
}
