//! Points sorted by cell, so that each occupied cell is a run of records. See `cell_index.c`.

mod plan;

use std::slice;

use pointmill_core::Result;
use pointmill_kernels::abi::{BITMAP_ITEMS, NONE};
use pointmill_kernels::cell_index::{FlagRuns, LabelRuns, RunSplits, SortSmallClouds};

use self::plan::{Plan, Sizes, plan};
use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::call::Call;
use crate::grid::GriddedPoints;
use crate::primitives::{Payload, Primitives, Sorted};
use crate::status::Status;

/// With this many blocks for a tile of records, a thread has at most one cell.
const MOST_PARTS: usize = BITMAP_ITEMS as usize;

/// The occupied cells in key order, and the points of each in their own order.
pub struct CellIndex {
    all_points: usize,
    /// The occupied cells.
    pub cells: usize,
    /// The points that are in one.
    pub records: usize,
    /// Each record's point.
    pub points: Array<u32>,
    /// Each record's score, if scores were asked for.
    pub scores: Option<Array<u32>>,
    /// Flags each cell's first record.
    pub heads: Bitmap,
    /// Where each cell's records begin, and where the last end.
    pub starts: Array<i64>,
    /// Each cell's coordinates, if they were asked for.
    pub coords: Option<Array<i32>>,
    /// The splits of a single cloud, which need no launch of their own.
    only_cloud: Option<Array<i64>>,
}

/// Sorted records whose runs of equal keys have been flagged and counted.
pub struct Runs {
    sorted: Sorted,
    heads: Bitmap,
    /// The call's scalars once that was done.
    pub status: Status,
}

impl Runs {
    /// Waits for the number of runs.
    ///
    /// # Safety
    /// `sorted` has room for the grid's keys of all its points, and counts no more than those.
    pub unsafe fn find(
        call: &dyn Primitives,
        on: &GriddedPoints<'_>,
        sorted: Sorted,
    ) -> Result<Self> {
        let (keys, records) = (&sorted.keys, &sorted.count);
        let (key_words, capacity) = (on.grid.key_words, on.count as u32);
        let heads = Bitmap::new(call, on.count, |blocks, bitmap, tile_counts| {
            let kernel = FlagRuns { keys, key_words, capacity, records, bitmap, tile_counts };
            // SAFETY: each column of keys has a word for each point.
            unsafe { call.launch(blocks, &kernel) }
        })?;
        Self::flagged(sorted, heads)
    }

    /// The same if `heads` already flags each run's first record. Only those need their keys.
    pub fn flagged(sorted: Sorted, heads: Bitmap) -> Result<Self> {
        Ok(Self { status: sorted.count.status()?, sorted, heads })
    }

    /// Fits the grid, and sorts the kept points by key, with their scores if `scored`.
    pub fn of(call: &dyn Primitives, on: &mut GriddedPoints<'_>, scored: bool) -> Result<Self> {
        on.fit()?;
        let sorted = sort(call, on, scored)?;
        // SAFETY: they have just been sorted.
        unsafe { Self::find(call, on, sorted) }
    }
}

/// A call on a backend that can sort points by cell.
///
/// # Safety
/// `runs` gives what [`Runs::of`] would, with the keys that the grid then describes.
pub unsafe trait Indexing: Primitives {
    /// The kept points by key, with their scores if `scored`.
    fn runs(&self, on: &mut GriddedPoints<'_>, scored: bool) -> Result<Runs>;
}

impl CellIndex {
    /// Sorts the points, and waits for the number of cells. Given that and the number of records,
    /// `wanted` says whether to give the cells' coordinates, and then whether with their axes reversed.
    pub fn new(
        call: &dyn Indexing,
        on: &mut GriddedPoints<'_>,
        scored: bool,
        wanted: impl FnOnce(usize, usize) -> Option<bool>,
    ) -> Result<Self> {
        let Runs { sorted: Sorted { count, keys, first: points, second: scores }, heads, status } =
            call.runs(on, scored)?;
        let (cells, records) = (status.get(&heads.count) as usize, status.get(&count) as usize);
        let (starts, only_cloud) =
            (call.array(&[cells + 1])?, call.optional(on.clouds == 1, &[2])?);
        let reversed = wanted(cells, records);
        let coords = call.optional(reversed.is_some(), &[cells, on.axes])?;
        // A few tiles would leave most of the device idle, so blocks share them.
        let parts = (call.tuning.most_reducing_blocks / 4 / heads.tiles).clamp(1, MOST_PARTS);
        let part_bits = parts.ilog2();
        let kernel = RunSplits {
            grid: on.grid,
            keys: &keys,
            bitmap: &heads.words,
            tile_starts: &heads.tile_starts,
            part_bits,
            records: records as u32,
            reversed: reversed == Some(true),
            splits: &starts,
            coords: coords.as_deref(),
            only_cloud: only_cloud.as_deref(),
        };
        // SAFETY: there are coordinates and a start for each flag, and one more start.
        unsafe { call.launch(heads.tiles << part_bits, &kernel) }?;
        Ok(Self {
            all_points: on.count,
            cells,
            records,
            points,
            scores,
            heads,
            starts,
            coords,
            only_cloud,
        })
    }

