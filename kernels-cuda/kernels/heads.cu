// From the bits that a sort has set to a bitmap with a rank index. See `heads.cuh`.

#include "bitmap.h"

// A warp makes one of the `tiles` of a bitmap from the `words` of `heads`.
KERNEL index_heads(const uint *heads, uint words, uint tiles, uint2 *bitmap, uint *tile_counts) {
    using Scan = cub::WarpScan<uint>;
    constexpr uint EACH = BITMAP_WORDS / 32;
    SHARED Scan::TempStorage scans[THREADS / 32];
    uint tile = BLOCK * (THREADS / 32) + WARP, first = tile * BITMAP_WORDS + LANE, bits[EACH], done = 0;
    if (tile >= tiles) return;
    UNROLL for (uint k = 0; k < EACH; k++) bits[k] = first + 32 * k < words ? heads[first + 32 * k] : 0;
    UNROLL for (uint k = 0; k < EACH; k++) {
        uint before, total;
        Scan(scans[WARP]).ExclusiveSum(popcount(bits[k]), before, total);
        bitmap[first + 32 * k] = make_uint2(bits[k], done + before);
        done += total;
    }
    if (LANE == 0) tile_counts[tile] = done;
}
