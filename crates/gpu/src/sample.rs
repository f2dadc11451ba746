//! One point of each cell: through a dense table where the grid is small or full, else by sorting.

use bytemuck::{Pod, Zeroable};
use pointmill_core::DType::{I32, I64};
use pointmill_core::{Buffer, DenseTableJob, Result, SampleJob, Samples};

use crate::Module;
use crate::backend::Path;
use crate::call::{Array, Call, NONE, NULL, bits_below, by_value};
use crate::grid::{GriddedPoints, count_left_out};
use crate::runs::Runs;

/// A table of this many 8-byte cells stays in a large GPU's cache.
const CACHED_CELLS: usize = 4 << 20;
/// Clearing and reading this many cells costs about what sorting one point does.
const CELLS_WORTH_A_POINT: usize = 64;
/// The cells of one tile of a larger table, as bits.
const TILE_BITS: u32 = 20;
/// `BLOCK` in `sample.cl`.
const BLOCK: usize = 256;

/// Mirrors `Extent` in `sample.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Extent([u32; 8]);
by_value!(Extent);

struct Winners {
    count: usize,
    indices: Array,
    counts: Option<Array>,
    point_to_cell: Option<Array>,
}

pub fn sample(call: &Call<'_>, job: &SampleJob<'_>) -> Result<Samples> {
    let mut grid = GriddedPoints::new(call, job.points(), job.grid(), job.batch(), job.rule())?;
    grid.fit()?;
    let Winners { count, indices, counts, point_to_cell } = match choose(call, job, &grid) {
        Path::Sorted => by_sorting(call, job, &mut grid)?,
        path => by_table(call, &mut grid, path)?,
    };
    let splits = grid.cloud_splits(&indices, NULL, count)?;
    let coords = job.wants_coords().then(|| grid.coords(&indices, 1, count, false)).transpose()?;
    // SAFETY: the cells are those of kept points, so they lie in the grid.
    Ok(unsafe {
        job.result(
            indices.shaped(I32, &[count]),
            splits.shaped(I64, &[grid.clouds + 1]),
            coords.map(|coords| coords.shaped(I32, &[count, grid.axes])),
            counts.map(|counts| counts.shaped(I32, &[count])),
            point_to_cell.map(|cells| cells.shaped(I32, &[grid.count])),
            call.dropped(count_left_out)?,
        )
    })
}

fn choose(call: &Call<'_>, job: &SampleJob<'_>, grid: &GriddedPoints<'_>) -> Path {
    if !call.limits.has_atomic64 || job.wants_counts() || job.wants_point_to_cell() {
        return Path::Sorted;
    }
    let (cells, points) = (grid.cells(), grid.count);
    let cached = cells <= CACHED_CELLS;
    // With the sorted records, the table then stays within 32 bytes a point.
    let full = cells <= (points * 5 / 2).min(i32::MAX as usize);
    match call.forced {
        Some(path @ (Path::Direct | Path::Tiled)) if cached || full => path,
        Some(_) => Path::Sorted,
        None if cached && cells / CELLS_WORTH_A_POINT <= points => Path::Direct,
        None if full => Path::Tiled,
        None => Path::Sorted,
    }
}

fn by_table(call: &Call<'_>, grid: &mut GriddedPoints<'_>, path: Path) -> Result<Winners> {
    grid.use_linear_keys();
    let (cells, report) = (grid.cells(), call.report()?);
    let table = if path == Path::Direct {
        let table = call.filled(8, &[cells], NONE)?;
        grid.launch("sample_direct", grid.groups(), &[&grid.batch, &table, report])?;
        table
    } else {
        let bits = bits_below(cells);
        let tile_number = bits.saturating_sub(TILE_BITS).clamp(1, call.digit_bits());
        let top = bits.saturating_sub(tile_number)..bits;
        let sorted = call.sort_by(grid.records(true)?, top)?;
        let table = call.filled(8, &[cells], NONE)?;
        call.launch(
            Module::Sample,
            "sample_offer",
            grid.groups(),
            &[&sorted.keys, &sorted.first, &sorted.second, report, &table],
        )?;
        table
    };
    // A cell's low word is its winner's index.
    let occupied = call.mark_present(&table, 2, cells)?;
    let (indices, count) = call.list_words(&occupied, &Some(table), 2)?;
    Ok(Winners { count, indices, counts: None, point_to_cell: None })
}

fn by_sorting(
    call: &Call<'_>,
    job: &SampleJob<'_>,
    grid: &mut GriddedPoints<'_>,
) -> Result<Winners> {
    let runs = Runs::new(call, grid, true)?;
    let (count, blocks) = (runs.count, runs.records / BLOCK);
    let block_winners = call.array(8, &[blocks])?;
    call.launch(
        Module::Sample,
        "sample_block_winners",
        call.looping(blocks),
        &[&runs.heads.bits, &runs.scores, &(blocks as u32), &block_winners],
    )?;
    let indices = call.array(4, &[count])?;
    let counts = call.optional(job.wants_counts(), 4, &[count])?;
    call.launch(
        Module::Sample,
        "sample_pick",
        call.looping(count),
        &[
            &runs.starts,
            &(count as u32),
            &runs.points,
            &runs.scores,
            &block_winners,
            &indices,
            &counts,
        ],
    )?;
    let labels = job.wants_point_to_cell().then(|| runs.labels(call, grid.count));
    Ok(Winners { count, indices, counts, point_to_cell: labels.transpose()? })
}

pub fn dense_table(call: &Call<'_>, job: &DenseTableJob<'_>) -> Result<Buffer> {
    let (indices, coords) = (call.packed(&job.indices())?, call.packed(&job.coords())?);
    let (splits, count) = (call.packed(&job.batch_splits())?, job.indices().len());
    let (&clouds, slowest_first) = job.shape().split_first().expect("an axis of clouds");
    let mut extent = Extent::zeroed();
    for (cells, &length) in extent.0.iter_mut().zip(slowest_first.iter().rev()) {
        *cells = length as u32;
    }
    let table = call.filled(4, job.shape(), NONE)?;
    call.launch(
        Module::Sample,
        "sample_dense_table",
        call.looping(count),
        &[
            &indices,
            &coords,
            &(count as u32),
            &splits,
            &(clouds as u32),
            &extent,
            &(slowest_first.len() as u32),
            &table,
        ],
    )?;
    Ok(table.shaped(I32, job.shape()))
}
