//! The numbers that decide how work is cut up. None of them shows in a result.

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
    /// The queries of one task of a search.
    pub queries_a_task: usize,
    /// Queries whose radii reach this many leaves together are scattered, and are taken one by one.
    pub most_packet_leaves: usize,
    /// The fewest samples of a transposed volume's innermost axis that are worth reading along it.
    pub least_turned_line: usize,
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
        queries_a_task: 512,
        most_packet_leaves: 96,
        least_turned_line: 8,
        least_key_width: KeyWidth::Bits32,
        sampling: None,
        drawing: None,
        band_rows: None,
    };

    /// Makes small inputs cross every kind of boundary.
    pub const TINY: Self = Self {
        least_chunk: 3,
        most_chunk: 37,
        crowd: 90,
        queries_a_task: 37,
        most_packet_leaves: 4,
        least_turned_line: 2,
        band_rows: Some(2),
        ..Self::DEFAULT
    };

    /// The items of one task, so that each thread gets several of them.
    pub fn chunk(&self, items: usize) -> usize {
        items.div_ceil(4 * rayon::current_num_threads()).clamp(self.least_chunk, self.most_chunk)
    }

    /// As [`chunk`](Self::chunk), counted in rows of `width` items.
    pub fn chunk_rows(&self, rows: usize, width: usize) -> usize {
        self.chunk(rows.saturating_mul(width)).div_ceil(width.max(1))
    }
}
