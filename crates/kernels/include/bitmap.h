// A bitmap with a rank index: it counts the set bits before any position in constant time.
//
// A word holds 32 bits (x) and the set bits before them in their tile (y). `tile_starts` is the scan
// of the tiles' counts. The tiles cover one position more than there is, so the end has a rank too.

#pragma once
#include "common.h"

#define BITMAP_TILE (THREADS * BITMAP_ITEMS)
#define BITMAP_WORDS (BITMAP_TILE / 32)
#define BITMAP_SCRATCH (BITMAP_WORDS + SCAN_SCRATCH)
#define BITMAP_ITEM(k) (BLOCK * BITMAP_TILE + (k) * THREADS + THREAD)

// Bit `k` of `flags` is the bit of BITMAP_ITEM(k).
DEVICE void store_bitmap(uint flags, GLOBAL uint2 *bitmap, GLOBAL uint *tile_counts,
                         IN_SHARED uint *scratch) {
    if (THREAD < BITMAP_WORDS) scratch[THREAD] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < BITMAP_ITEMS; k++) {
        store_ballot(scratch + (k * THREADS + THREAD) / 32, flags >> k & 1);
    }
    BARRIER();
    uint bits = THREAD < BITMAP_WORDS ? scratch[THREAD] : 0, total;
    uint before = block_scan(popcount(bits), scratch + BITMAP_WORDS, &total);
    if (THREAD < BITMAP_WORDS) bitmap[BLOCK * BITMAP_WORDS + THREAD] = make_uint2(bits, before);
    if (THREAD == 0) tile_counts[BLOCK] = total;
}

DEVICE bool is_set(GLOBAL const uint2 *bitmap, uint position) {
    return bitmap[position / 32].x >> position % 32 & 1;
}

DEVICE uint rank(GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts, uint position) {
    uint2 word = bitmap[position / 32];
    return (uint)tile_starts[position / BITMAP_TILE] + word.y +
           popcount(word.x & ((1u << position % 32) - 1));
}

// Lists the set bits of a tile, as positions within it. A barrier must follow.
DEVICE void list_tile(GLOBAL const uint2 *bitmap, uint tile, IN_SHARED ushort *list) {
    uint own = THREAD * BITMAP_ITEMS;
    uint2 word = bitmap[tile * BITMAP_WORDS + own / 32];
    list += word.y + popcount(word.x & ((1u << own % 32) - 1));
    for (uint bits = word.x >> own % 32 & NONE >> (32 - BITMAP_ITEMS); bits; bits &= bits - 1) {
        *list++ = own + lowest_bit(bits);
    }
}
