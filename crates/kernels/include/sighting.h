// What a depth frame sees of a sample, and the arithmetic that decides it.

#pragma once
#include "abi_fusion.h"
#include "common.h"

#define MOST_SAMPLE_INDEX (1 << 23)
// Added to a brick's coordinates in a frame's table, so that none is NONE.
#define BRICK_BIAS (1 << 28)
#define NO_READING as_float(0x7fc00000u)

// The pixel's depth in world units, or 0 if it has none.
DEVICE float measured(const Shot *shot, GLOBAL const void *depth, uint pixel) {
    float raw = shot->is_u16 ? (float)((GLOBAL const ushort *)depth)[pixel] : ((GLOBAL const float *)depth)[pixel];
    float d = raw * shot->depth_scale;
    return d > 0 && d < as_float(0x7f800000u) && !(shot->is_u16 && raw == 65535.0f) ? d : 0.0f;
}

DEVICE bool is_reading(const Shot *shot, float d) {
    return d > 0 && d >= shot->near && d <= shot->far;
}

// One coordinate of sample (i, j, k) in the camera's frame.
DEVICE float posed(const Shot *shot, uint axis, int i, int j, int k) {
    const float *m = shot->pose + 4 * axis;
    float x = shot->origin[0] + shot->spacing * (float)i;
    float y = shot->origin[1] + shot->spacing * (float)j;
    float z = shot->origin[2] + shot->spacing * (float)k;
    return ((m[0] * x + m[1] * y) + m[2] * z) + m[3];
}

// The column or the row, before its floor is taken.
DEVICE float imaged(const Shot *shot, uint axis, float across, float z) {
    return ((shot->focal[axis] * across) / z + shot->principal[axis]) + 0.5f;
}

// The pixel that sees a sample, or NONE.
DEVICE uint pixel_of(const Shot *shot, int i, int j, int k) {
    float z = posed(shot, 2, i, j, k);
    float column = imaged(shot, 0, posed(shot, 0, i, j, k), z), row = imaged(shot, 1, posed(shot, 1, i, j, k), z);
    bool inside = z > 0 && column >= 0 && column < (float)shot->size[0] && row >= 0 && row < (float)shot->size[1];
    return inside ? (uint)truncated(row) * shot->size[0] + (uint)truncated(column) : NONE;
}

// How far a sample is in front of the reading of its `pixel`. NaN if there is none.
DEVICE float clearance(const Shot *shot, GLOBAL const void *depth, uint pixel, int i, int j, int k) {
    float d = measured(shot, depth, pixel == NONE ? 0 : pixel);
    return pixel != NONE && is_reading(shot, d) ? d - posed(shot, 2, i, j, k) : NO_READING;
}

// The least or the greatest of a coordinate over a brick. Rounding never reverses an order, so it is
// exactly that of a corner.
DEVICE float extreme(const Shot *shot, uint axis, bool greatest, int x, int y, int z) {
    const float *m = shot->pose + 4 * axis;
    return posed(shot, axis, 8 * x + ((m[0] > 0) == greatest ? 7 : 0), 8 * y + ((m[1] > 0) == greatest ? 7 : 0),
                 8 * z + ((m[2] > 0) == greatest ? 7 : 0));
}

// Whether no sample of a brick is in the image.
DEVICE bool is_out_of_view(const Shot *shot, int x, int y, int z) {
    float nearest = extreme(shot, 2, false, x, y, z), furthest = extreme(shot, 2, true, x, y, z);
    bool out = furthest <= 0;
    UNROLL for (uint axis = 0; axis < 2; axis++) {
        float low = extreme(shot, axis, false, x, y, z), high = extreme(shot, axis, true, x, y, z);
        float low_z = low >= 0 ? furthest : nearest, high_z = high <= 0 ? furthest : nearest;
        out = out || (low_z > 0 && imaged(shot, axis, low, low_z) >= (float)shot->size[axis]) ||
              (high_z > 0 && imaged(shot, axis, high, high_z) < 0);
    }
    return out;
}

// Adds to a count of two words.
DEVICE void add_wide(GLOBAL uint *words, uint value) {
    if (value && atomic_add(words, value) > ~value) atomic_inc(words + 1);
}
