// Each row's share of the gradients of the lists that have read it.
//
// Variants: F64, VECTORS

#include "sums.h"

// What a list's gradient and its sharing need, for some columns.
typedef struct {
    real values[LANES];
    uint holders[LANES];
    uint count;
} Offer;

// `members` and `splits` are the lists, and `holders` has the row that gave each of their columns.
typedef struct {
    Sharing sharing;
    uint columns;
    Strides strides;
    GLOBAL const real *gradient;
    GLOBAL const uint *members, *holders;
    GLOBAL const long *splits;
} Source;

DEVICE void load_offer(const Source *source, uint list, uint column, Offer *offer) {
    load_lanes(source->gradient, source->strides, list, column, offer->values);
    if (source->sharing == SHARING_EVENLY) {
        offer->count = (uint)(source->splits[list + 1] - source->splits[list]);
    } else if (source->sharing == SHARING_FIRST) {
        UNROLL for (uint k = 0; k < LANES; k++) offer->holders[k] = source->members[source->splits[list]];
    } else if (source->sharing == SHARING_HELD) {
        GLOBAL const uint *held = source->holders + (ulong)list * source->columns + column;
#if LANES == 4
        uint4 four = *(GLOBAL const uint4 *)held;
        offer->holders[0] = four.x, offer->holders[1] = four.y, offer->holders[2] = four.z, offer->holders[3] = four.w;
#else
        UNROLL for (uint k = 0; k < LANES; k++) offer->holders[k] = held[k];
#endif
    }
}

DEVICE bool has_one_taker(Sharing sharing) {
    return sharing == SHARING_FIRST || sharing == SHARING_HELD;
}

DEVICE real share_of(Sharing sharing, const Offer *offer, uint lane, uint row) {
    if (sharing == SHARING_EVENLY) return offer->values[lane] / (real)offer->count;
    return has_one_taker(sharing) && offer->holders[lane] != row ? 0 : offer->values[lane];
}

// `readers` has each row's lists, in rising order.
KERNEL add_shares(Sums sums, GLOBAL const long *splits, GLOBAL double *partials, GLOBAL const uint *readers,
                  GLOBAL const real *gradient, Strides strides, Sharing sharing, OPTIONAL GLOBAL const uint *members,
                  OPTIONAL GLOBAL const long *list_splits, OPTIONAL GLOBAL const uint *holders, GLOBAL real *totals) {
    Source source = {sharing, sums.columns, strides, gradient, members, holders, list_splits};
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, splits, i, &run)) continue;
        uint previous = sums.later_runs ? readers[run.first - 1] : NONE;
        for (uint entry = run.first; entry < run.end; entry++) {
            // A list that names a row twice takes its first or its extreme from it only once.
            if (readers[entry] == previous && has_one_taker(sharing)) continue;
            Offer offer;
            load_offer(&source, previous = readers[entry], run.column, &offer);
            UNROLL for (uint k = 0; k < LANES; k++) run.sum[k] += share_of(sharing, &offer, k, run.list);
        }
        if (end_run(&sums, &run, partials)) store_sums(&sums, &run, totals);
    }
}

// The same where each row has one list or NONE. A thread takes some columns of ITEMS neighbouring rows.
KERNEL copy_shares(uint rows, uint columns, GLOBAL const uint *owners, GLOBAL const real *gradient, Strides strides,
                   Sharing sharing, OPTIONAL GLOBAL const uint *members, OPTIONAL GLOBAL const long *list_splits,
                   OPTIONAL GLOBAL const uint *holders, GLOBAL real *totals) {
    Source source = {sharing, columns, strides, gradient, members, holders, list_splits};
    uint groups = columns / LANES;
    FOR_EACH(i, (ulong)((rows + ITEMS - 1) / ITEMS) * groups) {
        uint first = (uint)(i / groups), column = (uint)(i - (ulong)first * groups) * LANES, lists[ITEMS];
        Offer offers[ITEMS];
        UNROLL for (uint n = 0; n < ITEMS; n++) lists[n] = first * ITEMS + n < rows ? owners[first * ITEMS + n] : NONE;
        UNROLL for (uint n = 0; n < ITEMS; n++) if (lists[n] != NONE) load_offer(&source, lists[n], column, offers + n);
        UNROLL for (uint n = 0; n < ITEMS; n++) {
            uint row = first * ITEMS + n;
            real shares[LANES];
            // A sum begins from 0, so it is never -0.
            UNROLL for (uint k = 0; k < LANES; k++) shares[k] = lists[n] == NONE ? 0 : 0 + share_of(sharing, offers + n, k, row);
            if (row < rows) store_lanes(totals + (ulong)row * columns + column, shares);
        }
    }
}
