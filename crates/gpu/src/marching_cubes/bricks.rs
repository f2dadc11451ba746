//! Counting the surface of a sparse volume, and writing it. See `bricks.h`.

use pointmill_core::DType::F64;
use pointmill_core::{MeshJob, Result, View};
use pointmill_kernels::brick_count::BrickCount;
use pointmill_kernels::brick_faces::BrickFaces;
use pointmill_kernels::brick_vertices::BrickVertices;

use super::brick_order::{BRICK_WORDS, Bricks};
use super::geometry::Geometry;
use super::samples::Samples;
use crate::primitives::{Primitives, Scanned};

pub fn mesh(call: &dyn Primitives, job: &MeshJob<'_>, coords: &View<'_>) -> Result<Geometry> {
    let samples = Samples::of_blocks(call, job)?;
    let Bricks { bounds, links, sides, origins, coords } =
        &Bricks::of(call, job, coords, &samples)?;
    let tiles = call.covering(BRICK_WORDS * bounds.bricks as usize);
    let words = [tiles, call.limits.threads];
    let (edges, active) = (&call.array(&words)?, &call.array(&words)?);
    let (tile_counts, lost) = (&call.array(&[3, tiles])?, &call.scalar()?);
    // Chunks begin a little less than a block's worth of cells apart.
    let most_chunks = (32 * call.limits.threads).div_ceil(call.limits.threads - 32);
    let (chunks, chunk_count) = (&call.array(&[tiles, most_chunks])?, &call.scalar()?);
    let kernel = BrickCount {
        bounds: *bounds,
        links,
        sides,
        origins,
        edges,
        active,
        chunks,
        chunk_count,
        tile_counts,
        lost,
    };
    // SAFETY: links name only bricks. Each thread has a word, and each tile its chunks and three counts.
    let Scanned { starts, totals } = &unsafe {
        call.launch(tiles, &kernel)?;
        call.scan(tile_counts, 3, tiles)?
    };
    let status = lost.status()?;
    coords.check(call, job, &status)?;

    let mut mesh = Geometry::new(call, job, totals.each_ref().map(|total| status.get(total)))?;
    mesh.lost = Some(lost.clone());
    let mut volume = samples.volume;
    volume.index_offset = [0, 1, 2].map(|axis| volume.index_offset[axis] + 8 * bounds.low[axis]);
    let vertices = BrickVertices {
        f64: job.vertex_type() == F64,
        extras: mesh.has_extras(),
        volume,
        samples: &samples.values,
        links,
        sides,
        origins,
        edges,
        starts,
        positions: &mesh.positions,
        normals: mesh.normals.as_deref(),
        welds: mesh.welds.as_deref(),
        attributes: samples.attributes.as_deref(),
        carried: mesh.carried.as_deref(),
    };
    let faces = BrickFaces {
        volume,
        links,
        sides,
        origins,
        edges,
        active,
        chunks,
        starts,
        tiles: tiles as u32,
        faces: &mesh.faces,
        cells: mesh.cells.as_deref(),
        face_counts: mesh.face_counts.as_deref(),
    };
    // SAFETY: each result has the size that was counted in these tiles. No brick is repeated, so
    // the links agree with one another, and lead to every sample of a counted cell.
    unsafe {
        call.launch(tiles, &vertices)?;
        call.launch(status.get(chunk_count) as usize, &faces)?;
    }
    Ok(mesh)
}
