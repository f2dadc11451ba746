//! Each cell's winner, through a dense table or through the cell index. See `sample.c`.

use std::ops::Range;
use std::slice;

use pointmill_core::{Result, SampleJob};
use pointmill_kernels::abi::{NONE, WINNER_CHUNK};
use pointmill_kernels::grid_tables::SampleDirect;
use pointmill_kernels::sample::{
    SampleChunkWinners, SamplePartitioned, SamplePick, SampleSpanWinners,
};

use crate::array::Array;
use crate::cell_index::{CellIndex, Indexing};
use crate::grid::GriddedPoints;
use crate::primitives::{Listed, Primitives, Selected};

/// The winners in key order.
pub struct Winners {
    /// The occupied cells.
    pub count: usize,
    /// Each one's winner.
    pub indices: Array<u32>,
    /// Each one's number of points.
    pub counts: Option<Array<u32>>,
    /// Each point's cell.
    pub point_to_cell: Option<Array<u32>>,
}

impl Winners {
    /// Waits for the winners that were selected from a table.
    pub fn of(selected: Selected) -> Result<Self> {
        let count = selected.count.read()? as usize;
        Ok(Self { count, indices: selected.values, counts: None, point_to_cell: None })
    }
}

pub fn direct(call: &dyn Primitives, on: &mut GriddedPoints<'_>) -> Result<Winners> {
    call.takes("sample.direct");
    on.use_linear_keys();
    let table = call.filled(&[on.cells()], NONE)?;
    let kernel = SampleDirect {
        f64: on.f64,
        three_axes: on.three_axes(),
        grid: on.grid,
        points: &on.points.memory,
        batch: on.batch.as_deref(),
        table: &table,
        left_out: &on.left_out,
    };
    // SAFETY: the table has every cell that a kept point can be in.
    unsafe { call.launch(on.blocks(), &kernel) }?;
    of_table(call, on, &table)
}

pub fn partitioned(
    call: &dyn Primitives,
    on: &mut GriddedPoints<'_>,
    bits: Range<u32>,
) -> Result<Winners> {
    call.takes("sample.partitioned");
    on.use_linear_keys();
    // SAFETY: linear keys have one word.
    let sorted = unsafe { call.sort(on.records(true)?, slice::from_ref(&bits)) }?;
    let table = call.filled(&[on.cells()], NONE)?;
    let kernel = SamplePartitioned {
        keys: &sorted.keys,
        points: &sorted.first,
        scores: sorted.second.as_ref().expect("scored records"),
        records: &sorted.count,
        table: &table,
    };
    // SAFETY: the table has every cell that a kept point can be in.
    unsafe { call.launch(on.blocks(), &kernel) }?;
    drop(sorted);
    of_table(call, on, &table)
}

/// A cell's low word is its winner's index.
fn of_table(call: &dyn Primitives, on: &GriddedPoints<'_>, table: &Array<u64>) -> Result<Winners> {
    // SAFETY: the table has two words a cell, and no point wins twice.
    Winners::of(unsafe {
        call.select(&table.cast(), 2, on.cells(), on.cells().min(on.count), Listed::Words)
    }?)
}

pub fn sorted(
    call: &dyn Indexing,
    job: &SampleJob<'_>,
    on: &mut GriddedPoints<'_>,
) -> Result<Winners> {
    call.takes("sample.sorted");
    let index = CellIndex::new(call, on, true, |_, _| None)?;
    let (count, chunks) = (index.cells, index.records / WINNER_CHUNK as usize);
    let (scores, winners) =
        (index.scores.as_ref().expect("scored records"), &call.array(&[chunks])?);
    let kernel =
        SampleChunkWinners { bitmap: &index.heads.words, scores, chunks: chunks as u32, winners };
    // SAFETY: the chunks are whole ones among the records.
    unsafe { call.launch(call.looping(chunks), &kernel) }?;
    let spans = chunks / WINNER_CHUNK as usize;
    let span_winners = &call.array(&[spans])?;
    if spans > 0 {
        let kernel = SampleSpanWinners {
            chunk_winners: winners,
            spans: spans as u32,
            winners: span_winners,
        };
        // SAFETY: the spans are whole ones among the chunks.
        unsafe { call.launch(call.looping(spans), &kernel) }?;
    }
    let (indices, counts) = (call.array(&[count])?, call.optional(job.wants_counts(), &[count])?);
    let kernel = SamplePick {
        run_starts: &index.starts,
        runs: count as u32,
        points: &index.points,
        scores,
        chunk_winners: winners,
        span_winners,
        indices: &indices,
        counts: counts.as_deref(),
    };
    // SAFETY: the runs lie among the records, and the results have an element for each.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    let labels = job.wants_point_to_cell().then(|| index.labels(call));
    Ok(Winners { count, indices, counts, point_to_cell: labels.transpose()? })
}
