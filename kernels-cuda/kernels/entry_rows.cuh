// The rows of a tile of an inversion's entries.

#pragma once
#include "marks.cuh"
#include "rows.h"

// The entries of a thread, and the consecutive ones of a warp.
constexpr uint DEPTH = INVERT_TILE / INVERT_THREADS, RUN = 32 * DEPTH;

// Marks the first entry of each row in the warp's run from entry `first`, and returns that one's row.
// Malformed splits give marks that are never used.
DEVICE uint mark_rows(const long *splits, const uint *step_rows, uint first, uint *marks) {
    uint lowest = step_rows[first / INVERT_STEP], highest = step_rows[(first + RUN) / INVERT_STEP];
    // Past many empty rows, a search for each entry is quicker than a look at each row.
    bool searches = highest > lowest + 4 * RUN;
    for (uint i = LANE; searches && i < RUN; i += 32) marks[i] = row_near(splits, highest + 1, first + i, lowest);
    if (searches) return lowest;
    UNROLL for (uint k = 0; k < DEPTH / 4; k++) ((uint4 *)marks)[32 * k + LANE] = make_uint4(NONE, NONE, NONE, NONE);
    __syncwarp();
    for (uint row = lowest + 1 + LANE; row <= highest; row += 32) {
        ulong begin = splits[row] - first;
        if (begin < RUN && splits[row + 1] > splits[row]) marks[begin] = row;
    }
    return lowest;
}
