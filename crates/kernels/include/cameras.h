// World points as their cameras see them.

#pragma once
#include "abi_rasterize.h"
#include "real.h"

typedef struct {
    real world[3], posed[3];
    real across[2];     // on the image's axes, before scale and shift
} Seen;

DEVICE uint point_of(const Projection *job, uint camera, uint row) {
    return job->shares_points ? row - camera * job->points : row;
}

DEVICE void see(const Projection *job, GLOBAL const Camera *camera, GLOBAL const real *points, uint point, Seen *seen) {
    UNROLL for (uint axis = 0; axis < 3; axis++) seen->world[axis] = points[point * job->row_stride + axis * job->column_stride];
    UNROLL for (uint row = 0; row < 3; row++) {
        GLOBAL const ulong *m = camera->pose + 4 * row;
        seen->posed[row] = affine_row(m[0], m[1], m[2], m[3], seen->world[0], seen->world[1], seen->world[2]);
    }
    UNROLL for (uint axis = 0; axis < 2; axis++) {
        seen->across[axis] = camera->perspective ? seen->posed[axis] / seen->posed[2] : seen->posed[axis];
    }
}
