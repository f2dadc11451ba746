// Finishing a sort within buckets of records that agree above their lowest digit.

#include "common.h"

// Buckets often average a power of two, and a tile of just that size would split half of them.
#define TILE_ITEMS (SORT_ITEMS + 4)
#include "sort_tile.h"

// The last pass over records that are sorted by all but their lowest digit. A block takes one bucket
// of records that agree above that digit, and says where each of its keys up to `last` begins. Records
// stay within their bucket, so no other block's counts are needed and every write is dense.
KERNEL sort_buckets(Pass pass, GLOBAL const long *bucket_starts, uint last, GLOBAL const uint *keys,
                    GLOBAL const uint *first, OPTIONAL GLOBAL const uint *second,
                    GLOBAL uint *sorted_first, OPTIONAL GLOBAL uint *sorted_second,
                    GLOBAL long *splits) {
    SHARED uint scratch[TILE_SCRATCH];
    Columns all = {keys, first, second, 0, sorted_first, sorted_second};
    uint begin = (uint)bucket_starts[BLOCK], end = (uint)bucket_starts[BLOCK + 1];
    uint value[TILE_ITEMS], total;
    scratch[THREAD] = 0;
    BARRIER();
    for (uint next = begin + THREAD; next < end; next += TILE) {
        FOR_RECORDS(k) value[k] = next + k * THREADS < end ? keys[next + k * THREADS] : NONE;
        FOR_RECORDS(k) if (value[k] != NONE) atomic_inc(scratch + digit_of(&pass, value[k]));
    }
    BARRIER();
    uint digit_start = begin + block_scan(scratch[THREAD], scratch + STAGED_WORDS + THREADS, &total);
    uint key = BLOCK * pass.digits + THREAD;
    if (THREAD < pass.digits && key <= last) splits[key] = digit_start;

    uint tiles = max((total + TILE - 1) / TILE, 1u), items = (total + tiles * THREADS - 1) / (tiles * THREADS);
    for (uint next = begin; next < end; next += items * THREADS) {
        Tile tile = {next, min(end - next, items * THREADS), items};
        load_column(tile, keys, 1, value);
        BARRIER();
        digit_start += scatter_tile(&pass, &all, tile, value, digit_start, scratch);
    }
}
