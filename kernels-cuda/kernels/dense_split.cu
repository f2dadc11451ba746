// The split of a dense grid. A bucket is a range of cells, and a record is a point's cell within
// its bucket and its place within its tile (x), and its score (y).
//
// Variants: F64, THREE_AXES

#include "cells.h"
#include "rows.h"
#include "split.cuh"

// A bucket has `256 * width` cells, and `inverse` is 2^32 / width rounded up. It takes a tile of
// records in dynamic shared memory.
KERNEL_OF(SPLIT_THREADS, 2)
dense_split(Grid grid, const real *points, OPTIONAL const long *batch, uint width, uint inverse,
            uint buckets, uint2 *records, ushort *starts, OPTIONAL uint *crowding,
            SCALAR(LeftOut, left_out)) {
    extern SHARED uint2 staged[];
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
        staged[atomic_inc(counts + bucket)] = make_uint2(cell * SPLIT_TILE + k * SPLIT_THREADS + THREAD, scores[k]);
    }
    store_tile(staged, kept, records);
    if (kept < SPLIT_TILE) count_left_out(left_out, causes, &sum);
}

// Counts the pairs that share a bucket of `cells` among four points for each thread.
KERNEL_OF(DENSE_THREADS, 1)
dense_probe(Grid grid, const real *points, OPTIONAL const long *batch, uint cells, SCALAR(uint, pairs)) {
    SHARED uint counts[MOST_BUCKETS], sum;
    uint index[4], met = 0;
    Point point[4];
    UNROLL for (uint k = 0; k < 4; k++) {
        index[k] = mul_hi((k * DENSE_THREADS + THREAD) * 0x9e3779b1u, grid.points);
        point[k] = load_point(&grid, points, index[k]);
    }
    for (uint bucket = THREAD; bucket < MOST_BUCKETS; bucket += DENSE_THREADS) counts[bucket] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < 4; k++) {
        Cell cell;
        if (locate(&grid, point + k, &cell) != KEPT) continue;
        met += atomic_inc(counts + linear_key(&grid, &cell, row_of(batch, grid.clouds, index[k], grid.points)) / cells);
    }
    add_block_sum(pairs, met, &sum);
}
