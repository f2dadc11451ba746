// Putting points straight into a table of cells, dense or hashed.
//
// Variants: F64, THREE_AXES

#include "hashed.h"

#if HAS_ATOMIC64
// Leaves the least (score, index) of each cell in a dense table.
KERNEL sample_direct(Grid grid, GLOBAL const real *points, OPTIONAL GLOBAL const long *batch,
                     GLOBAL ulong *table, SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    Point point[ITEMS];
    uint causes = 0, keys[ITEMS];
    ulong bids[ITEMS], least[ITEMS];
    FOR_ITEMS(k) point[k] = load_point(&grid, points, ITEM(k));
    FOR_ITEMS(k) {
        uint i = ITEM(k);
        bids[k] = NONE64;
        if (i >= grid.points) continue;
        Cell cell;
        uint cause = locate(&grid, point + k, &cell);
        causes += cause;
        if (cause != KEPT) continue;
        keys[k] = linear_key(&grid, &cell, row_of(batch, grid.clouds, i, grid.points));
        bids[k] = (ulong)score_of(&grid, point + k, &cell) << 32 | i;
    }
    // Most bids are no lower, and a read is cheaper than an atomic.
    FOR_ITEMS(k) least[k] = bids[k] != NONE64 ? load_relaxed64(table + keys[k]) : 0;
    FOR_ITEMS(k) if (bids[k] < least[k]) atom_min(table + keys[k], bids[k]);
    count_left_out(AT(left_out), causes, &sum);
}
#endif

// Fills the hash table, and gives each point its cell's slot.
KERNEL voxelize_hash(Grid grid, GLOBAL const real *points, OPTIONAL GLOBAL const long *batch,
                     GLOBAL uint *table, GLOBAL uint *slots, SCALAR(LeftOut, left_out),
                     SCALAR(uint, fault)) {
    SHARED uint sum;
    uint i = BLOCK * THREADS + THREAD, cause = KEPT;
    if (i < grid.points) {
        Cell cell;
        bool claimed = false;
        cause = locate_index(&grid, points, i, &cell);
        slots[i] = cause == KEPT ? enter_point(&grid, points, batch, table, i, &cell, &claimed) : NONE;
        if (overflows(&grid, cause)) note_fault(AT(fault), i);
    }
    count_left_out(AT(left_out), cause, &sum);
}
