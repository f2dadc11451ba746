// Counting the faces of 32 cells at once, and the cells that are lost.

#pragma once
#include "abi_mesh.h"
#include "cases.h"

// The faces of those `cells` that have one polygon, and so two faces fewer than crossed edges. Only a cell with
// an ambiguous side, or with two opposite corners cut off, has more polygons; those are left in `rest`.
// The crossed edges along x are indexed by y + 2z, those along y by x + 2z, and those along z by x + 2y.
DEVICE uint count_simple_faces(const uint *x, const uint *y, const uint *z, uint cells, uint *rest) {
    uint several = 0, faces = 0;
    UNROLL for (uint i = 0; i < 2; i++) {
        several |= (x[2 * i] & x[2 * i + 1] & y[2 * i]) | (x[i] & x[i + 2] & z[2 * i]) | (y[i] & y[i + 2] & z[i]);
    }
    UNROLL for (uint i = 0; i < 4; i++) {
        several |= x[i / 2] & y[i % 2] & z[i] & x[3 - i / 2] & y[3 - i % 2] & z[3 - i];
    }
    uint simple = cells & ~several;
    UNROLL for (uint i = 0; i < 4; i++) {
        faces += popcount(x[i] & simple) + popcount(y[i] & simple) + popcount(z[i] & simple);
    }
    *rest = cells & several;
    return faces - 2 * popcount(simple);
}

DEVICE void add_wide(GLOBAL WideCount *count, uint value) {
    if (value && atomic_add(&count->low, value) > NONE - value) atomic_inc(&count->high);
}
