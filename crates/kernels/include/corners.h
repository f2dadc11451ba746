// Writing the faces of one cell for each thread.

#pragma once
#include "volume.h"

// A cell has twelve edges. An odd pitch spreads both a cell's edges and an edge's cells over the banks.
#define EDGE_PITCH 13

typedef struct {
    uint vertices[EDGE_PITCH * THREADS];    // on the edges of each thread's cell
    uint faces[5 * THREADS];                // as the cell's place in `vertices` << 12 | three edges
} TriangleSpace;

// Each thread brings its cell's entry of CASES, or 0, and has left the vertices on the cell's edges in `space`. It
// queues its faces, and neighbouring threads then write their corners side by side. Returns the number of those.
DEVICE uint write_triangles(const Volume *volume, ulong triangles, IN_SHARED TriangleSpace *space,
                            IN_SHARED uint *scratch, GLOBAL uint *faces) {
    uint own = (uint)(triangles >> 60), queued;
    IN_SHARED uint *next = space->faces + block_scan(own, scratch, &queued);
    UNROLL for (uint face = 0; face < 5; face++) {
        if (face < own) next[face] = EDGE_PITCH * THREAD << 12 | ((uint)(triangles >> 12 * face) & 0xfff);
    }
    BARRIER();
    // The threads that make no whole face sit out, so that each of the others keeps its corner.
    uint step = THREADS / 3, first = THREAD < 3 * step ? THREAD / 3 : queued, corner = THREAD % 3;
    uint shift = 4 * (volume->mirrored && corner ? 3 - corner : corner);
    UNROLL for (uint k = 0; k * step < 5 * THREADS; k++) {
        if (first + k * step >= queued) break;
        uint face = space->faces[first + k * step];
        (faces + THREAD)[3 * k * step] = space->vertices[(face >> 12) + (face >> shift & 15)];
    }
    return 3 * queued;
}
