// `real` is the type of the coordinates, which the variant F64 chooses.

#pragma once
#include "common.h"

#if F64
typedef double real;
#define REAL_BITS 64
#define real_from_bits(bits) as_double(bits)
#define bits_of_real(value) as_ulong(value)
#define CANONICAL_NAN 0x7ff8000000000000ul
#else
typedef float real;
#define REAL_BITS 32
#define real_from_bits(bits) as_float((uint)(bits))
#define bits_of_real(value) ((ulong)as_uint(value))
#define CANONICAL_NAN 0x7fc00000u
#endif

DEVICE real canonical(real value) {
    return isnan(value) ? real_from_bits(CANONICAL_NAN) : value;
}

// One row of a 3 x 4 matrix, given as the bits of reals, applied to a point.
DEVICE real affine_row(ulong m0, ulong m1, ulong m2, ulong m3, real x, real y, real z) {
    return ((real_from_bits(m0) * x + real_from_bits(m1) * y) + real_from_bits(m2) * z) +
           real_from_bits(m3);
}
