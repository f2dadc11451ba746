// Reading a volume's samples, and the two bits that stand for each.
//
// Bit `s` of `inside` and `observed` belongs to sample `s` in row-major order; rows are not padded.
// A cell has the number of its lowest sample.

#pragma once
#include "common.h"

DEVICE float signed_sample(const Volume *volume, uint bits) {
    return as_float(bits ^ volume->sign);
}

DEVICE ulong step_along(const Volume *volume, uint axis) {
    return axis == 0 ? 1 : axis == 1 ? volume->nx : volume->plane;
}

DEVICE float sample_at(const Volume *volume, GLOBAL const uint *samples, ulong s) {
    return signed_sample(volume, samples[s << volume->interleaved]);
}

// At least 33 bits, from `offset` samples after the first of `word`. Reads past an end stay inside
// the array; the cells that they would describe do not exist.
DEVICE ulong window(const Volume *volume, GLOBAL const uint *bits, uint word, long offset) {
    uint first = word + (uint)(offset >> 5), last = volume->words - 1;
    return ((ulong)bits[min(first + 1, last)] << 32 | bits[min(first, last)]) >> (uint)(offset & 31);
}

// The four rows of samples that the 32 cells from `offset` samples after `word` touch.
typedef struct {
    ulong row[4];
} Corners;

DEVICE Corners corners_at(const Volume *volume, GLOBAL const uint *bits, uint word, long offset) {
    Corners corners;
    UNROLL for (uint row = 0; row < 4; row++) {
        long step = (row & 1 ? volume->nx : 0) + (row & 2 ? volume->plane : 0);
        corners.row[row] = window(volume, bits, word, offset + step);
    }
    return corners;
}

DEVICE uint with_all_corners(Corners corners) {
    ulong every = corners.row[0] & corners.row[1] & corners.row[2] & corners.row[3];
    return (uint)(every & every >> 1);
}

DEVICE uint with_mixed_corners(Corners corners) {
    ulong some = corners.row[0] | corners.row[1] | corners.row[2] | corners.row[3];
    return (uint)(some | some >> 1) & ~with_all_corners(corners);
}

DEVICE uint case_of(Corners corners, uint bit) {
    uint number = 0;
    UNROLL for (uint row = 0; row < 4; row++) number |= ((uint)(corners.row[row] >> bit) & 3) << 2 * row;
    return number;
}

DEVICE void grid_position(const Volume *volume, ulong s, uint *position) {
    ulong row = s / volume->nx, z = row / volume->ny;
    position[0] = (uint)(s - row * volume->nx);
    position[1] = (uint)(row - z * volume->ny);
    position[2] = (uint)z;
}

#define FACE_COUNT(cases, number) (cases)[(number) * CASE_ENTRIES + CASE_ENTRIES - 1]
