// Writing the faces of one cell for each thread.

#pragma once
#include "volume.h"

// Each thread brings its cell's entry of CASES, or 0, and has left the vertices on the cell's edges in `vertices`,
// THREADS apart. It queues its faces' `corners`, of which there can be 15 * THREADS, and neighbouring threads then
// write them side by side. Returns their number.
DEVICE uint write_triangles(const Volume *volume, ulong triangles, IN_SHARED const uint *vertices,
                            IN_SHARED ushort *corners, IN_SHARED uint *scratch, GLOBAL uint *faces) {
    uint own = (uint)(triangles >> 60), queued;
    IN_SHARED ushort *first = corners + block_scan(3 * own, scratch, &queued);
    IN_SHARED ushort *second = first + 1 + volume->mirrored, *third = first + 2 - volume->mirrored;
    UNROLL for (uint face = 0; face < 5; face++) {
        if (face >= own) break;
        first[3 * face] = ((uint)(triangles >> 12 * face) & 15) * THREADS + THREAD;
        second[3 * face] = ((uint)(triangles >> (12 * face + 4)) & 15) * THREADS + THREAD;
        third[3 * face] = ((uint)(triangles >> (12 * face + 8)) & 15) * THREADS + THREAD;
    }
    BARRIER();
    UNROLL for (uint k = 0; k < 15; k++) {
        if (k * THREADS + THREAD >= queued) break;
        (faces + THREAD)[k * THREADS] = vertices[corners[k * THREADS + THREAD]];
    }
    return queued;
}
