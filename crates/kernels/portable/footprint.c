// Points that cover one pixel each are drawn as small discs at their pixels' centres.

#include "discs.h"

// A position outside the image moves well away from it.
DEVICE float snapped(Axis axis, float position) {
    float line = floor(((axis.half_span - position) * (float)axis.pixels) / axis.span);
    if (line >= 0 && line < (float)axis.pixels) return centre(axis, axis.pixels - 1 - (uint)line);
    return isfinite(position) ? 4 * axis.span : position;
}

KERNEL snap_points(Scene scene, GLOBAL const float *points, GLOBAL float *moved) {
    FOR_EACH(i, scene.points) {
        Disc disc;
        read_disc(&scene, points, 0, (uint)i, &disc);
        moved[3 * i] = snapped(scene.x, disc.x);
        moved[3 * i + 1] = snapped(scene.y, disc.y);
        moved[3 * i + 2] = disc.z;
    }
}

// The distances of the points where they really are.
KERNEL measure_fragments(Scene scene, GLOBAL const float *points, GLOBAL const uint *indices, ulong slots,
                         GLOBAL uint *distance2) {
    FOR_EACH(slot, slots) {
        if (indices[slot] == NONE) continue;
        Disc disc;
        read_disc(&scene, points, 0, indices[slot], &disc);
        distance2[slot] = describe(&scene, points, indices[slot], snapped(scene.x, disc.x), snapped(scene.y, disc.y)).z;
    }
}
