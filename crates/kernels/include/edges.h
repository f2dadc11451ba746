// Numbering the vertices on the edges that `mesh_count` found.

#pragma once
#include "bitmap.h"
#include "volume.h"

typedef struct {
    GLOBAL const uint2 *bitmap;
    GLOBAL const long *tile_starts;
    GLOBAL const uint4 *edges;
    GLOBAL const long *vertex_starts;
} Vertices;

DEVICE uint vertices_below(uint4 edges, uint bit) {
    uint below = (1u << bit) - 1;
    return popcount(edges.x & below) + popcount(edges.y & below) + popcount(edges.z & below);
}

// Bit `axis` is set if the edge from this sample along that axis has a vertex.
DEVICE uint axes_at(uint4 edges, uint bit) {
    return (edges.x >> bit & 1) | (edges.y >> bit & 1) << 1 | (edges.z >> bit & 1) << 2;
}

// The vertex on the edge from sample `s` along `axis`, or NONE. The word of `s` must be listed.
DEVICE uint vertex_on(const Vertices *vertices, ulong s, uint axis) {
    uint i = rank(vertices->bitmap, vertices->tile_starts, (uint)(s / 32)), bit = s % 32;
    uint4 edges = vertices->edges[i];
    uint axes = axes_at(edges, bit);
    uint number = (uint)vertices->vertex_starts[i / THREADS] + edges.w + vertices_below(edges, bit) +
                  popcount(axes & ((1u << axis) - 1));
    return axes >> axis & 1 ? number : NONE;
}

// The last thread whose start is at most `n`.
DEVICE uint owner_of(IN_SHARED const uint *starts, uint n) {
    uint owner = 0;
    UNROLL for (uint step = THREADS / 2; step; step /= 2) if (starts[owner + step] <= n) owner += step;
    return owner;
}
