// Keys that leave out a grid's empty stretches. One far point makes a grid vast, and its keys long.
//
// Each axis is cut into STRETCHES equal parts. Its row of `gaps` says how far each part moves down so that
// the occupied ones touch, and then the last cell of them all. Cells keep their order.

#pragma once
#include "cells.h"

DEVICE uint stretch_of(const Grid *grid, const Cell *cell, uint axis) {
    return cell->offset[axis] >> (32 - clz(grid->last[axis] / STRETCHES));
}

// Without `gaps`, it is the cell's position in the whole grid.
DEVICE ulong closed_key(const Grid *grid, const Cell *cell, uint cloud, const uint *gaps) {
    if (!gaps) return long_linear_key(grid, cell, cloud);
    ulong key = 0, step = 1;
    FOR_AXES(axis, grid) {
        const uint *row = gaps + axis * (STRETCHES + 1);
        key += (cell->offset[axis] - row[stretch_of(grid, cell, axis)]) * step;
        step *= row[STRETCHES] + 1ul;
    }
    return key + cloud * step;
}
