// The surface that `mesh_count` found, and the numbers of its vertices.
//
// Each word with a change of sign among its cells' corners has
// `edges`: those with vertices along x, y and z, and the vertices
// before them in their tile (w). A tile lists its words with vertices or faces in its first slots of
// `listed`, and their cells with faces in `active`. A chunk is a block's work: up to THREADS slots
// from x. It has their number and, in the high half, their vertices (y), and its tile's faces (z) and
// cells (w) before it. `starts` holds the scans of the tiles' vertices, faces and cells.

#pragma once
#include "signs.h"

DEVICE uint vertices_below(uint4 edges, uint bit) {
    uint below = (1u << bit) - 1;
    return popcount(edges.x & below) + popcount(edges.y & below) + popcount(edges.z & below);
}

// Bit `axis` is set if the edge from this sample along that axis has a vertex.
DEVICE uint axes_at(uint4 edges, uint bit) {
    return (edges.x >> bit & 1) | (edges.y >> bit & 1) << 1 | (edges.z >> bit & 1) << 2;
}

// The number of the first vertex on the edges from sample `bit` of `word`, and their `axes`. Both are
// arbitrary unless the word has edges.
DEVICE uint first_vertex_at(GLOBAL const uint4 *edges, GLOBAL const long *starts, uint word, uint bit, uint *axes) {
    uint4 own = edges[word];
    *axes = axes_at(own, bit);
    return (uint)starts[word / SURFACE_TILE] + own.w + vertices_below(own, bit);
}
