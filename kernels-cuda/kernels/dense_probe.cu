// Whether points fill a dense grid evenly enough to be sorted by buckets. See `dense_sort.cu`.
//
// Variants: F64, THREE_AXES

#include "cells.h"
#include "mailbox.cuh"
#include "rows.h"

// Among four points for each thread, more than `most_pairs` that share a bucket of `cells` are `uneven`.
// It tells the host too.
KERNEL_OF(DENSE_THREADS, 1)
dense_probe(Grid grid, const real *points, OPTIONAL const long *batch, uint cells, uint most_pairs,
            uint *uneven, ulong *mailbox) {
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
    uint pairs = block_sum(met, &sum);
    if (THREAD == 0) post(mailbox, 0, *uneven = pairs > most_pairs);
}
