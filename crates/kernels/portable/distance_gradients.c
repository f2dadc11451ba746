// The gradients of squared distances, for either end of each pair.
//
// Variants: F64

#include "sums.h"

// Each of `own` has a list of `others`, which may hold NONE. The totals are added to any `earlier` ones.
KERNEL distance_gradients(Sums sums, OPTIONAL GLOBAL const long *splits, GLOBAL double *partials,
                          GLOBAL const real *own, Strides own_strides, GLOBAL const real *others, Strides strides,
                          GLOBAL const uint *indices, GLOBAL const real *gradient, OPTIONAL GLOBAL const uint *positions,
                          OPTIONAL GLOBAL const real *earlier, GLOBAL real *totals) {
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, splits, i, &run)) continue;
        real here, there;
        load_lanes(own, own_strides, run.list, run.column, &here);
        for (uint entry = run.first; entry < run.end; entry++) {
            if (indices[entry] == NONE) continue;
            load_lanes(others, strides, indices[entry], run.column, &there);
            run.sum[0] += (2 * gradient[positions ? positions[entry] : entry]) * (here - there);
        }
        if (!end_run(&sums, &run, partials)) continue;
        if (earlier) run.sum[0] = (real)run.sum[0] + earlier[i];
        store_sums(&sums, &run, totals);
    }
}
