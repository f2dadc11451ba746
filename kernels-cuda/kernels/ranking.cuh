// Stable ranks by one digit, for a block whose warps each hold a run of consecutive records: a
// thread's record `k` is number `32 * k + LANE` of its warp's run.

#pragma once
#include "common.h"

template <int WIDTH, int BITS, int DEPTH> struct Ranking {
    static constexpr uint WARPS = WIDTH / 32, DIGITS = 1 << BITS;
    static_assert(DIGITS <= WIDTH, "a thread for each digit");
    using Scan = cub::BlockScan<uint, WIDTH, cub::BLOCK_SCAN_WARP_SCANS>;

    struct Storage {
        ushort counts[WARPS][DIGITS];
        typename Scan::TempStorage scan;
    };

    uint pairs[(DEPTH + 1) / 2] = {};
    // Where the digit THREAD begins, and how many records have it.
    uint start, count;

    METHOD uint rank(uint k) const { return k % 2 ? pairs[k / 2] >> 16 : pairs[k / 2] & 0xffff; }

    // Ranks each thread's first `depth` records by `digit_of(k)`. All count, so a caller gives the
    // records that it lacks the highest digit and puts them last.
    template <typename Digit> METHOD void find(Storage &shared, uint depth, Digit digit_of) {
        ushort *counts = shared.counts[WARP];
        for (uint d = LANE; d < DIGITS / 2; d += 32) ((uint *)counts)[d] = 0;
        __syncwarp();
        UNROLL for (uint k = 0; k < DEPTH; k++) {
            if (k >= depth) break;
            uint digit = digit_of(k), peers = lanes_like<BITS>(digit);
            uint rank = counts[digit] + lanes_before(peers);
            __syncwarp();
            if (peers >> LANE == 1) counts[digit] = rank + 1;
            __syncwarp();
            pairs[k / 2] = k % 2 ? pairs[k / 2] | rank << 16 : rank;
        }
        BARRIER();
        count = 0;
        if (THREAD < DIGITS) UNROLL for (uint w = 0; w < WARPS; w++) count += shared.counts[w][THREAD];
        Scan(shared.scan).ExclusiveSum(count, start);
        if (THREAD < DIGITS) UNROLL for (uint w = 0, next = start; w < WARPS; w++) {
            uint own = shared.counts[w][THREAD];
            shared.counts[w][THREAD] = next;
            next += own;
        }
        BARRIER();
        UNROLL for (uint k = 0; k < DEPTH; k++) if (k < depth) pairs[k / 2] += counts[digit_of(k)] << k % 2 * 16;
        __syncwarp();
    }
};
