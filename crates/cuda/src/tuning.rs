//! When CUDA's own kernels replace the shared stages, and the tunings that force them in tests.

use pointmill_core::Operation;
use pointmill_gpu::device::Limits;
use pointmill_gpu::tuning::{self, Forced, Tuning};
use pointmill_kernels_cuda::tuning::{
    GROUP_BITS, INVERT_TILE, MOST_BUCKETS, SLOT_BITS, SPLIT_DEPTH, SPLIT_THREADS,
};

use crate::card::Card;

/// The records that a block splits.
pub const SPLIT_TILE: usize = (SPLIT_THREADS * SPLIT_DEPTH) as usize;
/// The dynamic shared memory of a block that splits entries.
pub const INVERT_SPLIT_BYTES: usize = 12 * INVERT_TILE as usize;
/// That of a block that settles a sparse sample's bucket.
pub const HASH_TABLE_BYTES: usize = 12 << SLOT_BITS;
/// That of a block that sorts a group of a sparse grid's fine buckets.
pub const GROUP_BYTES: usize = 14 << GROUP_BITS;
/// What a kernel that takes dynamic shared memory may also declare, beside a split's counts.
pub const FIXED_SHARED_BYTES: usize = 1 << 10;

/// No result depends on these.
#[derive(Clone, Copy, Debug)]
pub struct OwnTuning {
    /// A dense sample is split if it has at most this many cells a point.
    pub split_cells_a_point: usize,
    /// A crowded bucket gets one more block for this many records, at the least.
    pub least_share: usize,
    /// Voxels are made in one launch if room for the most that there can be takes less than this.
    pub most_room_bytes: usize,
    /// In key order, their grid may then have this many cells a point.
    pub keyed_cells_a_point: usize,
    /// Up to this many points for each multiprocessor are sorted by cell in one launch.
    pub together_points_a_multiprocessor: usize,
    /// With fewer packets of queries, the slowest would keep a search for the nearest waiting.
    pub fewest_knn_packets: usize,
    /// The same for a search within a radius.
    pub fewest_radius_packets: usize,
    /// Queries that are sparser than this among the points gain nothing from packets.
    pub most_points_a_packed_query: usize,
    /// A packet that has looked at this many nodes leaves its queries to be taken alone.
    pub most_packet_steps: u32,
    /// Room for the notes of radius lists. Rows of 32 in a filled volume take 11 a packet.
    pub notes_a_packet: usize,
    /// The room that a search of few packets may have for them all the same.
    pub fewest_notes: usize,
    /// Whether a surface is counted in the launch that reads its volume.
    pub overlaps_meshing: bool,
    /// Whether an inversion with even buckets is split.
    pub splits_entries: bool,
    /// Whether it is split twice, where once is not enough.
    pub splits_entries_twice: bool,
    /// With fewer records, searching sorted keys for their lists is quicker than counting them in the sort.
    pub fewest_tallied_records: usize,
    /// With fewer points, a sparse grid's voxels come from a radix sort and not from two splits.
    pub fewest_grouped_points: usize,
    /// A sparse sample of fewer points is sorted.
    pub fewest_sparse_points: usize,
    /// With fewer points, neither a sort nor a table in the cache gives way to a dense split.
    pub fewest_dense_points: usize,
}

impl OwnTuning {
    /// As measured on an H100.
    pub const MEASURED: Self = Self {
        split_cells_a_point: 4,
        least_share: 1 << 16,
        most_room_bytes: 128 << 20,
        keyed_cells_a_point: 4096,
        together_points_a_multiprocessor: 4096,
        fewest_knn_packets: 8192,
        fewest_radius_packets: 2048,
        most_points_a_packed_query: 4,
        most_packet_steps: 320,
        notes_a_packet: 12,
        fewest_notes: 1 << 19,
        overlaps_meshing: true,
        splits_entries: true,
        splits_entries_twice: true,
        fewest_tallied_records: 4_000_000,
        fewest_grouped_points: 20_000_000,
        fewest_sparse_points: 2_000_000,
        fewest_dense_points: 3_000_000,
    };
    /// Leaves everything to the shared stages.
    const NONE: Self = Self {
        split_cells_a_point: 0,
        most_room_bytes: 0,
        together_points_a_multiprocessor: 0,
        fewest_knn_packets: usize::MAX,
        fewest_radius_packets: usize::MAX,
        overlaps_meshing: false,
        splits_entries: false,
        splits_entries_twice: false,
        fewest_grouped_points: usize::MAX,
        fewest_sparse_points: usize::MAX,
        fewest_dense_points: usize::MAX,
        ..Self::MEASURED
    };
}

