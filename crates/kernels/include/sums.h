// Adding up lists of terms in the order of `reduce`'s sum, with a thread for LANES columns of a run.
//
// A kernel is launched twice. The later runs of all lists come first, each into the partial of the
// window of SUM_RUN entries where it starts. Then each list adds those to its first run.

#pragma once
#include "abi_gradients.h"
#include "abi_reduce.h"
#include "real.h"
#include "rows.h"

#if VECTORS
#define LANES (128 / REAL_BITS)
#elif !defined(LANES)
#define LANES 1
#endif

typedef struct {
    uint list, column, first, end, list_end;
    double sum[LANES];
} Run;

#define FOR_EACH_RUN(i, sums) \
    FOR_EACH(i, (ulong)((sums).later_runs ? ((sums).entries + SUM_RUN - 1) / SUM_RUN : (sums).lists) * ((sums).columns / LANES))

// Says whether there is such a run.
DEVICE bool begin_run(const Sums *sums, GLOBAL const long *splits, ulong i, Run *run) {
    uint groups = sums->columns / LANES, n = (uint)(i / groups);
    run->column = (uint)(i - (ulong)n * groups) * LANES;
    run->list = !sums->later_runs ? n : splits ? row_of(splits, sums->lists, n * SUM_RUN, sums->entries) : n * SUM_RUN / sums->width;
    uint start = splits ? (uint)splits[run->list] : run->list * sums->width;
    run->list_end = splits ? (uint)splits[run->list + 1] : start + sums->width;
    run->first = sums->later_runs ? n * SUM_RUN + start % SUM_RUN : start;
    run->end = min(run->list_end, run->first + SUM_RUN);
    UNROLL for (uint k = 0; k < LANES; k++) run->sum[k] = 0;
    return !sums->later_runs || (run->first != start && run->first < run->list_end);
}

// Keeps a later run, or finishes a list and says so.
DEVICE bool end_run(const Sums *sums, Run *run, GLOBAL double *partials) {
    partials += (ulong)(run->first / SUM_RUN) * sums->columns + run->column;
    if (sums->later_runs) {
        UNROLL for (uint k = 0; k < LANES; k++) partials[k] = run->sum[k];
        return false;
    }
    for (uint start = run->first + SUM_RUN; start < run->list_end; start += SUM_RUN) {
        partials += sums->columns;
        UNROLL for (uint k = 0; k < LANES; k++) run->sum[k] += partials[k];
    }
    return true;
}

DEVICE void store_lanes(GLOBAL real *totals, const real *values) {
    ulong bits[LANES];
    UNROLL for (uint k = 0; k < LANES; k++) bits[k] = bits_of_real(canonical(values[k]));
#if !VECTORS
    UNROLL for (uint k = 0; k < LANES; k++) totals[k] = real_from_bits(bits[k]);
#elif F64
    *(GLOBAL uint4 *)totals = make_uint4((uint)bits[0], (uint)(bits[0] >> 32), (uint)bits[1], (uint)(bits[1] >> 32));
#else
    *(GLOBAL uint4 *)totals = make_uint4((uint)bits[0], (uint)bits[1], (uint)bits[2], (uint)bits[3]);
#endif
}

DEVICE void store_sums(const Sums *sums, const Run *run, GLOBAL real *totals) {
    real rounded[LANES];
    UNROLL for (uint k = 0; k < LANES; k++) rounded[k] = (real)run->sum[k];
    store_lanes(totals + (ulong)run->list * sums->columns + run->column, rounded);
}

DEVICE void load_lanes(GLOBAL const real *matrix, Strides strides, uint row, uint column, real *values) {
    matrix += row * strides.row + column * strides.column;
#if VECTORS
    if (strides.has_vectors) {
        uint4 words = *(GLOBAL const uint4 *)matrix;
#if F64
        values[0] = as_double((ulong)words.y << 32 | words.x), values[1] = as_double((ulong)words.w << 32 | words.z);
#else
        values[0] = as_float(words.x), values[1] = as_float(words.y), values[2] = as_float(words.z), values[3] = as_float(words.w);
#endif
        return;
    }
#endif
    UNROLL for (uint k = 0; k < LANES; k++) values[k] = matrix[k * strides.column];
}
