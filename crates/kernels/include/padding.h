// Padded voxels. A voxel's row of `members` holds its lowest points in order, and then NONE.

#pragma once
#include "common.h"

// Each place keeps the least index that reaches it and passes the other one on, so the row does not
// depend on who arrives first.
DEVICE void join_voxel(GLOBAL uint *row, uint cap, uint point, bool is_lowest) {
    if (is_lowest) {
        row[0] = point;
    } else if (cap > 1 && point < load_relaxed(row + cap - 1)) {
        for (uint place = 1; place < cap && point != NONE; place++) {
            if (cap > 8 && point > load_relaxed(row + place)) continue;
            point = max(point, atomic_min(row + place, point));
        }
    }
}

// Copies `point`, which is member number `slot` of all voxels, or zeros. Says whether there was one.
// The last member of a voxel, or the first slot of an empty one, writes its count.
DEVICE bool pad_slot(const Padding *padding, GLOBAL const uint *points, GLOBAL const uint *members, ulong slot,
                     uint point, GLOBAL uint *voxels, GLOBAL uint *counts) {
    bool present = point != NONE;
    ulong voxel = slot / padding->cap;
    uint place = (uint)(slot - voxel * padding->cap);
    bool counts_it = present ? place + 1 == padding->cap || members[slot + 1] == NONE : place == 0;
    GLOBAL const uint *from = points + (present ? point : 0) * padding->row_stride;
    GLOBAL uint *to = voxels + slot * padding->row_words;
    if (padding->by_vectors) {
        for (uint vector = 0; vector < padding->row_words / 4; vector++) {
            ((GLOBAL uint4 *)to)[vector] = present ? ((GLOBAL const uint4 *)from)[vector] : make_uint4(0, 0, 0, 0);
        }
    } else {
        for (uint word = 0; word < padding->row_words; word++) {
            long source = (word >> padding->element_shift) * padding->column_stride + (word & padding->element_shift);
            to[word] = present ? from[source] : 0;
        }
    }
    if (counts_it) counts[voxel] = place + present;
    return present;
}
