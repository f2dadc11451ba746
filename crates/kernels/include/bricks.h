// A sparse volume. Kernels call its blocks of 8 x 8 x 8 samples bricks, since a block is made of threads.
//
// Bricks are numbered in key order. Each has 16 words of bits, so a word is four rows of one plane, and a tile is
// THREADS words. For each word, `sides` has the observed samples that are inside (x) and outside (y), and `edges`
// has those with vertices along x, y and z and the vertices before them in their tile (w). `starts` holds the
// scans of the tiles' vertices, faces and cells.
//
// `origins` has each brick's position in the box, and its place in the caller's arrays (w). Neighbours along x are
// neighbours in key order, so one link describes a row of three: which are there, and three bits up the number of
// the first that is. A brick has nine links, for the rows around it.
//
// A chunk is the whole words, from x on within one tile, that together have at most y cells with faces. That is
// never more than THREADS. Its tile has z faces and w cells before it.

#pragma once
#include "edges.h"

#define BRICK_WORDS 16

// Each step is -1, 0 or 1.
DEVICE uint link_of(GLOBAL const uint *links, uint brick, int y, int z) {
    return links[9 * brick + 3 * (z + 1) + (y + 1)];
}

// The brick `x` steps from the middle of a link's row, or NONE.
DEVICE uint linked(uint link, int x) {
    return link >> (x + 1) & 1 ? (link >> 3) + popcount(link & ((1u << (x + 1)) - 1)) : NONE;
}

// The sample of a word that has its vertex number `n`.
DEVICE uint bit_holding(uint4 edges, uint n) {
    uint bit = 0;
    UNROLL for (uint step = 16; step; step /= 2) if (vertices_below(edges, bit + step) <= n) bit += step;
    return bit;
}

// The x, y and z of sample `s` of the brick at `origin`. The volume's index offset is that of the box.
DEVICE void index_in_brick(const Volume *volume, uint4 origin, uint s, int *index) {
    index[0] = volume->index_offset[0] + (int)(8 * origin.x + s % 8);
    index[1] = volume->index_offset[1] + (int)(8 * origin.y + s / 8 % 8);
    index[2] = volume->index_offset[2] + (int)(8 * origin.z + s / 64);
}
