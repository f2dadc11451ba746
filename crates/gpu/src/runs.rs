//! Points sorted by cell, so that each occupied cell is a run of records.

use pointmill_core::Result;

use crate::Module::Primitives;
use crate::backend::Path;
use crate::call::{Array, Call, NONE, bits_below};
use crate::grid::GriddedPoints;
use crate::primitives::Marks;
use crate::sort::{Payload, Sorted};

/// The bits of a key's first word, which leave room for `NONE`.
const FIRST_WORD_BITS: u32 = 31;
/// Comparing a point with this many others costs about what one pass of the sort does.
const COMPARISONS_WORTH_A_PASS: usize = 64;
/// One work-item walks a whole cloud.
const LARGEST_SMALL_CLOUD: usize = 8192;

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
        let sort = if has_small_clouds(call, grid) { sort_small_clouds } else { sort_by_digits };
        let (sorted, words) = sort(call, grid, scored)?;
        let capacity = grid.count as u32;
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

/// Whether comparing all pairs within each cloud is less work than sorting by digits.
fn has_small_clouds(call: &Call<'_>, grid: &GriddedPoints<'_>) -> bool {
    if grid.clouds < 2 || grid.cell_bits() > FIRST_WORD_BITS {
        return false;
    }
    let sizes = grid.splits.windows(2).map(|pair| (pair[1] - pair[0]) as usize);
    let (largest, pairs) =
        sizes.fold((0, 0), |(largest, pairs), size| (size.max(largest), pairs + size * size));
    let passes = (grid.cell_bits() + bits_below(grid.clouds)).div_ceil(call.digit_bits()) as usize;
    let cheaper = pairs <= grid.count * passes * COMPARISONS_WORTH_A_PASS;
    largest <= LARGEST_SMALL_CLOUD && call.forced.map_or(cheaper, |path| path == Path::Compared)
}

/// The sorted records, and the words of their keys.
fn sort_by_digits(
    call: &Call<'_>,
    grid: &mut GriddedPoints<'_>,
    scored: bool,
) -> Result<(Sorted, u32)> {
    let total = grid.cell_bits() + bits_below(grid.clouds);
    // Sides that are no powers of two waste bits, which a position in a table does not.
    let dense = bits_below(grid.cells());
    if dense < total && grid.cells() < NONE as usize {
        grid.use_linear_keys();
        return Ok((call.sort_by(grid.records(scored)?, 0..dense)?, 1));
    }
    let cheapest = |&first: &u32| call.sort_cost(&grid.key_words(first));
    let splits = FIRST_WORD_BITS + 1 - call.digit_bits()..=FIRST_WORD_BITS;
    let first = if total <= FIRST_WORD_BITS { Some(total) } else { splits.min_by_key(cheapest) };
    let bits = grid.use_packed_keys(first.expect("a digit has bits"));
    Ok((call.sort(grid.records(scored)?, &bits)?, bits.len() as u32))
}

fn sort_small_clouds(
    call: &Call<'_>,
    grid: &mut GriddedPoints<'_>,
    scored: bool,
) -> Result<(Sorted, u32)> {
    let (count, words) = (grid.count, grid.use_packed_keys(grid.cell_bits()).len());
    let records = grid.records(scored)?;
    let scores = records.second.and_then(Payload::into_array);
    let kept = call.mark_present(&records.keys, 1, count)?;
    let sorted = Sorted {
        keys: call.array(4, &[words, count])?,
        first: call.array(4, &[count])?,
        second: call.optional(scored, 4, &[count])?,
    };
    call.launch(
        Primitives,
        "sort_small_clouds",
        call.covering(count),
        &[
            &records.keys,
            &scores,
            &(count as u32),
            &grid.batch,
            &kept.bits,
            &kept.tile_starts,
            &sorted.keys,
            &sorted.first,
            &sorted.second,
            call.report()?,
        ],
    )?;
    Ok((sorted, words as u32))
}
