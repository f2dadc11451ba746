//! A radius for each point that closes the gaps to its neighbours.

use anyhow::Result;
use ndarray::ArrayView2;
use pointmill::{Engine, Grid, Real, Rule, SampleOptions};
use rayon::prelude::*;

use super::camera::View;
use super::fit::{quantiles, spread};

/// In pixels. A smaller disc can fall between the pixels' centres.
const LEAST_RADIUS: f32 = 0.75;
/// Of the picture's shorter side, so that a handful of points still look like points.
const LARGEST_SHARE: f32 = 0.012;
/// Lone points are at most this many times the usual size.
const LARGEST_RATIO: f32 = 2.0;
/// A cell with this many points says how closely they lie.
const ENOUGH_POINTS: i32 = 10;
/// Cell sizes in pixels, tried in turn.
const CELL_SIZES: [f32; 6] = [2.5, 5.0, 10.0, 20.0, 40.0, 80.0];
/// From the centre, in cells. Points further out are out of the picture, or strays.
const REACH: f64 = 8192.0;

/// Each point's radius in pixels, and the median.
pub fn without_holes<T: Real>(
    engine: &Engine,
    points: ArrayView2<T>,
    depths: &[f32],
    view: &View,
) -> Result<(Vec<f32>, f32)> {
    let median = |values: &[f32], is_counted: fn(&f32) -> bool| {
        quantiles(
            spread(values.len()).map(|row| values[row]).filter(is_counted).map(f64::from),
            [0.5],
        )[0] as f32
    };
    let pixel_size = view.pixel_size(median(depths, |&depth| depth > 0.0));
    let mut radii = vec![f32::INFINITY; depths.len()];
    for cell_size in CELL_SIZES.map(|pixels| pixels * pixel_size) {
        let is_wanted = |(radius, depth): (&f32, &f32)| radius.is_infinite() && *depth > 0.0;
        if !(cell_size * REACH as f32).is_normal() || !radii.par_iter().zip(depths).any(is_wanted) {
            break;
        }
        let [min, max] =
            [-REACH, REACH].map(|cells| (view.centre + cells * f64::from(cell_size)).to_array());
        let options = SampleOptions::new(Grid::new(f64::from(cell_size)).range(min, max));
        let cells =
            engine.sample(points, &options.rule(Rule::First).counts(true).point_to_cell(true))?;
        let (counts, cells) = cells.counts.zip(cells.point_to_cell).expect("both were asked for");
        let counts = counts.to_vec()?;
        radii.par_iter_mut().zip(cells.to_vec()?).zip(depths).for_each(
            |((radius, cell), &depth)| {
                let count = usize::try_from(cell).map_or(0, |cell| counts[cell]);
                if radius.is_infinite() && count >= ENOUGH_POINTS && depth > 0.0 {
                    // Scanned points lie on surfaces, so their spacing goes with the root of the count.
                    *radius = cell_size / (count as f32).sqrt() / view.pixel_size(depth);
                }
            },
        );
    }
    let largest = (LARGEST_SHARE * view.shorter_side as f32).max(LEAST_RADIUS);
    let typical = Some(median(&radii, |_| true))
        .filter(|&radius| radius > 0.0)
        .unwrap_or(largest / 2.0)
        .clamp(LEAST_RADIUS, largest);
    let largest = largest.min(LARGEST_RATIO * typical);
    let bounded = |radius: f32| {
        if radius.is_finite() { radius.clamp(LEAST_RADIUS, largest) } else { typical }
    };
    Ok((radii.into_par_iter().map(bounded).collect(), typical))
}
