//! The numbers that decide how work is cut up. None of them shows in a result.

use pointmill_core::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyWidth {
    Bits32,
    Bits64,
    /// Several sorts, for cells that 64 bits cannot tell apart. Forced, each takes one axis.
    OneAxis,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sampling {
    Table,
    Tiles,
    Sort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Drawing {
    DepthBuffer,
    Bands,
}

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// The fewest items that are worth a task.
    pub least_chunk: usize,
    /// The most items of one task; its records should fit the L2 cache.
    pub most_chunk: usize,
    /// A bucket or a cell with more records than this is shared among threads.
    pub crowd: usize,
    /// The most points of a cloud whose voxels one thread finds by hashing.
    pub most_hashed: usize,
    pub least_key_width: KeyWidth,
    pub sampling: Option<Sampling>,
    pub drawing: Option<Drawing>,
    pub band_rows: Option<usize>,
}

impl Tuning {
    pub const DEFAULT: Self = Self {
        least_chunk: 1 << 12,
        most_chunk: 1 << 16,
        crowd: 1 << 18,
        most_hashed: 1 << 18,
        least_key_width: KeyWidth::Bits32,
        sampling: None,
        drawing: None,
        band_rows: None,
    };

    /// Makes small inputs cross every kind of boundary.
    const TINY: Self =
        Self { least_chunk: 3, most_chunk: 37, crowd: 90, band_rows: Some(2), ..Self::DEFAULT };

    /// The items of one task, so that each thread gets several of them.
    pub fn chunk(&self, items: usize) -> usize {
        items.div_ceil(4 * rayon::current_num_threads()).clamp(self.least_chunk, self.most_chunk)
    }

    /// As [`chunk`](Self::chunk), counted in rows of `width` items.
    pub fn chunk_rows(&self, rows: usize, width: usize) -> usize {
        self.chunk(rows.saturating_mul(width)).div_ceil(width.max(1))
    }
}

/// Each path of `operation`, forced.
pub fn strategies(operation: Operation) -> Vec<(&'static str, Tuning)> {
    let (usual, tiny) = (Tuning::DEFAULT, Tuning::TINY);
    let sort = |least_key_width, base| Tuning {
        least_key_width,
        most_hashed: 0,
        sampling: Some(Sampling::Sort),
        ..base
    };
    let sorts = [
        ("sort", sort(KeyWidth::Bits32, usual)),
        ("sort, tiny chunks", sort(KeyWidth::Bits32, tiny)),
        ("sort by 64-bit keys", sort(KeyWidth::Bits64, usual)),
        ("sort axis by axis, tiny chunks", sort(KeyWidth::OneAxis, tiny)),
    ];
    let sample = |way, base| Tuning { sampling: Some(way), ..base };
    let tables = [
        ("table", sample(Sampling::Table, usual)),
        ("table, tiny chunks", sample(Sampling::Table, tiny)),
        ("tiles", sample(Sampling::Tiles, usual)),
        ("tiles, tiny chunks", sample(Sampling::Tiles, tiny)),
    ];
    let hash = [("hash, tiny chunks", Tuning { most_hashed: usize::MAX, ..tiny })];
    let draw = |drawing, base| Tuning { drawing: Some(drawing), ..base };
    match operation {
        Operation::Voxelize => [&sorts[..], &hash].concat(),
        Operation::Sample => [sorts, tables].concat(),
        Operation::Rasterize => vec![
            ("bands", draw(Drawing::Bands, usual)),
            ("bands, tiny chunks", draw(Drawing::Bands, tiny)),
            ("depth buffer", draw(Drawing::DepthBuffer, usual)),
            ("depth buffer, tiny chunks", draw(Drawing::DepthBuffer, tiny)),
        ],
        Operation::Invert | Operation::MarchingCubes => vec![("tiny chunks", tiny)],
    }
}
