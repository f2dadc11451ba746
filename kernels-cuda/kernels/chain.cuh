// A sum over all the blocks before this one, in the same launch: each block publishes its own sum,
// and looks back until it meets a block that knows its whole prefix.

#pragma once
#include "common.h"

// A zeroed word for each block. CUB's own state would need a launch to set it up.
struct Chain {
    using StatusWord = uint;
    enum : ulong { PARTIAL = 1, INCLUSIVE = 2 };
    volatile ulong *words;

    METHOD void SetPartial(int block, ulong sum) { words[block] = sum << 2 | PARTIAL; }
    METHOD void SetInclusive(int block, ulong sum) { words[block] = sum << 2 | INCLUSIVE; }

    template <typename Delay> METHOD void WaitForValid(int block, uint &status, ulong &sum, Delay) {
        ulong word = block < 0 ? INCLUSIVE : 0;
        do {
            if (!word) word = words[block];
        } while (__any_sync(WHOLE_WARP, !word));
        status = word & INCLUSIVE ? cub::SCAN_TILE_INCLUSIVE : cub::SCAN_TILE_PARTIAL;
        sum = word >> 2;
    }
};

// The sum of `value` over the lower threads of this block and all threads of the blocks before it.
template <int WIDTH> DEVICE ulong chained_scan(ulong *words, uint block, ulong value) {
    using Scan = cub::BlockScan<ulong, WIDTH, cub::BLOCK_SCAN_WARP_SCANS>;
    using LookBack = cub::TilePrefixCallbackOp<ulong, cub::Sum, Chain>;
    SHARED typename Scan::TempStorage scan;
    SHARED typename LookBack::TempStorage looking;
    Chain chain{words};
    LookBack look_back(chain, looking, cub::Sum(), block);
    Scan(scan).ExclusiveSum(value, value, look_back);
    return value;
}
