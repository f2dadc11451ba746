// One pass of a stable radix sort, as count, scan and scatter, so that no block waits for another.
// The first pass drops the records whose key is `limit` or more, and says how many are left.
// A segment is the run of tiles that one block counts.

#include "tuning.h"

#define TILE_ITEMS SORT_ITEMS
#include "sort_tile.h"

DEVICE uint record_count(const Pass *pass, GLOBAL const uint *records) {
    return pass->first ? pass->capacity : *records;
}

// Gives each tile the counts of the tiles before it in its segment, and each segment its own counts.
KERNEL sort_count(Pass pass, uint segment_tiles, SCALAR(const uint, records),
                  GLOBAL const uint *keys, GLOBAL uint *tile_starts, GLOBAL uint *segment_starts) {
    SHARED uint counts[THREADS];
    keys += (ulong)pass.word * pass.capacity;
    uint count = record_count(&pass, AT(records)), first_tile = BLOCK * segment_tiles;
    uint end_tile = min(first_tile + segment_tiles, (count + TILE - 1) / TILE);
    counts[THREAD] = 0;
    for (uint tile = first_tile; tile < end_tile; tile++) {
        uint key[TILE_ITEMS], first = tile * TILE + THREAD;
        UNROLL for (uint k = 0; k < TILE_ITEMS; k++) key[k] = keys[min(first + k * THREADS, count - 1)];
        if (THREAD < pass.digits) tile_starts[tile * pass.digits + THREAD] = counts[THREAD];
        BARRIER();
        UNROLL for (uint k = 0; k < TILE_ITEMS; k++) {
            bool live = first + k * THREADS < count && (!pass.first || key[k] < pass.limit);
            if (live) atomic_inc(counts + digit_of(&pass, key[k]));
        }
        BARRIER();
    }
    if (THREAD < pass.digits) segment_starts[BLOCK * pass.digits + THREAD] = counts[THREAD];
}

// One block for each digit turns the counts of at most THREADS * SEGMENTS_EACH segments into starts.
KERNEL sort_scan(GLOBAL uint *segment_starts, uint segments, GLOBAL uint *digit_counts) {
    SHARED uint scratch[SCAN_SCRATCH];
    uint own[SEGMENTS_EACH], first = THREAD * SEGMENTS_EACH, sum = 0, total;
    UNROLL for (uint k = 0; k < SEGMENTS_EACH; k++) {
        own[k] = first + k < segments ? segment_starts[(first + k) * BLOCKS + BLOCK] : 0;
        sum += own[k];
    }
    uint start = block_scan(sum, scratch, &total);
    UNROLL for (uint k = 0; k < SEGMENTS_EACH; k++) {
        if (first + k < segments) segment_starts[(first + k) * BLOCKS + BLOCK] = start;
        start += own[k];
    }
    if (THREAD == 0) digit_counts[BLOCK] = total;
}

KERNEL sort_scatter(Pass pass, uint segment_tiles, SCALAR(uint, records),
                    GLOBAL const uint *tile_starts, GLOBAL const uint *segment_starts,
                    GLOBAL const uint *digit_counts, GLOBAL const uint *keys,
                    OPTIONAL GLOBAL const uint *first, OPTIONAL GLOBAL const uint *second,
                    GLOBAL uint *sorted_keys, GLOBAL uint *sorted_first,
                    OPTIONAL GLOBAL uint *sorted_second) {
    SHARED uint scratch[TILE_SCRATCH];
    uint count = record_count(&pass, AT(records)), value[TILE_ITEMS], total;
    if (BLOCK * TILE >= count) return;
    Columns all = {keys, first, second, sorted_keys, sorted_first, sorted_second};
    Tile tile = {BLOCK * TILE, min(count - BLOCK * TILE, (uint)TILE), TILE_ITEMS};
    bool has_digit = THREAD < pass.digits;
    uint digit_count = has_digit ? digit_counts[THREAD] : 0;
    uint earlier_tiles = has_digit ? segment_starts[BLOCK / segment_tiles * pass.digits + THREAD] +
                                         tile_starts[BLOCK * pass.digits + THREAD]
                                   : 0;
    load_column(tile, source_of(&pass, &all, 0), 1, value);
    uint digit_start = block_scan(digit_count, scratch + STAGED_WORDS + THREADS, &total) + earlier_tiles;
    if (pass.first && BLOCK == 0 && THREAD == 0) *AT(records) = total;
    scatter_tile(&pass, &all, tile, value, digit_start, scratch);
}
