//! The thresholds that plans choose paths by, and the tunings that force each path in tests.

use pointmill_core::Operation;

use crate::device::Limits;

/// No result depends on these.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// Kernels that loop with `FOR_EACH` take any count with this many blocks.
    pub most_looping_blocks: usize,
    /// Enough blocks to fill a device, for kernels whose blocks all end on the same atomics.
    pub most_reducing_blocks: usize,
    /// Beyond this many points a cloud's hash table leaves the cache, and sorting wins.
    pub most_hashed_points: usize,
    /// A point may be passed along a whole row of a voxel, so rows must be short.
    pub most_hashed_slots: usize,
    /// Comparing a point with this many others costs about what one pass of the sort does.
    pub comparisons_worth_a_pass: usize,
    /// A table of this many 8-byte cells stays in a large GPU's cache.
    pub cached_cells: usize,
    /// Clearing and reading this many cells costs about what sorting one point does.
    pub cells_worth_a_point: usize,
    /// A larger table is partitioned if it has at most this many cells for two points. With the
    /// sorted records it then stays within 32 bytes a point.
    pub cells_for_two_points: usize,
    /// The cells of one partition, as bits.
    pub partition_bits: u32,
    /// Fewer records do not repay the wait for a probe of their buckets.
    pub fewest_bucketed_records: usize,
    /// With fewer, a bucket leaves most of its block idle.
    pub fewest_records_a_key: usize,
    /// Of the 16 keys that each thread of the probe looks at.
    pub most_probes_in_a_bucket: u32,
    /// A few threads walk a whole disc when splatting, so its radius times the slots must be small.
    pub widest_splat_pixels: f32,
    /// A volume's bits are transposed in squares of 32, which shorter sides would leave nearly empty.
    pub least_transposed_side: u32,
    /// The values that one sort takes to find the commonest, unless a single column has more.
    pub most_mode_records: usize,
    /// The blocks that share one cloud's points in a round of farthest points.
    pub most_farthest_parts: usize,
    /// The shortlists that those blocks make together, all of which one block must then read.
    pub shortlists: usize,
    /// A volume's first frame is expected to meet a block of samples for this many pixels.
    pub pixels_a_brick: usize,
    /// Whether the backend's own kernels take small inputs in the shapes of the largest.
    pub tiny: bool,
}

/// The tables that tests force on any input are at most this large.
const FORCED_CELLS: usize = 4 << 20;

impl Tuning {
    /// As measured on an H100.
    pub const MEASURED: Self = Self {
        most_looping_blocks: 1 << 20,
        most_reducing_blocks: 2048,
        most_hashed_points: 8 << 20,
        most_hashed_slots: 64,
        comparisons_worth_a_pass: 64,
        cached_cells: 4 << 20,
        cells_worth_a_point: 64,
        cells_for_two_points: 5,
        partition_bits: 20,
        fewest_bucketed_records: 4 << 20,
        fewest_records_a_key: 4,
        most_probes_in_a_bucket: 20,
        widest_splat_pixels: 4.0,
        least_transposed_side: 8,
        most_mode_records: 4 << 20,
        most_farthest_parts: 256,
        shortlists: 1024,
        pixels_a_brick: 32,
        tiny: false,
    };

    /// Everything is sorted, and small inputs take the loops and shapes of the largest.
    pub const TINY: Self = Self {
        most_looping_blocks: 61,
        most_reducing_blocks: 3,
        most_hashed_points: 0,
        comparisons_worth_a_pass: 0,
        cached_cells: 0,
        cells_for_two_points: 0,
        partition_bits: 4,
        fewest_bucketed_records: usize::MAX,
        widest_splat_pixels: f32::NEG_INFINITY,
        least_transposed_side: 0,
        most_mode_records: 1000,
        most_farthest_parts: 2,
        shortlists: 16,
        pixels_a_brick: usize::MAX,
        tiny: true,
        ..Self::MEASURED
    };
}

/// A tuning that takes some paths wherever they can give the result.
pub struct Forced {
    /// Its name in a failure.
    pub name: &'static str,
    /// The tuning.
    pub tuning: Tuning,
    /// The paths, which the named cases must take it through.
    pub must_take: &'static [&'static str],
}

const SORTED: Forced =
    Forced { name: "sorted", tuning: Tuning::TINY, must_take: &["index.sorted"] };
const COMPARED: Forced = Forced {
    name: "compared",
    tuning: Tuning { comparisons_worth_a_pass: usize::MAX, ..Tuning::TINY },
    must_take: &["index.compared"],
};
/// Hashes every padded job in first-seen order.
pub const HASHED: Forced = Forced {
    name: "hashed",
    tuning: Tuning {
        most_hashed_points: usize::MAX,
        most_hashed_slots: usize::MAX,
        ..Tuning::TINY
    },
    must_take: &["voxelize.hashed"],
};
const DIRECT: Forced = Forced {
    name: "direct",
    tuning: Tuning { cached_cells: FORCED_CELLS, cells_worth_a_point: usize::MAX, ..Tuning::TINY },
    must_take: &["sample.direct"],
};
const PARTITIONED: Forced = Forced {
    name: "partitioned",
    tuning: Tuning { cells_for_two_points: 256, ..Tuning::TINY },
    must_take: &["sample.partitioned"],
};
const WHOLLY_SORTED: Forced = Forced { must_take: &["lists.sorted"], ..SORTED };
/// Takes the buckets of any lists for even.
pub const BUCKETED: Forced = Forced {
    name: "bucketed",
    tuning: Tuning {
        fewest_bucketed_records: 1,
        fewest_records_a_key: 0,
        most_probes_in_a_bucket: u32::MAX,
        ..Tuning::TINY
    },
    must_take: &["lists.bucketed"],
};
const SPLAT: Forced = Forced {
    name: "splat",
    tuning: Tuning { widest_splat_pixels: f32::INFINITY, ..Tuning::TINY },
    must_take: &["rasterize.splat"],
};
const LISTS: Forced =
    Forced { name: "lists", tuning: Tuning::TINY, must_take: &["rasterize.lists"] };
const TRANSPOSED: Forced =
    Forced { name: "transposed", tuning: Tuning::TINY, must_take: &["mesh.transposed"] };
const WALKED: Forced = Forced {
    name: "tiny",
    tuning: Tuning::TINY,
    must_take: &["tree.refined", "radius.merged", "farthest.rounds", "farthest.whole"],
};
const SUMMED: Forced = Forced {
    name: "tiny",
    tuning: Tuning::TINY,
    must_take: &["gradients.owned", "gradients.inverted"],
};
const GROWN: Forced = Forced {
    name: "tiny",
    tuning: Tuning::TINY,
    must_take: &["fusion.larger-table", "fusion.grown"],
};

/// The tunings that take `operation` through each path of the shared stages.
pub fn forced(operation: Operation, limits: Limits) -> &'static [Forced] {
    match (operation, limits.has_atomic64) {
        (Operation::Voxelize, _) => &[HASHED, SORTED, COMPARED],
        (Operation::Sample, true) => &[DIRECT, PARTITIONED, SORTED, COMPARED],
        (Operation::Sample, false) => &[SORTED, COMPARED],
        (Operation::Invert, _) => &[WHOLLY_SORTED, BUCKETED],
        (Operation::Rasterize, true) => &[SPLAT, LISTS],
        (Operation::Rasterize, false) => &[],
        (Operation::MarchingCubes, _) => &[TRANSPOSED],
        (Operation::Neighbors, _) => &[WALKED],
        (Operation::Fusion, _) => &[GROWN],
        (Operation::Gradients, _) => &[SUMMED],
    }
}
