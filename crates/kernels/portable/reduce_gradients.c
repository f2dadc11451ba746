// Each row's share of the gradients of the lists that have read it.
//
// Variants: F64, VECTORS

#include "sums.h"

// `readers` has those lists, in rising order, or NONE. `members` and `list_splits` are the lists
// themselves, and `holders` has the row that gave each of their columns.
KERNEL share_gradients(Sums sums, OPTIONAL GLOBAL const long *splits, GLOBAL double *partials,
                       GLOBAL const uint *readers, GLOBAL const real *gradient, Strides strides, Sharing sharing,
                       OPTIONAL GLOBAL const uint *members, OPTIONAL GLOBAL const long *list_splits,
                       OPTIONAL GLOBAL const uint *holders, GLOBAL real *totals) {
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, splits, i, &run)) continue;
        uint previous = sums.later_runs ? readers[run.first - 1] : NONE;
        for (uint entry = run.first; entry < run.end; entry++) {
            uint list = readers[entry];
            // A list that names a row twice takes its first or its extreme from it only once.
            bool repeats = list == previous && (sharing == SHARING_FIRST || sharing == SHARING_HELD);
            previous = list;
            if (list == NONE || repeats) continue;
            real values[LANES];
            load_lanes(gradient, strides, list, run.column, values);
            if (sharing == SHARING_EVENLY) {
                real count = (real)(uint)(list_splits[list + 1] - list_splits[list]);
                UNROLL for (uint k = 0; k < LANES; k++) values[k] /= count;
            } else if (sharing == SHARING_FIRST) {
                if (members[list_splits[list]] != run.list) continue;
            } else if (sharing == SHARING_HELD) {
                GLOBAL const uint *held = holders + (ulong)list * sums.columns + run.column;
#if LANES == 4
                uint4 four = *(GLOBAL const uint4 *)held;
                uint holder[4] = {four.x, four.y, four.z, four.w};
#else
                GLOBAL const uint *holder = held;
#endif
                UNROLL for (uint k = 0; k < LANES; k++) values[k] = holder[k] == run.list ? values[k] : 0;
            }
            UNROLL for (uint k = 0; k < LANES; k++) run.sum[k] += values[k];
        }
        if (end_run(&sums, &run, partials)) store_sums(&sums, &run, totals);
    }
}
