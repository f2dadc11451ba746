// A mesh as loose triangles.
//
// Variants: F64

#include "unit.h"

KERNEL mesh_triangles(GLOBAL const real *positions, GLOBAL const uint *faces, uint count,
                      GLOBAL real *corners, GLOBAL float *normals) {
    FOR_EACH(face, count) {
        real p[9], u[3], v[3], n[3];
        UNROLL for (uint i = 0; i < 9; i++) {
            corners[9 * face + i] = p[i] = positions[3 * (ulong)faces[3 * face + i / 3] + i % 3];
        }
        UNROLL for (uint i = 0; i < 3; i++) {
            u[i] = p[3 + i] - p[i];
            v[i] = p[6 + i] - p[i];
        }
        UNROLL for (uint i = 0; i < 3; i++) {
            n[i] = u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3];
        }
        bool finite = normalise_reals(n);
        UNROLL for (uint i = 0; i < 3; i++) normals[3 * face + i] = finite ? (float)n[i] : 0.0f;
    }
}
