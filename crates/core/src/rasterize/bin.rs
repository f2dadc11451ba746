//! The coarse stage: which points touch each square bin of pixels.

use ndarray::Ix1;

use super::{Radius, RasterizeOptions, Scene};
use crate::{Buffer, DeviceArray, DroppedCounts, Error, MAX_COUNT, Result, View, check_count};

/// A checked request to bin.
#[derive(Debug)]
pub struct BinJob<'a> {
    scene: Scene<'a>,
    bin_size: usize,
}

impl<'a> BinJob<'a> {
    /// As [`RasterizeJob::new`](super::RasterizeJob::new), with bins of `bin_size` pixels a side.
    pub fn new(
        points: View<'a>,
        radius: Radius<'a>,
        bin_size: usize,
        options: &RasterizeOptions,
    ) -> Result<Self> {
        let scene = Scene::new(points, radius, options)?;
        if !(1..=MAX_COUNT).contains(&bin_size) {
            let rule = format!("it must be from 1 to {MAX_COUNT}");
            return Err(Error::invalid("bin_size", bin_size, rule));
        }
        let job = Self { scene, bin_size };
        check_count("bins", job.shape().iter().map(|&n| n as u128).product())?;
        Ok(job)
    }
}

#[doc(hidden)]
impl<'a> BinJob<'a> {
    pub fn scene(&self) -> &Scene<'a> {
        &self.scene
    }

    pub fn bin_size(&self) -> usize {
        self.bin_size
    }

    /// `[B, bins_y, bins_x]`.
    pub fn shape(&self) -> [usize; 3] {
        let [x, y] = self.scene.axes().map(|axis| axis.pixels.div_ceil(self.bin_size));
        [self.scene.batch().clouds(), y, x]
    }

    /// Refuses a result with too many entries, before it is allocated.
    pub fn check_entries(&self, entries: u64) -> Result<usize> {
        check_count("bin entries", entries.into())
    }

    /// # Safety
    /// The arrays are the right answer to this job: `pad_bins` reads them unchecked.
    pub unsafe fn result(
        &self,
        point_indices: Buffer,
        row_splits: Buffer,
        dropped: DroppedCounts,
    ) -> Bins {
        Bins {
            point_indices: DeviceArray::new(point_indices.clone()),
            row_splits: DeviceArray::new(row_splits.clone()),
            dropped,
            lists: Lists { shape: self.shape(), point_indices, row_splits },
        }
    }
}

/// What the padded form is made from, out of the caller's reach.
#[derive(Clone, Debug)]
struct Lists {
    shape: [usize; 3],
    point_indices: Buffer,
    row_splits: Buffer,
}

/// The points that touch each bin. Bins count up with x and y, so bin 0 is at the bottom right.
#[derive(Clone, Debug)]
pub struct Bins {
    /// The points, bin by bin, ascending within each.
    pub point_indices: DeviceArray<i32, Ix1>,
    /// `[B * bins_y * bins_x + 1]`: where each bin begins in `point_indices`.
    pub row_splits: DeviceArray<i64, Ix1>,
    /// The points that are not finite or are clipped.
    pub dropped: DroppedCounts,
    lists: Lists,
}

impl Bins {
    /// `[B, bins_y, bins_x]`.
    pub fn shape(&self) -> [usize; 3] {
        self.lists.shape
    }
}

/// A checked request for the padded form of bins.
#[derive(Debug)]
pub struct PadBinsJob<'a> {
    lists: &'a Lists,
    slots: usize,
}

impl<'a> PadBinsJob<'a> {
    /// Asks for `max_points_per_bin` slots in each bin.
    pub fn new(bins: &'a Bins, max_points_per_bin: usize) -> Result<Self> {
        if max_points_per_bin == 0 {
            return Err(Error::invalid("max_points_per_bin", 0, "a cap must be at least 1"));
        }
        let slots = check_count("points of one bin", max_points_per_bin as u128)?;
        Ok(Self { lists: &bins.lists, slots })
    }
}

#[doc(hidden)]
impl<'a> PadBinsJob<'a> {
    pub fn point_indices(&self) -> View<'a> {
        self.lists.point_indices.view()
    }

    pub fn row_splits(&self) -> View<'a> {
        self.lists.row_splits.view()
    }

    /// `[B, bins_y, bins_x, M]`.
    pub fn shape(&self) -> [usize; 4] {
        let [clouds, y, x] = self.lists.shape;
        [clouds, y, x, self.slots]
    }

    /// Refuses to pad if the `fullest` bin would lose points.
    pub fn check_fullest(&self, fullest: usize) -> Result<()> {
        if fullest > self.slots {
            let rule = format!("the fullest bin needs {fullest}");
            return Err(Error::invalid("max_points_per_bin", self.slots, rule));
        }
        Ok(())
    }
}