    /// Each point's cell, or `NONE`.
    pub fn labels(&self, call: &Call) -> Result<Array<u32>> {
        let points = self.all_points;
        let labels = match self.records == points {
            true => call.array(&[points])?,
            false => call.filled(&[points], NONE)?,
        };
        let kernel = LabelRuns {
            bitmap: &self.heads.words,
            tile_starts: &self.heads.tile_starts,
            points: &self.points,
            records: self.records as u32,
            point_to_run: &labels,
        };
        // SAFETY: each record names one of the points.
        unsafe { call.launch(call.looping(self.records), &kernel) }?;
        Ok(labels)
    }

    /// Where each cloud begins among the cells.
    pub fn cloud_splits(&self, on: &GriddedPoints<'_>) -> Result<Array<i64>> {
        if let Some(splits) = &self.only_cloud {
            return Ok(splits.clone());
        }
        // SAFETY: each cell's start is one of the records.
        unsafe { on.cloud_splits(&self.points, Some(&self.starts), self.cells) }
    }
}

fn sort(call: &dyn Primitives, on: &mut GriddedPoints<'_>, scored: bool) -> Result<Sorted> {
    let digit_bits = call.limits.digit_bits;
    let sizes =
        Sizes { splits: on.splits, cells: on.cells(), cell_bits: on.cell_bits(), digit_bits };
    let plan = plan(&sizes, call.tuning);
    let bits = match &plan {
        Plan::Linear(bits) => {
            on.use_linear_keys();
            slice::from_ref(bits)
        }
        Plan::Packed(words) | Plan::Compared(words) => {
            on.use_packed_keys(words);
            words
        }
    };
    if matches!(plan, Plan::Compared(_)) {
        return sort_small_clouds(call, on, scored);
    }
    call.takes("index.sorted");
    // SAFETY: the records' keys have just been laid out in these words.
    unsafe { call.sort(on.records(scored)?, bits) }
}

fn sort_small_clouds(
    call: &dyn Primitives,
    on: &GriddedPoints<'_>,
    scored: bool,
) -> Result<Sorted> {
    call.takes("index.compared");
    let (count, records) = (on.count, on.records(scored)?);
    let scores = records.second.and_then(Payload::into_array);
    // SAFETY: there is a key for each point.
    let kept = unsafe { Bitmap::of_present(call, &records.keys, 1, count) }?;
    let sorted = Sorted {
        count: call.scalar()?,
        keys: call.array(&[2, count])?,
        first: call.array(&[count])?,
        second: call.optional(scored, &[count])?,
    };
    let kernel = SortSmallClouds {
        keys: &records.keys,
        scores: scores.as_deref(),
        count: count as u32,
        batch: on.batch.as_ref().expect("several clouds"),
        bitmap: &kept.words,
        tile_starts: &kept.tile_starts,
        sorted_keys: &sorted.keys,
        points: &sorted.first,
        sorted_scores: sorted.second.as_deref(),
        records: &sorted.count,
    };
    // SAFETY: keys have two words, the cell and the cloud, and a record stays within its cloud.
    unsafe { call.launch(call.covering(count), &kernel) }?;
    Ok(sorted)
}
