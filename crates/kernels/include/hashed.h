// A hash table of each occupied cell's lowest point. It holds no keys: a slot's cell is that of the
// point in it, so any key width works. Each cloud has its own two slots a point.

#pragma once
#include "cells.h"
#include "rows.h"

DEVICE uint hash_of(const Grid *grid, const Cell *cell) {
    uint hash = 0;
    FOR_AXES(axis, grid) {
        hash = (hash ^ cell->offset[axis]) * 0x9e3779b1u;
        hash ^= hash >> 15;
    }
    return hash * 0x85ebca6bu;
}

// Where a cloud's slots begin (x) and end (y).
DEVICE uint2 slots_of(const Grid *grid, GLOBAL const long *batch, uint cloud) {
    return make_uint2(batch ? 2 * (uint)batch[cloud] : 0, 2 * (batch ? (uint)batch[cloud + 1] : grid->points));
}

DEVICE bool is_in(const Grid *grid, GLOBAL const real *points, uint point, const Cell *cell) {
    Cell own;
    locate_index(grid, points, point, &own);
    bool same = true;
    FOR_AXES(axis, grid) same = same && cell->offset[axis] == own.offset[axis];
    return same;
}

// Enters point `i`, which is in `cell`, and returns that cell's slot. A look at a slot keeps atomics
// off crowded cells, and is spared if the thread's last point `claimed` a new one.
DEVICE uint enter_point(const Grid *grid, GLOBAL const real *points, GLOBAL const long *batch,
                        GLOBAL uint *table, uint i, const Cell *cell, bool *claimed) {
    uint2 slots = slots_of(grid, batch, row_of(batch, grid->clouds, i, grid->points));
    uint first = slots.x, end = slots.y;
    for (uint slot = first + mul_hi(hash_of(grid, cell), end - first);; slot = slot + 1 == end ? first : slot + 1) {
        uint owner = *claimed ? NONE : load_relaxed(table + slot);
        if (owner == NONE) owner = atomic_cmpxchg(table + slot, NONE, i);
        *claimed = owner == NONE;
        if (*claimed) return slot;
        bool same = is_in(grid, points, owner, cell);
        if (same && i < owner) atomic_min(table + slot, i);
        if (same) return slot;
    }
}
