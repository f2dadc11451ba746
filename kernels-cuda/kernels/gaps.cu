// Finding the empty stretches of a grid. See `gaps.cuh`.
//
// Variants: F64, THREE_AXES

#include "gaps.cuh"

static_assert(STRETCHES == THREADS, "a thread for each stretch");

// For each stretch of each axis, the complement of its least cell (x) and its greatest (y). `ends` is zeroed.
KERNEL gaps_measure(Grid grid, const real *points, uint2 *ends) {
    SHARED uint2 own[MAX_AXES][STRETCHES];
    FOR_AXES(axis, &grid) own[axis][THREAD] = make_uint2(0, 0);
    BARRIER();
    FOR_EACH(i, grid.points) {
        Cell cell;
        if (locate_index(&grid, points, (uint)i, &cell) != KEPT) continue;
        FOR_AXES(axis, &grid) {
            uint2 *end = own[axis] + stretch_of(&grid, &cell, axis);
            if (~cell.offset[axis] > *(volatile uint *)&end->x) atomic_max(&end->x, ~cell.offset[axis]);
            if (cell.offset[axis] > *(volatile uint *)&end->y) atomic_max(&end->y, cell.offset[axis]);
        }
    }
    BARRIER();
    FOR_AXES(axis, &grid) {
        uint2 end = own[axis][THREAD];
        if (end.x) atomic_max(&ends[axis * STRETCHES + THREAD].x, end.x);
        if (end.y) atomic_max(&ends[axis * STRETCHES + THREAD].y, end.y);
    }
}

// One block makes the `gaps`, and counts the `cells` that are left, up to the greatest ulong.
KERNEL gaps_close(Grid grid, const uint2 *ends, uint *gaps, SCALAR(ulong, cells)) {
    SHARED ulong scratch[SCAN_SCRATCH];
    ulong all = grid.clouds, length;
    FOR_AXES(axis, &grid) {
        uint2 end = ends[axis * STRETCHES + THREAD];
        ulong before = block_scan64(end.x | end.y ? end.y - ~end.x + 1ul : 0, scratch, &length);
        length = max(length, 1ul);
        gaps[axis * (STRETCHES + 1) + THREAD] = ~end.x - (uint)before;
        if (THREAD == 0) gaps[axis * (STRETCHES + 1) + STRETCHES] = (uint)(length - 1);
        all = __umul64hi(all, length) ? NONE64 : all * length;
    }
    if (THREAD == 0) *cells = all;
}
