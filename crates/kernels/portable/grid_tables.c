// Putting points straight into a table of cells, dense or hashed.
//
// Variants: F64, THREE_AXES

#include "cells.h"
#include "rows.h"

#if HAS_ATOMIC64
// Leaves the least (score, index) of each cell in a dense table.
KERNEL sample_direct(Grid grid, GLOBAL const real *points, OPTIONAL GLOBAL const long *batch,
                     GLOBAL ulong *table, SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    Point point[ITEMS];
    uint causes = 0;
    FOR_ITEMS(k) point[k] = load_point(&grid, points, ITEM(k));
    FOR_ITEMS(k) {
        uint i = ITEM(k);
        if (i >= grid.points) continue;
        Cell cell;
        uint cause = locate(&grid, point + k, &cell);
        causes += cause;
        if (cause != KEPT) continue;
        uint key = linear_key(&grid, &cell, row_of(batch, grid.clouds, i, grid.points));
        lower_to(table + key, (ulong)score_of(&grid, point + k, &cell) << 32 | i);
    }
    count_left_out(AT(left_out), causes, &sum);
}
#endif

// Leaves each occupied cell's lowest point in a hash table, and gives each point its cell's slot.
// The table holds no keys: a slot's cell is that of the point in it, so any key width works. Each
// cloud has its own two slots a point.
KERNEL voxelize_hash(Grid grid, GLOBAL const real *points, OPTIONAL GLOBAL const long *batch,
                     GLOBAL uint *table, GLOBAL uint *slots, SCALAR(LeftOut, left_out),
                     SCALAR(uint, fault)) {
    SHARED uint sum;
    uint i = BLOCK * THREADS + THREAD, cause = KEPT;
    if (i < grid.points) {
        Cell cell, other;
        uint slot = NONE;
        cause = locate_index(&grid, points, i, &cell);
        if (cause == KEPT) {
            uint cloud = row_of(batch, grid.clouds, i, grid.points), hash = 0;
            uint first = batch ? 2 * (uint)batch[cloud] : 0;
            uint end = 2 * (batch ? (uint)batch[cloud + 1] : grid.points);
            FOR_AXES(axis, &grid) {
                hash = (hash ^ cell.offset[axis]) * 0x9e3779b1u;
                hash ^= hash >> 15;
            }
            slot = first + mul_hi(hash * 0x85ebca6bu, end - first);
            for (;; slot = slot + 1 == end ? first : slot + 1) {
                uint owner = load_relaxed(table + slot);
                if (owner == NONE) owner = atomic_cmpxchg(table + slot, NONE, i);
                if (owner == NONE) break;
                locate_index(&grid, points, owner, &other);
                bool same = true;
                FOR_AXES(axis, &grid) same = same && cell.offset[axis] == other.offset[axis];
                if (same && i < owner) atomic_min(table + slot, i);
                if (same) break;
            }
        }
        slots[i] = slot;
        // An unbounded grid has no outside, so there the host reads this as a cell that is no i32.
        if (cause == OUTSIDE && grid.last[0] == NONE) note_fault(AT(fault), i);
    }
    count_left_out(AT(left_out), cause, &sum);
}
