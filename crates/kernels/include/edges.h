// The surface that `mesh_count` found, and the numbers of its vertices.
//
// A tile lists some of its words in its first slots of `listed`, among them all with a change of sign among
// their cells' corners. A slot has the word's cells with faces in `active`, and its `edges`: those with
// vertices along x, y and z, and the vertices before them in their tile (w). Slots lie side by side
// because a thin surface's words are far apart, and each would cost a trip to memory of its own. For each
// TILE_WORDS_EACH words, `ranks` flags those that are listed and has, in the high half, the tile's before them.
//
// A chunk is a block's work: up to THREADS slots from x. It has their number and, in the high half, their
// vertices (y), and its tile's faces (z) and cells (w) before it. `starts` holds the scans of the tiles'
// vertices, faces and cells.

#pragma once
#include "signs.h"

typedef struct {
    GLOBAL const uint *ranks;
    GLOBAL const uint4 *edges;
    GLOBAL const long *starts;
} Surface;

// For a word that is not listed, it is the slot that the tile's next would have.
DEVICE uint slot_of(const Surface *surface, uint word) {
    uint rank = surface->ranks[word / TILE_WORDS_EACH];
    return word / SURFACE_TILE * SURFACE_TILE + (rank >> 16) + popcount(rank & ((1u << word % TILE_WORDS_EACH) - 1));
}

DEVICE uint vertices_below(uint4 edges, uint bit) {
    uint below = (1u << bit) - 1;
    return popcount(edges.x & below) + popcount(edges.y & below) + popcount(edges.z & below);
}

// Bit `axis` is set if the edge from this sample along that axis has a vertex.
DEVICE uint axes_at(uint4 edges, uint bit) {
    return (edges.x >> bit & 1) | (edges.y >> bit & 1) << 1 | (edges.z >> bit & 1) << 2;
}

// The number of the first vertex on the edges from sample `bit` of `word`, and their `axes`. Both are
// arbitrary unless the word is listed.
DEVICE uint first_vertex_at(const Surface *surface, uint word, uint bit, uint *axes) {
    uint4 own = surface->edges[slot_of(surface, word)];
    *axes = axes_at(own, bit);
    return (uint)surface->starts[word / SURFACE_TILE] + own.w + vertices_below(own, bit);
}
