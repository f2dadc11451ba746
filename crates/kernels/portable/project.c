// World points to the rasterizer's frame.
//
// Variants: F64

#include "abi_rasterize.h"
#include "real.h"

DEVICE float narrow(real value) {
    return isnan(value) ? as_float(0x7fc00000u) : (float)value;
}

KERNEL project(Camera camera, GLOBAL const real *points, GLOBAL float *projected) {
    FOR_EACH(i, camera.points) {
        GLOBAL const real *point = points + (long)i * camera.row_stride;
        real x = point[0], y = point[camera.column_stride], z = point[2 * camera.column_stride];
        real posed[3];
        UNROLL for (uint row = 0; row < 3; row++) {
            const ulong *m = camera.pose + 4 * row;
            posed[row] = affine_row(m[0], m[1], m[2], m[3], x, y, z);
        }
        UNROLL for (uint axis = 0; axis < 2; axis++) {
            real across = camera.perspective ? posed[axis] / posed[2] : posed[axis];
            projected[3 * i + axis] =
                narrow(real_from_bits(camera.scale[axis]) * across + real_from_bits(camera.shift[axis]));
        }
        projected[3 * i + 2] = narrow(posed[2]);
    }
}
