// Measuring points on a grid, and making the keys of their cells.
//
// Variants: F64, THREE_AXES

#include "cells.h"
#include "rows.h"

// The least and greatest cell of an unbounded grid, whose `low` is the least i32.
KERNEL grid_bounds(Grid grid, GLOBAL const real *points, SCALAR(Bounds, bounds),
                   SCALAR(uint, fault)) {
    SHARED uint block_low[8], block_high[8];
    uint low[MAX_AXES], high[MAX_AXES];
    FOR_AXES(axis, &grid) low[axis] = high[axis] = 0;
    if (THREAD < 8) block_low[THREAD] = block_high[THREAD] = 0;
    BARRIER();
    FOR_EACH(i, grid.points) {
        Cell cell;
        uint cause = locate_index(&grid, points, (uint)i, &cell);
        if (cause == OUTSIDE) note_fault(AT(fault), (uint)i);
        if (cause != KEPT) continue;
        FOR_AXES(axis, &grid) {
            low[axis] = max(low[axis], ~cell.offset[axis]);
            high[axis] = max(high[axis], cell.offset[axis]);
        }
    }
    FOR_AXES(axis, &grid) {
        atomic_max(block_low + axis, low[axis]);
        atomic_max(block_high + axis, high[axis]);
    }
    BARRIER();
    if (THREAD < grid.axes) {
        atomic_max(AT(bounds)->low + THREAD, block_low[THREAD]);
        atomic_max(AT(bounds)->high + THREAD, block_high[THREAD]);
    }
}

// For the error message: the first axis on which the cell of `index` is no i32, its value there,
// and the top 32 bits of the largest magnitude on that axis.
KERNEL grid_overflow(Grid grid, GLOBAL const real *points, uint index, SCALAR(Overflow, overflow)) {
    Cell cell;
    Point point = load_point(&grid, points, index);
    locate_by_division(&grid, &point, &cell);
    uint axis = lowest_bit(cell.outside_axes), largest = 0;
    FOR_EACH(i, grid.points) {
        real value = points[(long)i * grid.row_stride + axis * grid.column_stride];
        if (locate_index(&grid, points, (uint)i, &cell) == NON_FINITE) continue;
        largest = max(largest, (uint)(bits_of_real(fabs(value)) >> (REAL_BITS - 32)));
        if (i != index) continue;
        AT(overflow)->value = bits_of_real(value);
        AT(overflow)->axis = axis;
    }
    if (largest) atomic_max(&AT(overflow)->largest, largest);
}

// Each point's key, NONE if it is left out, and its score if `scores` is given.
KERNEL grid_keys(Grid grid, GLOBAL const real *points, OPTIONAL GLOBAL const long *batch,
                 GLOBAL uint *keys, OPTIONAL GLOBAL uint *scores, SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    Point point[ITEMS];
    uint causes = 0;
    FOR_ITEMS(k) point[k] = load_point(&grid, points, ITEM(k));
    FOR_ITEMS(k) {
        uint i = ITEM(k);
        if (i >= grid.points) continue;
        Cell cell;
        uint cause = locate(&grid, point + k, &cell), cloud = row_of(batch, grid.clouds, i, grid.points);
        causes += cause;
        if (cause != KEPT) keys[i] = NONE;
        else if (grid.linear) keys[i] = linear_key(&grid, &cell, cloud);
        else store_key(&grid, &cell, cloud, keys + i);
        if (scores) scores[i] = score_of(&grid, point + k, &cell);
    }
    count_left_out(AT(left_out), causes, &sum);
}

// The cells of the points `indices[i * stride]`, or -1 for NONE.
KERNEL grid_coords(Grid grid, GLOBAL const real *points, GLOBAL const uint *indices, uint stride,
                   uint count, Flag reversed, GLOBAL int *coords) {
    SHARED int staged[MAX_AXES * THREADS];
    for (ulong first = (ulong)BLOCK * THREADS; first < count; first += (ulong)BLOCKS * THREADS) {
        uint here = min(count - (uint)first, (uint)THREADS);
        uint index = THREAD < here ? indices[(first + THREAD) * stride] : NONE;
        Cell cell;
        locate_index(&grid, points, index, &cell);
        FOR_AXES(axis, &grid) {
            staged[THREAD * grid.axes + column_of(&grid, axis, reversed)] = index == NONE ? -1 : coordinate(&grid, &cell, axis);
        }
        BARRIER();
        for (uint i = THREAD; i < here * grid.axes; i += THREADS) coords[first * grid.axes + i] = staged[i];
        BARRIER();
    }
}
