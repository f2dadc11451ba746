// Padded voxels. A voxel's row of `members` holds its lowest points in order, and then NONE.

#pragma once
#include "common.h"

// Each place keeps the least index that reaches it and passes the other one on, so the row does not
// depend on who arrives first. A point is known to have `lower` others in its voxel, and skips their
// places. A voxel that `may_be_full` is looked at first.
DEVICE void contend_for_voxel(GLOBAL uint *row, uint cap, uint point, uint lower, bool may_be_full) {
    if (lower >= cap || (may_be_full && point > load_relaxed(row + cap - 1))) return;
    for (uint place = lower; place < cap && point != NONE; place++) {
        if (cap > 8 && point > load_relaxed(row + place)) continue;
        point = max(point, atomic_min(row + place, point));
    }
}

// The same where only the voxel's lowest point has a `lower` of 0.
DEVICE void join_voxel(GLOBAL uint *row, uint cap, uint point, uint lower, bool may_be_full) {
    if (lower == 0) row[0] = point;
    else contend_for_voxel(row, cap, point, lower, may_be_full);
}

// The slots whose points a thread has on their way at once.
#define PAD_AHEAD 2

// Copies the points of `members`, or zeros, for the slots from `first` that are `step` apart. Returns how
// many had a point. The last member of a voxel, or the first slot of an empty one, writes its count.
DEVICE uint pad_slots(const Padding *padding, GLOBAL const uint *points, GLOBAL const uint *members, ulong first,
                      uint step, ulong slots, GLOBAL uint *voxels, GLOBAL uint *counts) {
    uint stored = 0, words = padding->row_words;
    for (; first < slots; first += PAD_AHEAD * step) {
        uint point[PAD_AHEAD], next[PAD_AHEAD];
        UNROLL for (uint k = 0; k < PAD_AHEAD; k++) {
            point[k] = first + k * step < slots ? members[first + k * step] : NONE;
            next[k] = first + k * step + 1 < slots ? members[first + k * step + 1] : NONE;
        }
        for (uint word = 0; padding->by_vectors && word < words; word += 4) {
            uint4 vector[PAD_AHEAD];
            UNROLL for (uint k = 0; k < PAD_AHEAD; k++) {
                vector[k] = point[k] == NONE ? make_uint4(0, 0, 0, 0) : *(GLOBAL const uint4 *)(points + point[k] * padding->row_stride + word);
            }
            UNROLL for (uint k = 0; k < PAD_AHEAD; k++) {
                if (first + k * step < slots) *(GLOBAL uint4 *)(voxels + (first + k * step) * words + word) = vector[k];
            }
        }
        UNROLL for (uint k = 0; k < PAD_AHEAD; k++) {
            ulong slot = first + k * step, voxel = slot / padding->cap;
            if (slot >= slots) break;
            uint place = (uint)(slot - voxel * padding->cap), present = point[k] != NONE;
            if (present ? place + 1 == padding->cap || next[k] == NONE : place == 0) counts[voxel] = place + present;
            stored += present;
            for (uint word = 0; !padding->by_vectors && word < words; word++) {
                long source = (word >> padding->element_shift) * padding->column_stride + (word & padding->element_shift);
                voxels[slot * words + word] = present ? points[point[k] * padding->row_stride + source] : 0;
            }
        }
    }
    return stored;
}
