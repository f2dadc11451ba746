// World points to the rasterizer's frame.
//
// Variants: F64

#include "cameras.h"
#include "rows.h"

DEVICE float narrow(real value) {
    return isnan(value) ? as_float(0x7fc00000u) : (float)value;
}

// `splits` says where each camera's rows begin, if there are several.
KERNEL project(Projection job, GLOBAL const Camera *cameras, OPTIONAL GLOBAL const long *splits,
               GLOBAL const real *points, GLOBAL float *projected) {
    FOR_EACH(i, job.rows) {
        uint number = row_of(splits, job.cameras, (uint)i, job.rows);
        GLOBAL const Camera *camera = cameras + number;
        Seen seen;
        see(&job, camera, points, point_of(&job, number, (uint)i), &seen);
        UNROLL for (uint axis = 0; axis < 2; axis++) {
            projected[3 * i + axis] =
                narrow(real_from_bits(camera->scale[axis]) * seen.across[axis] + real_from_bits(camera->shift[axis]));
        }
        projected[3 * i + 2] = narrow(seen.posed[2]);
    }
}
