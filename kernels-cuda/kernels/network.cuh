// Sorting networks, which keep an array in registers and have no branches.

#pragma once
#include "tree.h"

DEVICE void order_pair(uint &a, uint &b) {
    uint least = min(a, b);
    b = max(a, b), a = least;
}

DEVICE void order_pair(Neighbor &a, Neighbor &b) {
    bool swaps = is_closer(b, a);
    Neighbor least = swaps ? b : a;
    b = swaps ? a : b, a = least;
}

// Batcher's odd-even merge sort, from the stage that merges runs of RUN at the distance GAP.
template <uint N, uint RUN = 1, uint GAP = 1, typename T> DEVICE void sort_network(T *items) {
    if constexpr (RUN < N) {
        UNROLL for (uint i = GAP % RUN; i + GAP < N; i++) {
            if ((i - GAP % RUN) % (2 * GAP) < GAP && i / (2 * RUN) == (i + GAP) / (2 * RUN)) order_pair(items[i], items[i + GAP]);
        }
        sort_network<N, GAP == 1 ? 2 * RUN : RUN, GAP == 1 ? 2 * RUN : GAP / 2>(items);
    }
}

// Sorts N items that rise and then fall, as if smaller ones came first and made them a power of two.
template <uint N, uint GAP = 64, typename T> DEVICE void sort_bitonic(T *items) {
    static_assert(N <= 128);
    if constexpr (GAP > 0) {
        UNROLL for (uint i = 0; i + GAP < N; i++) if (!((i - N) & GAP)) order_pair(items[i], items[i + GAP]);
        sort_bitonic<N, GAP / 2>(items);
    }
}
