// Sharing pieces of any length out evenly. The pieces' records are numbered end to end, and each warp
// takes a run of consecutive numbers. The first record of each piece and of each run gets a mark, which
// the records after it inherit.

#pragma once
#include "common.h"

// The mark of the nearest record at or before this one that has a mark, which is not NONE. `carried`
// brings it from the warp's earlier records, and takes it to the later ones.
DEVICE uint nearest_mark(uint mark, uint &carried) {
    uint marked = __ballot_sync(WHOLE_WARP, mark != NONE) & NONE >> (31 - LANE);
    mark = __shfl_sync(WHOLE_WARP, mark, 31 - clz(marked));
    mark = marked ? mark : carried;
    carried = __shfl_sync(WHOLE_WARP, mark, 31);
    return mark;
}

template <int WIDTH> DEVICE void clear_marks(uint *marks, uint count) {
    for (uint i = THREAD; 4 * i < count; i += WIDTH) ((uint4 *)marks)[i] = make_uint4(NONE, NONE, NONE, NONE);
}

// Marks one thread's consecutive pieces, as far as they lie among the first `count` records.
struct Marker {
    // A mark is how far a record's source is from its number, plus this, which keeps it from NONE.
    static constexpr uint BIAS = 1 << 16;
    uint *marks, count, run, boundary;
    int number;

    METHOD Marker(uint *marks, uint count, uint run, int first)
        : marks(marks), count(count), run(run), boundary((max(first, 0) / run + 1) * run), number(first) {}

    METHOD void piece(uint source, uint length) {
        int from = max(number, 0), to = min(number + (int)length, (int)count);
        uint mark = source + BIAS - number;
        number += length;
        if (from >= to) return;
        marks[from] = mark;
        for (; boundary < to; boundary += run) marks[boundary] = mark;
    }

    // Where record `number` is. A warp asks for those of its run in order.
    static METHOD uint source(const uint *marks, uint number, uint &carried) {
        return nearest_mark(marks[number], carried) + number - BIAS;
    }
};
