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

#pragma once
#include "edges.h"

#define BRICK_WORDS 16
#define FIRST_COLUMN 0x01010101u
#define LAST_COLUMN 0x80808080u

// Each step is -1, 0 or 1.
DEVICE uint link_of(GLOBAL const uint *links, uint brick, int y, int z) {
    return links[9 * brick + 3 * (z + 1) + (y + 1)];
}

// The brick `x` steps from the middle of a link's row, or NONE.
DEVICE uint linked(uint link, int x) {
    return link >> (x + 1) & 1 ? (link >> 3) + popcount(link & ((1u << (x + 1)) - 1)) : NONE;
}

// The `sides` of the word that is `x` bricks, `y` words and `z` planes from `word`. Nothing is observed in a gap.
DEVICE uint2 sides_beside(GLOBAL const uint *links, GLOBAL const uint2 *sides, uint word, int x, int y, int z) {
    y += word % 2;
    z += word / 2 % 8;
    uint brick = linked(link_of(links, word / BRICK_WORDS, y >> 1, z >> 3), x);
    return brick == NONE ? make_uint2(0, 0) : sides[BRICK_WORDS * brick + 2 * (z & 7) + (y & 1)];
}

// The bits of the samples one step along x or y from those of a word, given the next word that way.
DEVICE uint bits_ahead(uint own, uint next, uint axis) {
    return axis == 0 ? (own >> 1 & ~LAST_COLUMN) | (next << 7 & LAST_COLUMN) : own >> 8 | next << 24;
}

DEVICE uint bits_behind(uint own, uint previous, uint axis) {
    return axis == 0 ? (own << 1 & ~FIRST_COLUMN) | (previous >> 7 & FIRST_COLUMN) : own << 8 | previous >> 24;
}

// Each of the eight `corners` has the inside bits of that corner of a word's cells.
DEVICE uint case_among(const uint *corners, uint bit) {
    uint number = 0;
    UNROLL for (uint corner = 0; corner < 8; corner++) number |= (corners[corner] >> bit & 1) << corner;
    return number;
}

// The sample of a word that has its vertex number `n`.
DEVICE uint bit_holding(uint4 edges, uint n) {
    uint bit = 0;
    UNROLL for (uint step = 16; step; step /= 2) if (vertices_below(edges, bit + step) <= n) bit += step;
    return bit;
}

// The vertex on the edge from sample `s` of a brick along `axis`, or NONE.
DEVICE uint vertex_on(GLOBAL const uint4 *edges, GLOBAL const long *starts, uint brick, uint s, uint axis) {
    uint word = BRICK_WORDS * brick + s / 32;
    uint4 own = edges[word];
    uint first = (uint)starts[word / THREADS] + own.w + vertices_below(own, s % 32), axes = axes_at(own, s % 32);
    return axes >> axis & 1 ? first + popcount(axes & ((1u << axis) - 1)) : NONE;
}

// The x, y and z of sample `s` of the brick at `origin`. The volume's index offset is that of the box.
DEVICE void index_in_brick(const Volume *volume, uint4 origin, uint s, int *index) {
    index[0] = volume->index_offset[0] + (int)(8 * origin.x + s % 8);
    index[1] = volume->index_offset[1] + (int)(8 * origin.y + s / 8 % 8);
    index[2] = volume->index_offset[2] + (int)(8 * origin.z + s / 64);
}
