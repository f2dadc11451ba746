//! Finding and counting the surface in one read of the volume. See `surface.c`.

use std::sync::LazyLock;

use bytemuck::cast;
use pointmill_core::marching_cubes::table::{CASES, EDGES};
use pointmill_core::{MeshJob, Result};
use pointmill_kernels::abi::{CASE_ENTRIES, Volume};
use pointmill_kernels::surface::{MeshClassify, MeshCount, MeshFlagWords};

use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::call::real_bits;
use crate::primitives::{Primitives, Scanned};

/// Each case's triangles as three times `corner << 2 | axis`, and in the last entry their number.
static PACKED_CASES: LazyLock<[[u16; CASE_ENTRIES as usize]; 256]> = LazyLock::new(|| {
    CASES.map(|case| {
        let mut entries = [0; CASE_ENTRIES as usize];
        for (entry, triangle) in entries.iter_mut().zip(case.triangles()) {
            let edges = triangle.map(|edge| EDGES[usize::from(edge)]).into_iter().rev();
            *entry =
                edges.fold(0, |bits, (corner, axis)| bits << 5 | u16::from(corner << 2 | axis));
        }
        entries[CASE_ENTRIES as usize - 1] = case.triangles().len() as u16;
        entries
    })
});

pub struct Surface {
    pub volume: Volume,
    pub samples: Array<u32>,
    pub cases: Array<u16>,
    pub inside: Array<u32>,
    pub observed: Array<u32>,
    /// Flags the words of 32 samples that are near a change of sign.
    pub near: Bitmap,
    pub listed: Array<u32>,
    pub count: u32,
    pub active: Array<u32>,
    pub edges: Array<[u32; 4]>,
    pub starts: Array<i64>,
    /// Vertices, faces and cells.
    pub totals: [u64; 3],
}

impl Surface {
    pub fn find(call: &dyn Primitives, job: &MeshJob<'_>) -> Result<Self> {
        let samples = call.packed(job.samples())?;
        let weights = job.weights().map(|weights| call.packed(weights)).transpose()?;
        let cases = call.copied(PACKED_CASES.as_flattened())?;
        let volume = parameters(job, weights.iter().chain([&samples]).all(Array::is_aligned));
        let (words, has_unobserved) = (volume.words as usize, &call.scalar()?);

        let (inside, observed) = (call.array(&[words])?, call.array(&[words])?);
        let kernel = MeshClassify {
            volume,
            samples: &samples,
            weights: weights.as_deref(),
            inside: &inside,
            observed: &observed,
            has_unobserved,
        };
        // SAFETY: the volume has the samples' own count, and a word for every 32.
        unsafe { call.launch(call.covering(words), &kernel) }?;
        let near = Bitmap::new(call, words, |blocks, bitmap, tile_counts| {
            // SAFETY: reads of the bits are clamped to their words.
            unsafe {
                call.launch(blocks, &MeshFlagWords { volume, inside: &inside, bitmap, tile_counts })
            }
        })?;
        let (listed, count) = near.positions(call)?;

        let (tiles, active, edges) =
            (call.covering(count), call.array(&[count])?, call.array(&[count])?);
        let (tile_counts, count) = (&call.array(&[3, tiles])?, count as u32);
        let kernel = MeshCount {
            volume,
            inside: &inside,
            observed: &observed,
            listed: &listed,
            count,
            cases: &cases,
            has_unobserved,
            active: &active,
            edges: &edges,
            tile_counts,
        };
        // SAFETY: each listed word has its cells and edges, and each tile three counts.
        let Scanned { starts, totals } = unsafe {
            call.launch(tiles, &kernel)?;
            call.scan(tile_counts, 3, tiles)?
        };
        let status = totals[0].status()?;
        let totals = totals.map(|total| status.get(&total));
        Ok(Self {
            volume,
            samples,
            cases,
            inside,
            observed,
            near,
            listed,
            count,
            active,
            edges,
            starts,
            totals,
        })
    }
}

fn parameters(job: &MeshJob<'_>, aligned: bool) -> Volume {
    let (frame, [nx, ny, nz]) = (job.frame(), job.extent().map(|n| n as u64));
    // A volume without cells is taken as one without samples.
    let samples = if nx.min(ny).min(nz) < 2 { 0 } else { nx * ny * nz };
    Volume {
        samples,
        plane: nx * ny,
        affine: cast(frame.affine.map(|row| row.map(|value| real_bits(job.vertex_type(), value)))),
        normal_matrix: cast(frame.normal_matrix),
        axis_directions: cast(frame.axis_directions),
        nx: nx as u32,
        ny: ny as u32,
        nz: nz as u32,
        words: samples.div_ceil(32) as u32,
        interleaved: job.interleaved().into(),
        sign: u32::from(job.negated()) << 31,
        mirrored: frame.mirrored.into(),
        aligned: aligned.into(),
        level: job.level(),
        min_weight: job.min_weight(),
    }
}
