// A hash table of each occupied cell's lowest point. It holds no keys: a slot's cell is that of the
// point in it, so any key width works. Each cloud has its own two slots a point.

#pragma once
#include "cells.h"
#include "rows.h"

// Enters point `i`, which is in `cell`, and returns that cell's slot. A look at a slot keeps atomics
// off crowded cells, and is spared if the thread's last point `claimed` a new one.
DEVICE uint enter_point(const Grid *grid, GLOBAL const real *points, GLOBAL const long *batch,
                        GLOBAL uint *table, uint i, const Cell *cell, bool *claimed) {
    uint cloud = row_of(batch, grid->clouds, i, grid->points), hash = 0;
    uint first = batch ? 2 * (uint)batch[cloud] : 0, end = 2 * (batch ? (uint)batch[cloud + 1] : grid->points);
    FOR_AXES(axis, grid) {
        hash = (hash ^ cell->offset[axis]) * 0x9e3779b1u;
        hash ^= hash >> 15;
    }
    for (uint slot = first + mul_hi(hash * 0x85ebca6bu, end - first);; slot = slot + 1 == end ? first : slot + 1) {
        uint owner = *claimed ? NONE : load_relaxed(table + slot);
        if (owner == NONE) owner = atomic_cmpxchg(table + slot, NONE, i);
        *claimed = owner == NONE;
        if (*claimed) return slot;
        Cell other;
        locate_index(grid, points, owner, &other);
        bool same = true;
        FOR_AXES(axis, grid) same = same && cell->offset[axis] == other.offset[axis];
        if (same && i < owner) atomic_min(table + slot, i);
        if (same) return slot;
    }
}

// An unbounded grid has no outside, so there the host reads this as a cell that is no i32.
DEVICE bool overflows(const Grid *grid, uint cause) {
    return cause == OUTSIDE && grid->last[0] == NONE;
}
