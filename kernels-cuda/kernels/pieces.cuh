// Gathering a bucket with all of a block's threads, however its records are spread over the tiles.

#pragma once
#include "marks.cuh"
#include "split.cuh"

// This block's pieces of 8 * EIGHTS tiles for each thread, from tile `from`. `turned` has the starts
// of each bucket in a row of `pitch`.
template <int WIDTH, int EIGHTS> struct Pieces {
    using Scan = cub::BlockScan<uint, WIDTH, cub::BLOCK_SCAN_WARP_SCANS>;
    const ushort *starts;
    uint pitch, first, own = 0, before, total;
    // The records of lower buckets in this thread's tiles.
    uint earlier = 0;

    // Reading them again costs less than the registers that would keep them.
    template <typename Visit> METHOD void for_each(Visit visit) const {
        UNROLL for (uint tile = first, n = 0; n < EIGHTS; n++, tile += 8 * WIDTH) {
            if (tile >= pitch) break;
            alignas(16) ushort begins[8], ends[8];
            *(uint4 *)begins = *(const uint4 *)(starts + tile);
            *(uint4 *)ends = *(const uint4 *)(starts + pitch + tile);
            UNROLL for (uint k = 0; k < 8; k++) visit(tile + k, begins[k], ends[k] - begins[k]);
        }
    }

    METHOD Pieces(typename Scan::TempStorage &scan, const ushort *turned, uint pitch, uint from)
        : starts(turned + BLOCK * pitch), pitch(pitch), first(from + 8 * THREAD) {
        for_each([&](uint, uint begin, uint length) { earlier += begin, own += length; });
        BARRIER();
        Scan(scan).ExclusiveSum(own, before, total);
    }

    // Marks `count` records from number `skip`, and returns how many that is for each thread.
    METHOD uint mark(uint skip, uint count, uint *marks) const {
        uint depth = (count + WIDTH - 1) / WIDTH;
        BARRIER();
        clear_marks<WIDTH>(marks, depth * WIDTH);
        BARRIER();
        if (before < skip + count && before + own > skip) {
            Marker marker(marks, count, 32 * depth, before - skip);
            for_each([&](uint tile, uint begin, uint length) { marker.piece(tile * SPLIT_TILE + begin, length); });
        }
        BARRIER();
        return depth;
    }
};
