//! Finding and counting the surface in one read of the volume. See `volume.cl`.

use std::sync::LazyLock;

use bytemuck::{Pod, Zeroable};
use pointmill_core::marching_cubes::table::{CASES, EDGES};
use pointmill_core::{MeshJob, Result};

use crate::Module;
use crate::call::{Array, Call, by_value, real_bits};
use crate::primitives::Marks;

/// Mirrors `Volume` in `volume.cl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct VolumeParameters {
    samples: u64,
    plane: u64,
    affine: [[u64; 4]; 3],
    normal_matrix: [[f32; 3]; 3],
    axis_directions: [[f32; 3]; 3],
    extent: [u32; 3],
    words: u32,
    interleaved: u32,
    sign: u32,
    mirrored: u32,
    aligned: u32,
    level: f32,
    min_weight: f32,
}
by_value!(VolumeParameters);

/// Each case's triangles as three times `corner << 2 | axis`, and in the last entry their number.
static PACKED_CASES: LazyLock<[[u16; 8]; 256]> = LazyLock::new(|| {
    CASES.map(|case| {
        let mut entries = [0; 8];
        for (entry, triangle) in entries.iter_mut().zip(case.triangles()) {
            let edges = triangle.map(|edge| EDGES[usize::from(edge)]).into_iter().rev();
            *entry =
                edges.fold(0, |bits, (corner, axis)| bits << 5 | u16::from(corner << 2 | axis));
        }
        entries[7] = case.triangles().len() as u16;
        entries
    })
});

pub struct Surface {
    pub volume: VolumeParameters,
    pub samples: Array,
    pub cases: Array,
    pub inside: Array,
    pub observed: Array,
    /// Marks the words of 32 samples that are near a change of sign.
    pub marks: Marks,
    pub listed: Array,
    pub count: u32,
    pub active: Array,
    pub edges: Array,
    pub starts: Array,
    /// Vertices, faces and cells.
    pub totals: [u64; 3],
}

impl Surface {
    pub fn find(call: &Call<'_>, job: &MeshJob<'_>, module: Module) -> Result<Self> {
        let samples = call.packed(job.samples())?;
        let weights = job.weights().map(|weights| call.packed(weights)).transpose()?;
        let cases = call.copied(&*PACKED_CASES)?;
        let aligned = weights.iter().chain([&samples]).all(|array| array.0.is_aligned());
        let volume = parameters(job, aligned);
        let (words, report) = (volume.words as usize, call.report()?);

        let (inside, observed) = (call.array(4, &[words])?, call.array(4, &[words])?);
        call.launch(
            module,
            "mesh_classify",
            call.covering(words),
            &[&volume, &samples, &weights, &inside, &observed, report],
        )?;
        let marks = call.mark(words, |groups, bits, counts| {
            call.launch(module, "mesh_mark_words", groups, &[&volume, &inside, bits, counts])
        })?;
        let (listed, count) = call.list(&marks)?;

        let tiles = call.covering(count);
        let (active, edges) = (call.array(4, &[count])?, call.array(16, &[count])?);
        let (tile_counts, count) = (call.array(4, &[3, tiles])?, count as u32);
        call.launch(
            module,
            "mesh_count",
            tiles,
            &[
                &volume,
                &inside,
                &observed,
                &listed,
                &count,
                &cases,
                report,
                &active,
                &edges,
                &tile_counts,
            ],
        )?;
        let starts = call.scan(&tile_counts, 3, tiles)?;
        let totals = call.read_report()?.totals;
        Ok(Self {
            volume,
            samples,
            cases,
            inside,
            observed,
            marks,
            listed,
            count,
            active,
            edges,
            starts,
            totals,
        })
    }
}

fn parameters(job: &MeshJob<'_>, aligned: bool) -> VolumeParameters {
    let (frame, [nx, ny, nz]) = (job.frame(), job.extent().map(|n| n as u64));
    // A volume without cells is taken as one without samples.
    let samples = if nx.min(ny).min(nz) < 2 { 0 } else { nx * ny * nz };
    VolumeParameters {
        samples,
        plane: nx * ny,
        affine: frame.affine.map(|row| row.map(|value| real_bits(job.vertex_type(), value))),
        normal_matrix: frame.normal_matrix,
        axis_directions: frame.axis_directions,
        extent: [nx, ny, nz].map(|n| n as u32),
        words: samples.div_ceil(32) as u32,
        interleaved: job.interleaved().into(),
        sign: u32::from(job.negated()) << 31,
        mirrored: frame.mirrored.into(),
        aligned: aligned.into(),
        level: job.level(),
        min_weight: job.min_weight(),
    }
}
