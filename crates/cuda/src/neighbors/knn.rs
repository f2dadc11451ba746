//! The nearest neighbours. See `knn_packets.cu` and `knn_alone.cu`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::device::Shape;
use pointmill_gpu::neighbors::Walk;
use pointmill_kernels::launch::Real;
use pointmill_kernels_cuda::knn_alone::KnnAlone;
use pointmill_kernels_cuda::knn_packets::KnnPackets;
use pointmill_kernels_cuda::tuning::ALONE_THREADS;

use super::plan::{SLOTS, WARP, alone_blocks, goes_in_packets, packet_blocks};
use crate::call::CudaCall;

/// # Safety
/// Both arrays have a row of `k` for each query.
pub unsafe fn knn(
    call: &CudaCall,
    walk: &Walk,
    indices: &Array<u32>,
    distances: &Array<Real>,
) -> Result<()> {
    let (search, queries, deferred_count) = (walk.search, &walk.queries.arranged, &call.scalar()?);
    let (f64, arranged, nodes) = (walk.tree.f64, &walk.tree.arranged, &walk.tree.nodes);
    let (batch, query_batch) = (walk.tree.batch.as_deref(), walk.queries.batch.as_deref());
    let deferred = call.optional(goes_in_packets(&search, call.own), &[walk.queries.count])?;
    call.takes(if deferred.is_some() { "knn.packets" } else { "knn.alone" });
    if let Some(deferred) = &deferred {
        let size = SLOTS.partition_point(|&slots| slots < search.k);
        let kernel = KnnPackets {
            f64,
            deep: size & 1 != 0,
            deeper: size & 2 != 0,
            deepest: size & 4 != 0,
            search,
            arranged,
            nodes,
            batch,
            queries,
            query_batch,
            most_steps: call.own.most_packet_steps,
            indices,
            distances,
            deferred,
            deferred_count,
        };
        // SAFETY: the caller promises the rows, the walk describes its own trees, and every query
        // can be deferred.
        unsafe { call.launch(packet_blocks(walk), &kernel) }?;
    }
    let kernel = KnnAlone {
        f64,
        search,
        arranged,
        nodes,
        batch,
        queries,
        query_batch,
        deferred: deferred.as_deref(),
        deferred_count,
        indices,
        distances,
    };
    let neighbors = ALONE_THREADS as usize / WARP * (search.k as usize + WARP);
    let shape = Shape::sharing(alone_blocks(call, walk), neighbors * if f64 { 16 } else { 8 });
    // SAFETY: as above, and each warp has room for its list.
    unsafe { call.launch(shape, &kernel) }
}
