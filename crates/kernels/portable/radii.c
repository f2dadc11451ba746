// Checking the radii that a caller gives for each point.

#include "common.h"

KERNEL check_radii(GLOBAL const float *radii, uint count, SCALAR(uint, fault)) {
    FOR_EACH(i, count) {
        float radius = radii[i];
        if (!(radius >= 0 && isfinite(radius * radius))) note_fault(AT(fault), (uint)i);
    }
}
