// Checking the radii that a caller gives for each point.

#include "common.h"

// Copies them. A bad one becomes 0, which covers no pixel.
KERNEL check_radii(GLOBAL const float *given, uint count, GLOBAL float *radii, SCALAR(uint, fault)) {
    FOR_EACH(i, count) {
        float radius = given[i];
        bool valid = radius >= 0 && isfinite(radius * radius);
        radii[i] = valid ? radius : 0;
        if (!valid) note_fault(AT(fault), (uint)i);
    }
}

// The bits of the radius that is at fault, if one is.
KERNEL fetch_radius(GLOBAL const uint *given, SCALAR(const uint, fault), SCALAR(uint, bits)) {
    if (THREAD == 0 && *AT(fault)) *AT(bits) = given[~*AT(fault)];
}
