// For each list, the sum of its entries' weights, each times a row of a matrix.
//
// Variants: VECTORS

#include "sums.h"

// An entry's weight is at its place in `positions`, and its row is in `rows`. Without either, that is
// the entry's own number. Without a matrix, the weights alone are added.
KERNEL weighted_sums(Sums sums, OPTIONAL GLOBAL const long *splits, GLOBAL double *partials,
                     GLOBAL const float *weights, OPTIONAL GLOBAL const uint *positions,
                     OPTIONAL GLOBAL const float *matrix, Strides strides, OPTIONAL GLOBAL const uint *rows,
                     GLOBAL float *totals) {
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, splits, i, &run)) continue;
        for (uint entry = run.first; entry < run.end; entry++) {
            float weight = weights[positions ? positions[entry] : entry], values[LANES];
            if (matrix) load_lanes(matrix, strides, rows ? rows[entry] : entry, run.column, values);
            UNROLL for (uint k = 0; k < LANES; k++) run.sum[k] += matrix ? weight * values[k] : weight;
        }
        if (end_run(&sums, &run, partials)) store_sums(&sums, &run, totals);
    }
}
