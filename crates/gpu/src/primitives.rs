//! Fill, gather, scan and marks, which the operations are built from.

use pointmill_core::{Buffer, GatherJob, Result};

use crate::Module::Primitives;
use crate::call::{Array, Call, ITEMS, NULL, first_fault};
use crate::staging::Matrix;

/// Each group of a scan adds up the sums of all chunks before its own, so there are not many.
const MOST_CHUNKS: usize = 1024;
/// Up to this many rounds of one group are quicker than a second launch.
const ROUNDS_OF_A_LONE_GROUP: usize = 4;
/// `MARK_ITEMS` in `marks.cl`.
const MARK_ITEMS: usize = 16;

/// One bit for each position, with the counts that rank the marked ones. See `marks.cl`.
pub struct Marks {
    pub bits: Array,
    pub tile_starts: Array,
    pub tiles: usize,
}

impl Call<'_> {
    /// An array with `word` in every 32 bits.
    pub fn filled(&self, size: usize, shape: &[usize], word: u32) -> Result<Array> {
        let array = self.array(size, shape)?;
        let blocks = (size * shape.iter().product::<usize>()).div_ceil(16);
        self.launch(Primitives, "fill", self.looping(blocks), &[&array, &(blocks as u64), &word])?;
        Ok(array)
    }

    /// The rows `indices[..count]`, which all exist.
    pub fn gather(&self, rows: &Matrix, indices: &Array, count: usize) -> Result<Array> {
        let to = self.array(rows.element_size, &[count, rows.columns])?;
        let wider = |&size: &usize| size > rows.element_size && rows.has_pieces_of(size);
        let size = [8, 4, 2].into_iter().find(wider).unwrap_or(rows.element_size);
        let joined = size / rows.element_size;
        let (columns, row_stride) = (rows.columns / joined, rows.row_stride / joined as i64);
        self.launch(
            Primitives,
            "gather",
            self.looping(count * columns),
            &[
                &rows.memory,
                &row_stride,
                &rows.column_stride,
                &(columns as u32),
                &(size as u32),
                indices,
                &((count * columns) as u64),
                &to,
            ],
        )?;
        Ok(to)
    }

    /// The `count + 1` i64 starts of each of up to three arrays of u32. Reports their totals.
    pub fn scan(&self, values: &Array, arrays: usize, count: usize) -> Result<Array> {
        let round = self.limits.group as usize * ITEMS;
        let rounds = count.div_ceil(round).max(1);
        let chunk_rounds =
            if rounds <= ROUNDS_OF_A_LONE_GROUP { rounds } else { rounds.div_ceil(MOST_CHUNKS) };
        let chunks = rounds.div_ceil(chunk_rounds);
        let groups = arrays * chunks;
        let starts = self.array(8, &[arrays, count + 1])?;
        let sums = self.optional(chunks > 1, 8, &[groups])?;
        let [count, chunks, size] = [count, chunks, chunk_rounds * round].map(|n| n as u32);
        if sums.is_some() {
            self.launch(Primitives, "scan_sums", groups, &[values, &count, &chunks, &size, &sums])?;
        }
        self.launch(
            Primitives,
            "scan_starts",
            groups,
            &[values, &count, &chunks, &size, &sums, &starts, self.report()?],
        )?;
        Ok(starts)
    }

    /// Marks some of `positions` with `launch(groups, bits, tile_counts)`. Reports their number.
    pub fn mark(
        &self,
        positions: usize,
        launch: impl FnOnce(usize, &Array, &Array) -> Result<()>,
    ) -> Result<Marks> {
        let tile = self.limits.group as usize * MARK_ITEMS;
        let tiles = positions / tile + 1;
        let (bits, counts) = (self.array(8, &[tiles, tile / 32])?, self.array(4, &[tiles])?);
        launch(tiles, &bits, &counts)?;
        Ok(Marks { bits, tile_starts: self.scan(&counts, 1, tiles)?, tiles })
    }

    /// Marks those of `count` words, `stride` apart, that are not `NONE`.
    pub fn mark_present(&self, words: &Array, stride: u32, count: usize) -> Result<Marks> {
        self.mark(count, |groups, bits, counts| {
            let count = count as u32;
            self.launch(Primitives, "mark_present", groups, &[words, &stride, &count, bits, counts])
        })
    }

    /// The marked positions, and how many there are. The marks must be the last that were made.
    pub fn list(&self, marks: &Marks) -> Result<(Array, usize)> {
        self.list_words(marks, NULL, 0)
    }

    /// As [`list`](Self::list), but gives the word at `position * stride` for each position.
    pub fn list_words(
        &self,
        marks: &Marks,
        words: &Option<Array>,
        stride: u32,
    ) -> Result<(Array, usize)> {
        let count = self.read_report()?.total();
        let list = self.array(4, &[count])?;
        self.launch(
            Primitives,
            "list_marked",
            marks.tiles,
            &[&marks.bits, &marks.tile_starts, words, &stride, &list],
        )?;
        Ok((list, count))
    }
}

pub fn gather(call: &Call<'_>, job: &GatherJob<'_>) -> Result<Buffer> {
    let (rows, indices) = (call.matrix(job.rows())?, call.packed(job.indices())?);
    let (count, limit) = (job.indices().len(), job.rows().shape()[0] as u32);
    call.launch(
        Primitives,
        "check_indices",
        call.looping(count),
        &[&indices, &(count as u32), &limit, call.report()?],
    )?;
    if let Some(position) = first_fault(call.read_report()?.bad) {
        return Err(job.bad_index(position, call.fetch(&indices, position, 4)?.value as i32));
    }
    Ok(call.gather(&rows, &indices, count)?.shaped(job.rows().dtype(), &[count, rows.columns]))
}
