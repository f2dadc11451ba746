//! Counting the surface in a volume's bits, and writing it. See `surface.c` and `mesh_write.c`.

use pointmill_core::DType::F64;
use pointmill_core::{MeshJob, Result};
use pointmill_kernels::abi::{CHUNK_WEIGHT_EACH, TILE_WORDS_EACH};
use pointmill_kernels::mesh_write::MeshWrite;
use pointmill_kernels::surface::{MeshCount, MeshCountLost};

use super::geometry::Geometry;
use super::passes::{Counted, Passes};
use super::samples::Samples;
use super::signs::Signs;
use crate::array::Array;
use crate::call::Call;

/// A word has at most three vertices and a cell for each of its 32 samples.
const CHUNKS_A_ROUND: usize = 4 * 32 / CHUNK_WEIGHT_EACH as usize;

pub struct Surface {
    samples: Samples,
    signs: Signs,
    ranks: Array<u32>,
    edges: Array<[u32; 4]>,
    listed: Array<u16>,
    active: Array<u32>,
    chunks: Array<[u32; 4]>,
    tiles: usize,
    counted: Counted,
}

impl Surface {
    /// # Safety
    /// `run` does what [`Passes::in_turn`] does.
    pub unsafe fn find(
        call: &Call,
        job: &MeshJob<'_>,
        run: impl FnOnce(Passes<'_>) -> Result<Counted>,
    ) -> Result<Self> {
        let samples = Samples::of(call, job)?;
        let ((signs, is_unread), words) =
            (Signs::begin(call, &samples)?, samples.volume.words as usize);
        let tiles = call.covering(words.div_ceil(TILE_WORDS_EACH as usize));
        let ranks = call.array(&[tiles, call.limits.threads])?;
        let (edges, chunks) =
            (call.array(&[words])?, call.array(&[call.covering(words), CHUNKS_A_ROUND])?);
        let (listed, active) = (call.array(&[words])?, call.array(&[words])?);
        let (tile_counts, chunk_count) = (&call.array(&[3, tiles])?, &call.scalar()?);
        let count = MeshCount {
            volume: samples.volume,
            inside: &signs.inside,
            unobserved: &signs.unobserved,
            summaries: &signs.summaries,
            has_unobserved: &signs.has_unobserved,
            ranks: &ranks,
            edges: &edges,
            listed: &listed,
            active: &active,
            chunks: &chunks,
            chunk_count,
            tile_counts,
        };
        let (classify, has_unobserved) =
            (is_unread.then(|| signs.reader(&samples)), &signs.has_unobserved);
        let counted =
            run(Passes { classify, count, tiles, tile_counts, chunk_count, has_unobserved })?;
        Ok(Self { samples, signs, ranks, edges, listed, active, chunks, tiles, counted })
    }

    pub fn write(&self, call: &Call, job: &MeshJob<'_>) -> Result<Geometry> {
        let mut mesh = Geometry::new(call, job, self.counted.totals)?;
        let Self { samples, signs, ranks, edges, listed, chunks, .. } = self;
        let (volume, Signs { inside, unobserved, summaries, .. }) = (samples.volume, signs);
        let kernel = MeshWrite {
            f64: job.vertex_type() == F64,
            extras: mesh.has_extras() || job.index_offset() != [0; 3],
            volume,
            samples: &samples.values,
            inside,
            unobserved,
            summaries,
            ranks,
            edges,
            listed,
            chunks,
            starts: &self.counted.starts,
            active: &self.active,
            tiles: self.tiles as u32,
            positions: &mesh.positions,
            faces: &mesh.faces,
            normals: mesh.normals.as_deref(),
            welds: mesh.welds.as_deref(),
            ends: mesh.ends.as_deref(),
            attributes: samples.attributes.as_deref(),
            carried: mesh.carried.as_deref(),
            cells: mesh.cells.as_deref(),
            face_counts: mesh.face_counts.as_deref(),
        };
        // SAFETY: each result has the size that was counted, from the same bits and in the same tiles.
        unsafe { call.launch(self.counted.chunks, &kernel) }?;
        if self.counted.has_unobserved {
            let lost = mesh.lost.insert(call.scalar()?);
            let kernel =
                MeshCountLost { volume, inside, unobserved, summaries, ranks, listed, lost };
            // SAFETY: these are the tiles whose words were listed.
            unsafe { call.launch(self.tiles, &kernel) }?;
        }
        Ok(mesh)
    }
}
