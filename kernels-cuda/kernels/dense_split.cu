// The split of a dense grid. A bucket is a range of cells, and a record is one word for a point's
// cell within its bucket and its place within its tile. A second has the score, if SCORED.
//
// Variants: F64, THREE_AXES, SCORED

#include "cells.h"
#include "rows.h"
#include "split.cuh"
#include "tile.cuh"

#define RECORD_WORDS (1 + SCORED)

// A bucket has `256 * width` cells, and `inverse` is 2^32 / width rounded up. It takes a tile of records in
// dynamic shared memory. Unless SCORED, it does nothing if a probe has found the points `uneven`.
KERNEL_OF(SPLIT_THREADS, 2)
dense_split(Grid grid, const real *points, OPTIONAL const long *batch, uint width, uint inverse,
            uint buckets, OPTIONAL const uint *uneven, uint *records, ushort *starts,
            OPTIONAL uint *crowding, SCALAR(LeftOut, left_out)) {
    extern SHARED uint2 staged[];
    if (!SCORED && uneven && *uneven) return;
    SHARED uint counts[MOST_BUCKETS], sum;
    uint keys[SPLIT_DEPTH], scores[SPLIT_DEPTH], causes = 0, first = BLOCK * SPLIT_TILE + THREAD;
    auto bucket_of = [&](uint key) { return mul_hi(key / 256, inverse); };
    // A division may branch, and the compiler moves no load past that, so we do.
    constexpr uint AHEAD = THREE_AXES ? 128 / REAL_BITS : 1;
    Point ahead[AHEAD];
    UNROLL for (uint k = 0; k < AHEAD; k++) ahead[k] = load_point(&grid, points, first + k * SPLIT_THREADS);
    for (uint bucket = THREAD; bucket < MOST_BUCKETS; bucket += SPLIT_THREADS) counts[bucket] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < SPLIT_DEPTH; k++) {
        uint i = first + k * SPLIT_THREADS;
        Point point = ahead[k % AHEAD];
        if (k + AHEAD < SPLIT_DEPTH) ahead[k % AHEAD] = load_point(&grid, points, i + AHEAD * SPLIT_THREADS);
        Cell cell;
        uint cause = locate(&grid, &point, &cell);
        scores[k] = score_of(&grid, &point, &cell);
        keys[k] = NONE;
        if (i >= grid.points) continue;
        causes += cause;
        if (cause != KEPT) continue;
        keys[k] = linear_key(&grid, &cell, row_of(batch, grid.clouds, i, grid.points));
        atomic_inc(counts + bucket_of(keys[k]));
    }
    uint kept = start_buckets(counts, buckets, starts, crowding);
    UNROLL for (uint k = 0; k < SPLIT_DEPTH; k++) {
        if (keys[k] == NONE) continue;
        uint bucket = bucket_of(keys[k]), cell = keys[k] - bucket * width * 256;
        uint place = atomic_inc(counts + bucket), word = cell * SPLIT_TILE + k * SPLIT_THREADS + THREAD;
        if (SCORED) staged[place] = make_uint2(word, scores[k]);
        else ((uint *)staged)[place] = word;
    }
    store_tile<SPLIT_THREADS>(staged, RECORD_WORDS * kept, records + (ulong)BLOCK * SPLIT_TILE * RECORD_WORDS);
    if (kept < SPLIT_TILE) count_left_out(left_out, causes, &sum);
}
