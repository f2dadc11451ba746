//! Points sorted by cell, so that each occupied cell is a run of records.

use pointmill_core::Result;

use crate::Module::Primitives;
use crate::call::{Array, Call, NONE};
use crate::grid::GriddedPoints;
use crate::primitives::Marks;

pub struct Runs {
    /// The occupied cells.
    pub count: usize,
    /// The points that are in one.
    pub records: usize,
    pub keys: Array,
    pub points: Array,
    pub scores: Option<Array>,
    /// Marks each run's first record.
    pub heads: Marks,
    /// i64 `[count + 1]`.
    pub starts: Array,
}

impl Runs {
    pub fn new(call: &Call<'_>, grid: &mut GriddedPoints<'_>, scored: bool) -> Result<Self> {
        let bits = grid.use_packed_keys();
        let (words, capacity) = (bits.len() as u32, grid.count as u32);
        let sorted = call.sort(grid.records(bits, scored)?)?;
        let heads = call.mark(grid.count, |groups, bits, counts| {
            call.launch(
                Primitives,
                "mark_runs",
                groups,
                &[&sorted.keys, &words, &capacity, call.report()?, bits, counts],
            )
        })?;
        let report = call.read_report()?;
        let (count, records) = (report.total(), report.sorted as usize);
        let starts = call.array(8, &[count + 1])?;
        call.launch(
            Primitives,
            "run_splits",
            heads.tiles,
            &[&heads.bits, &heads.tile_starts, &report.sorted, &starts],
        )?;
        let (keys, points, scores) = (sorted.keys, sorted.first, sorted.second);
        Ok(Self { count, records, keys, points, scores, heads, starts })
    }

    /// The run of each of `points` points, or `NONE`.
    pub fn labels(&self, call: &Call<'_>, points: usize) -> Result<Array> {
        let labels = match self.records == points {
            true => call.array(4, &[points])?,
            false => call.filled(4, &[points], NONE)?,
        };
        let Marks { bits, tile_starts, .. } = &self.heads;
        call.launch(
            Primitives,
            "label_runs",
            call.looping(self.records),
            &[bits, tile_starts, &self.points, &(self.records as u32), &labels],
        )?;
        Ok(labels)
    }

    /// The cells of the `count` runs `sources`, or of all runs.
    pub fn coords(
        &self,
        call: &Call<'_>,
        grid: &GriddedPoints<'_>,
        sources: &Option<Array>,
        count: usize,
        reversed: bool,
    ) -> Result<Array> {
        let coords = call.array(4, &[count, grid.axes])?;
        call.launch(
            crate::Module::Voxelize,
            "voxelize_coords",
            call.looping(count),
            &[
                &grid.parameters,
                &self.keys,
                &self.starts,
                sources,
                &(count as u32),
                &u32::from(reversed),
                &coords,
            ],
        )?;
        Ok(coords)
    }
}
