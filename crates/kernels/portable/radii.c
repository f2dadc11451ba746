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
