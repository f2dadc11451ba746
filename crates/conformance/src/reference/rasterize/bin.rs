//! The coarse stage: every point is tried against every bin's span.

use ndarray::{Array1, Array3, Array4};
use pointmill::Dropped;

use super::scene::{Axis, Disc, Scene};
use crate::reference::Refusal;
use crate::reference::packing::splits;

/// As [`pointmill::Bins`], with the lists not yet packed.
#[derive(Clone, Debug)]
pub struct Bins {
    /// `[B, bins_y, bins_x]`: the points of each bin.
    pub lists: Array3<Vec<i32>>,
    /// The points that are not finite or are clipped.
    pub dropped: Dropped,
}

impl Scene {
    /// Lists the points that touch each bin of `bin_size` pixels a side.
    pub fn bin(&self, bin_size: usize) -> Result<Bins, Refusal> {
        let [along_x, along_y] = self.axes().map(|axis| spans(axis, bin_size));
        let shape = (self.cloud_count(), along_y.len(), along_x.len());
        let mut lists = Array3::<Vec<i32>>::default(shape);
        let dropped = self.visit(|Disc { cloud, point, centre: [x, y, _], radius }| {
            let columns = touched(&along_x, x, radius);
            for row in touched(&along_y, y, radius) {
                columns.iter().for_each(|&column| lists[[cloud, row, column]].push(point as i32));
            }
        })?;
        Ok(Bins { lists, dropped })
    }
}

fn spans(axis: Axis, bin_size: usize) -> Vec<(f32, f32)> {
    let span = |bin: usize| {
        let low = axis.centre(bin * bin_size) - axis.half_pixel();
        (low, axis.centre((bin + 1) * bin_size - 1) + axis.half_pixel())
    };
    (0..axis.pixels.div_ceil(bin_size)).map(span).collect()
}

fn touched(spans: &[(f32, f32)], p: f32, radius: f32) -> Vec<usize> {
    let touches = |(low, high): (f32, f32)| p - radius <= high && low < p + radius;
    (0..spans.len()).filter(|&bin| touches(spans[bin])).collect()
}

impl Bins {
    /// The points, bin by bin.
    pub fn point_indices(&self) -> Array1<i32> {
        self.lists.iter().flatten().copied().collect()
    }

    /// Where each bin begins in [`point_indices`](Self::point_indices).
    pub fn row_splits(&self) -> Array1<i64> {
        splits(self.lists.iter().map(Vec::len))
    }

    /// The number of points in the fullest bin.
    pub fn fullest(&self) -> usize {
        self.lists.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// `[B, bins_y, bins_x, slots]`: each list, then -1.
    pub fn padded(&self, slots: usize) -> Result<Array4<i32>, Refusal> {
        if self.fullest() > slots {
            return Err(Refusal::invalid(format_args!(
                "max_points_per_bin is {slots}, but the fullest bin needs {}",
                self.fullest()
            )));
        }
        let (clouds, rows, columns) = self.lists.dim();
        Ok(Array4::from_shape_fn((clouds, rows, columns, slots), |(cloud, row, column, slot)| {
            self.lists[[cloud, row, column]].get(slot).copied().unwrap_or(-1)
        }))
    }
}
