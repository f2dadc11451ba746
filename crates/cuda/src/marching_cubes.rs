//! Counting a volume's surface while the rest of it is still being read. See `find_surface.cu`.

use pointmill_core::{AnyElement, Mesh, MeshJob, Result};
use pointmill_gpu::marching_cubes::{Counted, Passes, mesh_with};
use pointmill_gpu::primitives::Primitives;
use pointmill_kernels::abi::TILE_WORDS_EACH;
use pointmill_kernels_cuda::find_surface::MeshFind;
use pointmill_kernels_cuda::tuning::THREADS;

use crate::call::CudaCall;

const TILE_SAMPLES: u64 = 32 * (THREADS * TILE_WORDS_EACH) as u64;
/// The tiles by which counting stays behind what it needs, so that it seldom waits.
const SLACK: usize = 32;

pub fn mesh(call: &CudaCall, job: &MeshJob<'_>) -> Result<Mesh<AnyElement>> {
    // SAFETY: the passes are as the stage has made them, and either way has their effect.
    unsafe { mesh_with(call, job, |passes| run(call, passes)) }
}

/// # Safety
/// As for [`Passes::in_turn`].
unsafe fn run(call: &CudaCall, passes: Passes<'_>) -> Result<Counted> {
    let (count, volume, tiles) = (&passes.count, passes.count.volume, passes.tiles);
    // A cell's corners are a plane and a row away, and their words' summaries less than a tile more.
    let reach = ((volume.plane + u64::from(volume.nx)) / TILE_SAMPLES + 2) as usize;
    let overlaps = call.own.overlaps_meshing && tiles > 0 && 2 * reach < THREADS as usize;
    let Some(classify) = passes.classify.as_ref().filter(|_| overlaps) else {
        // SAFETY: the caller promises the same.
        return unsafe { passes.in_turn(call) };
    };
    call.takes("mesh.overlapped");
    let slack = if call.tuning.tiny { 0 } else { SLACK };
    let (lag, classified) = ((reach + slack).min(tiles), &call.zeroed(tiles)?);
    let (sums, mailboxes) = (&call.zeroed(4)?, &call.context.mailboxes);
    let (_current, mailbox) = (call.context.enter()?, mailboxes.take()?);
    let kernel = MeshFind {
        volume: classify.volume,
        samples: classify.samples,
        weights: classify.weights,
        inside: classify.inside,
        unobserved: classify.unobserved,
        summaries: classify.summaries,
        has_unobserved: classify.has_unobserved,
        tiles: tiles as u32,
        reach: reach as u32,
        lag: lag as u32,
        classified,
        ranks: count.ranks,
        edges: count.edges,
        listed: count.listed,
        active: count.active,
        chunks: count.chunks,
        chunk_count: count.chunk_count,
        tile_counts: count.tile_counts,
        sums,
        mailbox: &mailbox.on_device,
    };
    // SAFETY: the caller promises the arrays, and a block waits only for earlier ones.
    let starts = unsafe {
        call.launch((tiles + lag) * (TILE_WORDS_EACH as usize + 1), &kernel)?;
        call.scan(passes.tile_counts, 3, tiles)?.starts
    };
    let [sums @ .., chunks, unobserved] = mailboxes.collect::<8>(mailbox, &*call.pool().device)?;
    let totals = [0, 2, 4].map(|low| u64::from(sums[low + 1]) << 32 | u64::from(sums[low]));
    Ok(Counted { starts, totals, chunks: chunks as usize, has_unobserved: unobserved != 0 })
}
