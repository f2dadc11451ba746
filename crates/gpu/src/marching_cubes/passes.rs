//! The passes that find a surface in a volume, and what they count.

use pointmill_core::Result;
use pointmill_kernels::classify::MeshClassify;
use pointmill_kernels::surface::MeshCount;

use crate::array::Array;
use crate::primitives::{Primitives, Scanned};
use crate::status::Scalar;

/// Kernels whose arrays fit them.
pub struct Passes<'a> {
    /// It has a thread for each word. A volume that is not row-major has been read already.
    pub classify: Option<MeshClassify<'a>>,
    /// It has a block for each tile.
    pub count: MeshCount<'a>,
    /// How many those are.
    pub tiles: usize,
    /// What it counts in each, which is then scanned.
    pub tile_counts: &'a Array<u32>,
    pub(super) chunk_count: &'a Scalar<u32>,
    pub(super) has_unobserved: &'a Scalar<u32>,
}

/// The size of a surface.
pub struct Counted {
    /// The scans of the tiles' vertices, faces and cells.
    pub starts: Array<i64>,
    /// Their totals.
    pub totals: [u64; 3],
    /// The blocks that write it.
    pub chunks: usize,
    /// Whether any sample is unobserved.
    pub has_unobserved: bool,
}

impl Passes<'_> {
    /// Launches one after the other, and waits for them.
    ///
    /// # Safety
    /// They are as they were made, for this call.
    pub unsafe fn in_turn(&self, call: &dyn Primitives) -> Result<Counted> {
        // SAFETY: the caller promises the same.
        let Scanned { starts, totals } = unsafe {
            if let Some(classify) = &self.classify {
                call.launch(call.covering(classify.volume.words as usize), classify)?;
            }
            call.launch(self.tiles, &self.count)?;
            call.scan(self.tile_counts, 3, self.tiles)?
        };
        let status = self.chunk_count.status()?;
        Ok(Counted {
            starts,
            totals: totals.map(|total| status.get(&total)),
            chunks: status.get(self.chunk_count) as usize,
            has_unobserved: status.get(self.has_unobserved) != 0,
        })
    }
}
