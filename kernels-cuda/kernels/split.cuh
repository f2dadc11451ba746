// Split and settle: grouping records by bucket with no histogram pass and only whole sectors written.
//
// Split: a block orders its own tile by bucket in shared memory, and writes it back with the buckets'
// starts. Settle: a block gathers one bucket's piece of every tile, and finishes it in shared memory.

#pragma once
#include "common.h"

#define SPLIT_TILE (SPLIT_THREADS * SPLIT_DEPTH)

// Turns the tile's `counts` into starts, in place and in its row of `starts`, and adds its long
// pieces to any `crowding`. Returns its number of records.
DEVICE uint start_buckets(uint *counts, uint buckets, ushort *starts, uint *crowding) {
    using Scan = cub::BlockScan<uint, SPLIT_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    constexpr uint EACH = MOST_BUCKETS / SPLIT_THREADS;
    SHARED Scan::TempStorage scan;
    uint own[EACH], total;
    BARRIER();
    UNROLL for (uint k = 0; k < EACH; k++) own[k] = counts[THREAD * EACH + k];
    UNROLL for (uint k = 0; k < EACH; k++) {
        if (crowding && own[k] >= LONG_PIECE) atomic_add(crowding + THREAD * EACH + k, own[k]);
    }
    Scan(scan).ExclusiveSum(own, own, total);
    UNROLL for (uint k = 0; k < EACH; k++) counts[THREAD * EACH + k] = own[k];
    BARRIER();
    starts += (ulong)BLOCK * (buckets + 1);
    for (uint bucket = THREAD; bucket <= buckets; bucket += SPLIT_THREADS) {
        starts[bucket] = bucket < buckets ? counts[bucket] : total;
    }
    BARRIER();
    return total;
}

// A block's share of a bucket: one tile in every `parts`. A crowded bucket has one more part for
// each `share` records, and a number below the count of such parts.
struct Part {
    uint bucket, number, parts, crowded_number;
};

// The first `spare` blocks take the further parts, and any left over get none.
DEVICE Part find_part(const uint *crowding, uint buckets, uint share, uint spare) {
    using Scan = cub::BlockScan<uint, SETTLE_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    constexpr uint EACH = MOST_BUCKETS / SETTLE_THREADS;
    if (BLOCK >= spare && crowding[BLOCK - spare] < share) return {BLOCK - spare, 0, 1, 0};
    SHARED Scan::TempStorage scan;
    SHARED Part found;
    uint further[EACH], before[EACH];
    if (THREAD == 0) found.parts = 0;
    UNROLL for (uint k = 0; k < EACH; k++) {
        further[k] = THREAD * EACH + k < buckets ? crowding[THREAD * EACH + k] / share : 0;
    }
    Scan(scan).ExclusiveSum(further, before);
    UNROLL for (uint k = 0; k < EACH; k++) {
        uint bucket = THREAD * EACH + k, number = BLOCK < spare ? BLOCK - before[k] + 1 : 0;
        bool ours = BLOCK < spare ? number - 1 < further[k] : bucket == BLOCK - spare;
        if (ours) found = {bucket, number, further[k] + 1, before[k]};
    }
    BARRIER();
    return found;
}

// Calls `take(load(place), place)` for each record of `part`, in no order and after a barrier. Each lane
// finds one tile's piece, and the warp then shares out the records of all 32, so pieces may have any length.
// A scan's points come in order and make a few very long ones, which are left for the whole block.
template <typename Load, typename Take>
DEVICE void for_each_record(Part part, const ushort *starts, uint tiles, uint buckets, Load load, Take take) {
    constexpr uint AHEAD = 4, MOST_LEFT = 32;
    SHARED uint2 left[MOST_LEFT];
    SHARED uint left_count;
    if (THREAD == 0) left_count = 0;
    BARRIER();
    // Neighbouring tiles go to different warps, because a scan's points come in order.
    uint tile = (LANE * (SETTLE_THREADS / 32) + WARP) * part.parts + part.number;
    uint step = SETTLE_THREADS * part.parts;
    auto piece_of = [&](uint tile) {
        const ushort *ends = starts + (ulong)tile * (buckets + 1) + part.bucket;
        return tile < tiles ? make_uint2(ends[0], ends[1]) : make_uint2(0, 0);
    };
    for (uint2 next = piece_of(tile); __any_sync(WHOLE_WARP, tile < tiles); tile += step) {
        uint2 piece = next;
        next = piece_of(tile + step);
        uint turn = piece.y - piece.x >= SETTLE_THREADS ? atomic_inc(&left_count) : NONE;
        if (turn < MOST_LEFT) left[turn] = make_uint2(tile * SPLIT_TILE + piece.x, tile * SPLIT_TILE + piece.y);
        uint end = turn < MOST_LEFT ? 0 : piece.y - piece.x;
        UNROLL for (uint distance = 1; distance < 32; distance *= 2) {
            uint lower = __shfl_up_sync(WHOLE_WARP, end, distance);
            if (LANE >= distance) end += lower;
        }
        uint total = __shfl_sync(WHOLE_WARP, end, 31), origin = tile * SPLIT_TILE + piece.y - end;
        for (uint done = 0; done < total; done += 32 * AHEAD) {
            decltype(load(0)) record[AHEAD] = {};
            uint place[AHEAD] = {};
            UNROLL for (uint k = 0; k < AHEAD; k++) {
                uint n = done + k * 32 + LANE, owner = 0;
                if (done + k * 32 >= total) break;
                UNROLL for (uint half = 16; half; half /= 2) {
                    if (__shfl_sync(WHOLE_WARP, end, owner + half - 1) <= n) owner += half;
                }
                place[k] = __shfl_sync(WHOLE_WARP, origin, owner) + n;
                if (n < total) record[k] = load(place[k]);
            }
            UNROLL for (uint k = 0; k < AHEAD; k++) {
                if (done + k * 32 + LANE < total) take(record[k], place[k]);
            }
        }
    }
    BARRIER();
    // Neighbouring records often share a cell, and one thread's do not compete for it.
    for (uint turn = 0; turn < min(left_count, MOST_LEFT); turn++) {
        for (uint first = left[turn].x + AHEAD * THREAD, end = left[turn].y; first < end; first += AHEAD * SETTLE_THREADS) {
            decltype(load(0)) record[AHEAD];
            UNROLL for (uint k = 0; k < AHEAD; k++) record[k] = load(min(first + k, end - 1));
            UNROLL for (uint k = 0; k < AHEAD; k++) if (first + k < end) take(record[k], first + k);
        }
    }
}
