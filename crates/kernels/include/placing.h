// The arithmetic of one vertex, its normal and its attributes, however its samples were found.

#pragma once
#include "unit.h"
#include "volume.h"

// An edge from a lower sample of value `a` to an upper one of value `b`, with the level at `t`.
typedef struct {
    uint axis;
    float a, b, t;
} Crossing;

// The samples are at `lower` and `upper` in memory.
DEVICE void read_crossing(const Volume *volume, GLOBAL const void *samples, long lower, long upper, uint axis,
                          Crossing *crossing) {
    crossing->axis = axis;
    two_samples(volume, samples, lower, upper, &crossing->a, &crossing->b);
    float t = (volume->level - crossing->a) / (crossing->b - crossing->a);
    crossing->t = t > 0 ? (t < 1 ? t : 1) : 0;
}

// In the functions below, `index` is the lower sample's x, y and z with the index offset.
DEVICE void place_vertex(const Volume *volume, const int *index, const Crossing *crossing, real *world) {
    real p[3];
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        p[axis] = (real)index[axis] + (axis == crossing->axis ? (real)crossing->t : 0);
    }
    UNROLL for (uint row = 0; row < 3; row++) {
        const ulong *m = volume->affine + 4 * row;
        world[row] = canonical(affine_row(m[0], m[1], m[2], m[3], p[0], p[1], p[2]));
    }
}

// The end of its edge that the vertex lands on: 0, 1 or NONE.
DEVICE uint landing_end(const int *index, const Crossing *crossing) {
    int start = crossing->axis == 0 ? index[0] : crossing->axis == 1 ? index[1] : index[2];
    real position = (real)start + (real)crossing->t;
    return position == (real)start ? 0 : position == (real)(start + 1) ? 1 : NONE;
}

// The slope at a sample, from those at `before` and `after` in memory. Unless it is `central`, one of them is itself.
DEVICE float slope_between(const Volume *volume, GLOBAL const void *samples, long before, long after, bool central) {
    float low, high;
    two_samples(volume, samples, before, after, &low, &high);
    float difference = high - low;
    return central ? difference * 0.5f : difference;
}

DEVICE float interpolated(const Crossing *crossing, float lower, float upper) {
    return lower + crossing->t * (upper - lower);
}

// `g` is the gradient in the grid.
DEVICE void store_normal(const Volume *volume, const Crossing *crossing, const float *g, GLOBAL float *normal) {
    float n[3];
    UNROLL for (uint i = 0; i < 3; i++) {
        const float *m = volume->normal_matrix + 3 * i;
        n[i] = (m[0] * g[0] + m[1] * g[1]) + m[2] * g[2];
    }
    bool finite = normalise_floats(n);
    UNROLL for (uint i = 0; i < 3; i++) {
        const float *d = volume->axis_directions + i;
        float along = crossing->axis == 0 ? d[0] : crossing->axis == 1 ? d[3] : d[6];
        normal[i] = finite ? n[i] : crossing->a < volume->level ? along : -along;
    }
}

// `lower` and `upper` are the first channels of the edge's samples.
DEVICE void store_attributes(const Volume *volume, const Crossing *crossing, GLOBAL const float *lower,
                             GLOBAL const float *upper, GLOBAL uint *carried) {
    for (uint channel = 0; channel < volume->channels; channel++) {
        long at = channel * volume->attribute_strides[3];
        float value = interpolated(crossing, lower[at], upper[at]);
        carried[channel] = isnan(value) ? 0x7fc00000u : as_uint(value);
    }
}
