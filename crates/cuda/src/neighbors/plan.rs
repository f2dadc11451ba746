//! Whether queries go in packets, and the blocks for either way.

use pointmill_gpu::neighbors::Walk;
use pointmill_kernels::abi::Search;
use pointmill_kernels_cuda::tuning::{ALONE_RESIDENT, ALONE_THREADS, LONG_RESIDENT};

use crate::call::CudaCall;
use crate::tuning::OwnTuning;

pub const WARP: usize = 32;
/// The neighbours that a lane keeps in each variant of `knn_packets.cu`.
pub const SLOTS: [u32; 8] = [8, 16, 24, 32, 48, 64, 96, 128];
/// Some queries take longer than others, so there are more blocks than can run at once.
const WAVES: usize = 4;

/// Whether the queries fill a card with packets, and are dense enough to share the points that they need.
pub fn goes_in_packets(search: &Search, own: &OwnTuning) -> bool {
    let (queries, points) = (search.queries as usize, search.points as usize);
    let fewest = if search.k == 0 { own.fewest_radius_packets } else { own.fewest_knn_packets };
    search.k <= SLOTS[SLOTS.len() - 1]
        && queries.div_ceil(WARP) >= fewest
        && points <= queries.saturating_mul(own.most_points_a_packed_query)
}

pub fn packet_blocks(walk: &Walk) -> usize {
    walk.queries.count.div_ceil(WARP)
}

pub fn long_blocks(call: &CudaCall, walk: &Walk) -> usize {
    let most = call.card.multiprocessors * LONG_RESIDENT as usize * WAVES;
    packet_blocks(walk).min(most).min(call.tuning.most_looping_blocks)
}

pub fn alone_blocks(call: &CudaCall, walk: &Walk) -> usize {
    let most = call.card.multiprocessors * ALONE_RESIDENT as usize * WAVES;
    (walk.queries.count * WARP)
        .div_ceil(ALONE_THREADS as usize)
        .min(most)
        .min(call.tuning.most_looping_blocks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_queries_sparse_ones_and_a_large_k_go_alone() {
        let packed = |points, queries, k| {
            goes_in_packets(
                &Search { points, queries, k, ..Search::default() },
                &OwnTuning::MEASURED,
            )
        };
        assert!(packed(10_000_000, 10_000_000, 128) && packed(10_000_000, 3_000_000, 0));
        assert!(!packed(1000, 1000, 16) && !packed(100_000_000, 1_000_000, 16));
        assert!(!packed(10_000_000, 10_000_000, 129));
    }
}
