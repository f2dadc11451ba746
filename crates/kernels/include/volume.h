// Reading a volume's samples, of any format and with any strides.

#pragma once
#include "abi_mesh.h"
#include "common.h"

// The f32 of the same value as a sample whose bits are the lowest of `bits`.
DEVICE uint widen(Format format, uint bits) {
    uint magnitude = bits & 0x7fff;
    switch (format) {
    case FORMAT_U8: return as_uint((float)(bits & 0xff));
    case FORMAT_I8: return as_uint((float)((int)(bits << 24) >> 24));
    case FORMAT_U16: return as_uint((float)(bits & 0xffff));
    case FORMAT_I16: return as_uint((float)((int)(bits << 16) >> 16));
    case FORMAT_BF16: return bits << 16;
    case FORMAT_F16:
        // Scaling by 2^112 corrects the exponent's bias, for subnormals too. A NaN may become an
        // infinity, since neither is observed.
        return (bits & 0x8000) << 16 |
               (magnitude >= 0x7c00 ? 0x7f800000u : as_uint(as_float(magnitude << 13) * as_float(0x77800000u)));
    default: return bits;
    }
}

DEVICE bool has_bytes(const Volume *volume) {
    return volume->format == FORMAT_U8 || volume->format == FORMAT_I8;
}

DEVICE float signed_sample(const Volume *volume, uint bits) {
    return as_float(bits ^ volume->sign);
}

DEVICE long offset_of(const long *strides, const uint *at) {
    return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2];
}

// Both are on their way before either is needed.
DEVICE void two_samples(const Volume *volume, GLOBAL const void *samples, long first, long second, float *a, float *b) {
    uint2 bits;
    if (volume->format == FORMAT_F32) {
        bits = make_uint2(((GLOBAL const uint *)samples)[first], ((GLOBAL const uint *)samples)[second]);
    } else {
        if (has_bytes(volume)) bits = make_uint2(((GLOBAL const uchar *)samples)[first], ((GLOBAL const uchar *)samples)[second]);
        else bits = make_uint2(((GLOBAL const ushort *)samples)[first], ((GLOBAL const ushort *)samples)[second]);
        bits = make_uint2(widen(volume->format, bits.x), widen(volume->format, bits.y));
    }
    *a = signed_sample(volume, bits.x);
    *b = signed_sample(volume, bits.y);
}

DEVICE float sample_at(const Volume *volume, GLOBAL const void *samples, long offset) {
    float value;
    two_samples(volume, samples, offset, offset, &value, &value);
    return value;
}

// Samples are numbered in row-major order, whatever their strides.
DEVICE ulong step_along(const Volume *volume, uint axis) {
    return axis == 0 ? 1 : axis == 1 ? volume->nx : volume->plane;
}

DEVICE long stride_along(const Volume *volume, uint axis) {
    return axis == 0 ? volume->strides[0] : axis == 1 ? volume->strides[1] : volume->strides[2];
}

DEVICE void grid_position(const Volume *volume, ulong s, uint *position) {
    ulong row = s / volume->nx, z = row / volume->ny;
    position[0] = (uint)(s - row * volume->nx);
    position[1] = (uint)(row - z * volume->ny);
    position[2] = (uint)z;
}

DEVICE void to_next_row(const Volume *volume, uint *position) {
    position[0] = 0;
    if (++position[1] < volume->ny) return;
    position[1] = 0;
    position[2]++;
}
