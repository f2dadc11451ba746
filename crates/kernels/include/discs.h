// The arithmetic of discs on a grid of pixels.
//
// A fragment is (depth, index) in 64 bits. Depths are not negative, so their bits order as they do,
// and taking the least fragments needs no order of arrival.

#pragma once
#include "abi_rasterize.h"
#include "common.h"

typedef struct {
    float x, y, z, radius;
} Disc;

DEVICE float centre(Axis axis, uint i) {
    float scaled = axis.span * (float)i + axis.half_span;
    return -axis.half_span + DIVIDED(scaled, (float)axis.pixels, axis.inverse);
}

// The inverse of centre, to within 0.01 of a pixel on the image, kept between -1 and `pixels`.
DEVICE float pixel_at(Axis axis, float position) {
    float pixel = (position + axis.half_span) * axis.per_unit - 0.5f;
    return fmin(fmax(pixel, -1.0f), (float)axis.pixels);
}

DEVICE void read_disc(const Scene *scene, GLOBAL const float *points, GLOBAL const float *radii,
                      uint index, Disc *disc) {
    points += index * scene->row_stride;
    disc->x = points[0];
    disc->y = points[scene->column_stride];
    disc->z = points[2 * scene->column_stride];
    disc->radius = radii ? radii[index] : scene->radius;
}

// Returns KEPT, NON_FINITE or OUTSIDE.
DEVICE uint load_disc(const Scene *scene, GLOBAL const float *points, GLOBAL const float *radii,
                      uint index, Disc *disc) {
    read_disc(scene, points, radii, index, disc);
    if (!(isfinite(disc->x) && isfinite(disc->y) && isfinite(disc->z))) return NON_FINITE;
    return disc->z >= scene->nearest && disc->z <= scene->furthest ? KEPT : OUTSIDE;
}

typedef struct {
    int x0, x1, y0, y1;     // inclusive
} Box;

// The pixels that a disc may cover. The margin takes in the error of pixel_at.
DEVICE Box pixel_box(const Scene *scene, const Disc *disc) {
    const float margin = 0.03125f;
    Box box;
    box.x0 = max((int)ceil(pixel_at(scene->x, disc->x - disc->radius) - margin), 0);
    box.y0 = max((int)ceil(pixel_at(scene->y, disc->y - disc->radius) - margin), 0);
    box.x1 = min((int)floor(pixel_at(scene->x, disc->x + disc->radius) + margin), (int)scene->x.pixels - 1);
    box.y1 = min((int)floor(pixel_at(scene->y, disc->y + disc->radius) + margin), (int)scene->y.pixels - 1);
    return box;
}

DEVICE ulong fragment_of(const Disc *disc, uint index) {
    return (ulong)(as_uint(disc->z) & 0x7fffffffu) << 32 | index;
}

DEVICE ulong pixel_index(const Scene *scene, uint cloud, uint x, uint y) {
    return ((ulong)cloud * scene->y.pixels + (scene->y.pixels - 1 - y)) * scene->x.pixels +
           (scene->x.pixels - 1 - x);
}

// The bits of a fragment's index, depth and squared distance from the centre (x, y).
DEVICE uint4 describe(const Scene *scene, GLOBAL const float *points, ulong fragment, float x,
                      float y) {
    if (fragment == NONE64) return make_uint4(NONE, as_uint(-1.0f), as_uint(-1.0f), 0);
    points += (uint)fragment * scene->row_stride;
    float dx = x - points[0], dy = y - points[scene->column_stride];
    return make_uint4((uint)fragment, (uint)(fragment >> 32), as_uint(dx * dx + dy * dy), 0);
}
