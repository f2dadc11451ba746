// Unit vectors.

#pragma once
#include "real.h"

// Scales a vector to length 1 in place, and says whether that gave finite numbers.
#define DEFINE_NORMALISE(name, type)                                          \
    DEVICE bool name(type *v) {                                               \
        type largest = fmax(fmax(fabs(v[0]), fabs(v[1])), fabs(v[2]));        \
        UNROLL for (uint i = 0; i < 3; i++) v[i] = v[i] / largest;            \
        type length = sqrt((v[0] * v[0] + v[1] * v[1]) + v[2] * v[2]);        \
        UNROLL for (uint i = 0; i < 3; i++) v[i] = v[i] / length;             \
        return isfinite(v[0]) && isfinite(v[1]) && isfinite(v[2]);            \
    }
DEFINE_NORMALISE(normalise_floats, float)
DEFINE_NORMALISE(normalise_reals, real)