/// Whether a tile of 8-byte records and its counts fit in a block's shared memory.
pub fn can_split(card: Card) -> bool {
    card.shared_bytes >= 8 * SPLIT_TILE + 4 * MOST_BUCKETS as usize + FIXED_SHARED_BYTES
}

/// Whether a tile of entries and its counts do.
pub fn can_split_entries(card: Card) -> bool {
    card.shared_bytes >= INVERT_SPLIT_BYTES + 4 * FIXED_SHARED_BYTES
}

/// Whether a group of fine buckets does.
pub fn can_group(card: Card) -> bool {
    card.shared_bytes >= GROUP_BYTES + FIXED_SHARED_BYTES
}

/// Whether a sparse sample's hash table and its counts do.
pub fn can_hash(card: Card) -> bool {
    card.shared_bytes >= HASH_TABLE_BYTES + 33 * FIXED_SHARED_BYTES
}

type Pair = (Forced, OwnTuning);

const SPLIT: Pair = (
    Forced { name: "split", tuning: Tuning::TINY, must_take: &["sample.split"] },
    OwnTuning { split_cells_a_point: 4096, least_share: 64, ..OwnTuning::NONE },
);
const SPARSE: Pair = (
    Forced { name: "sparse", tuning: Tuning::TINY, must_take: &["sample.sparse", "sample.gaps"] },
    OwnTuning { fewest_sparse_points: 1, ..OwnTuning::NONE },
);
const SPLIT_ENTRIES: Pair = (
    Forced { name: "split", tuning: tuning::BUCKETED.tuning, must_take: &["invert.split"] },
    OwnTuning::MEASURED,
);
const SPLIT_TWICE: Pair = (
    Forced { name: "twice", tuning: tuning::BUCKETED.tuning, must_take: &["invert.twice"] },
    OwnTuning { splits_entries: false, ..OwnTuning::MEASURED },
);
const DENSE: Pair = (
    Forced { name: "split", tuning: Tuning::TINY, must_take: &["index.split"] },
    OwnTuning { fewest_dense_points: 1, ..OwnTuning::NONE },
);
const PACKETS: Pair = (
    Forced {
        name: "packets",
        tuning: Tuning::TINY,
        must_take: &["knn.packets", "radius.packets", "radius.long"],
    },
    OwnTuning {
        fewest_knn_packets: 0,
        fewest_radius_packets: 0,
        most_points_a_packed_query: usize::MAX,
        most_packet_steps: 40,
        notes_a_packet: 6,
        fewest_notes: 20,
        ..OwnTuning::NONE
    },
);
const GROUPED: Pair = (
    Forced { name: "sparse", tuning: Tuning::TINY, must_take: &["index.sparse"] },
    OwnTuning { fewest_grouped_points: 1, ..OwnTuning::NONE },
);
const OVERLAPPED: Pair = (
    Forced { name: "overlapped", tuning: Tuning::TINY, must_take: &["mesh.overlapped"] },
    OwnTuning::MEASURED,
);
const TOGETHER: Pair = (
    Forced {
        name: "together",
        tuning: tuning::HASHED.tuning,
        must_take: &["voxelize.together", "voxelize.keyed", "index.together", "index.declined"],
    },
    OwnTuning::MEASURED,
);
const SCORED_TOGETHER: Pair = (
    Forced {
        name: "together",
        tuning: Tuning::TINY,
        must_take: &["index.together", "index.declined"],
    },
    OwnTuning { together_points_a_multiprocessor: 4096, ..OwnTuning::NONE },
);

/// The tunings that take `operation` through each path, the shared ones first.
pub fn forced(
    operation: Operation,
    limits: Limits,
    card: Card,
) -> impl Iterator<Item = (&'static Forced, &'static OwnTuning)> {
    let own: &[Pair] = match operation {
        Operation::Sample if card.runs_together && can_hash(card) => {
            &[SPLIT, SPARSE, SCORED_TOGETHER]
        }
        Operation::Sample if can_hash(card) => &[SPLIT, SPARSE],
        Operation::Sample if can_split(card) => &[SPLIT],
        Operation::Voxelize if card.runs_together && can_group(card) => &[TOGETHER, DENSE, GROUPED],
        Operation::Voxelize if card.runs_together && can_split(card) => &[TOGETHER, DENSE],
        Operation::Voxelize if card.runs_together => &[TOGETHER],
        Operation::Invert if can_split_entries(card) => &[SPLIT_ENTRIES, SPLIT_TWICE],
        Operation::Gradients if can_split_entries(card) => &[SPLIT_ENTRIES],
        Operation::MarchingCubes => &[OVERLAPPED],
        Operation::Neighbors => &[PACKETS],
        _ => &[],
    };
    let shared = tuning::forced(operation, limits).iter().map(|forced| (forced, &OwnTuning::NONE));
    shared.chain(own.iter().map(|(forced, own)| (forced, own)))
}
