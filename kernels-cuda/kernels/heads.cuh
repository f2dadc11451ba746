// Writing a block's sorted records, and flagging each cell's first.

#pragma once
#include "common.h"

// Writes `count` records from place `first`. Each cell's first gets its bit in the zeroed `heads`, and only
// it has its key written.
template <int WIDTH, typename PointOf, typename IsHead, typename KeyOf>
DEVICE void write_runs(uint first, uint count, PointOf point_of, IsHead is_head, KeyOf key_of, uint *keys,
                       uint *points, uint *heads) {
    // A warp takes the records of one word of `heads` at a time.
    _Pragma("unroll 4") for (uint place = first / 32 * 32 + THREAD; place - LANE < first + count; place += WIDTH) {
        uint i = place - first;
        bool head = false;
        if (i < count) {
            uint point = point_of(i);
            head = i == 0 || is_head(i);
            if (head) keys[place] = key_of(i);
            points[place] = point;
        }
        uint bits = __ballot_sync(WHOLE_WARP, head);
        if (LANE == 0 && bits) atomic_or(heads + place / 32, bits);
    }
}
