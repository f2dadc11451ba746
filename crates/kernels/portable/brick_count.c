// Finding and counting the surface of a sparse volume. See `bricks.h`.

#include "bricks.h"
#include "counting.h"

#define FIRST_COLUMN 0x01010101u
#define LAST_COLUMN 0x80808080u
#define FIRST_ROW 0xffu
#define LAST_ROW 0xff000000u

// Of the 27 samples around one, numbered x + 3y + 9z, its own is the middle one. A cell's corner is this far from
// its lowest.
#define MIDDLE 13
#define STEP_TO(corner) ((corner) % 2 + (corner) / 2 % 2 * 3 + (corner) / 4 * 9)

// The `sides` of the word that is `x` bricks, `y` words and `z` planes from `word`. Nothing is observed in a gap.
DEVICE uint2 sides_beside(GLOBAL const uint *links, GLOBAL const uint2 *sides, uint word, int x, int y, int z) {
    y += word % 2;
    z += word / 2 % 8;
    uint brick = linked(link_of(links, word / BRICK_WORDS, y >> 1, z >> 3), x);
    return brick == NONE ? make_uint2(0, 0) : sides[BRICK_WORDS * brick + 2 * (z & 7) + (y & 1)];
}

// The bits of the samples one step along x or y from those of a word, given the next word that way.
DEVICE uint bits_ahead(uint own, uint next, uint axis) {
    uint last = axis ? LAST_ROW : LAST_COLUMN;
    return (own >> (axis ? 8 : 1) & ~last) | (next << (axis ? 24 : 7) & last);
}

DEVICE uint bits_behind(uint own, uint previous, uint axis) {
    uint first = axis ? FIRST_ROW : FIRST_COLUMN;
    return (own << (axis ? 8 : 1) & ~first) | (previous >> (axis ? 24 : 7) & first);
}

// Each of the eight `corners` has the inside bits of that corner of a word's cells.
DEVICE uint case_among(const uint *corners, uint bit) {
    uint number = 0;
    UNROLL for (uint corner = 0; corner < 8; corner++) number |= (corners[corner] >> bit & 1) << corner;
    return number;
}

// Turns the words around one into the bits of the samples around each of its own.
DEVICE void align_around(uint *bits) {
    UNROLL for (uint axis = 0; axis < 2; axis++) {
        UNROLL for (uint line = 0; line < 9; line++) {
            uint step = axis ? 3 : 1, middle = axis ? line / 3 * 9 + 3 + line % 3 : 3 * line + 1;
            bits[middle - step] = bits_behind(bits[middle], bits[middle - step], axis);
            bits[middle + step] = bits_ahead(bits[middle], bits[middle + step], axis);
        }
    }
}

// The samples of `word` that are this `corner` of a cell within the box.
DEVICE uint within_box(const BrickBox *box, uint4 origin, uint word, uint corner) {
    uint on_x = corner & 1 ? (origin.x == 0 ? FIRST_COLUMN : 0) : origin.x + 1 == box->size[0] ? LAST_COLUMN : 0;
    uint row = 2 * origin.y + word % 2, plane = 8 * origin.z + word / 2 % 8;
    uint on_y = corner & 2 ? (row == 0 ? FIRST_ROW : 0) : row + 1 == 2 * box->size[1] ? LAST_ROW : 0;
    bool on_z = corner & 4 ? plane == 0 : plane + 1 == 8 * box->size[2];
    return on_z ? 0 : ~(on_x | on_y);
}

DEVICE uint count_faces(const uint *corners, uint cells) {
    uint x[4], y[4], z[4], rest;
    UNROLL for (uint i = 0; i < 4; i++) {
        x[i] = corners[2 * i] ^ corners[2 * i + 1];
        y[i] = corners[i + (i & 2)] ^ corners[i + (i & 2) + 2];
        z[i] = corners[i] ^ corners[i + 4];
    }
    uint faces = count_simple_faces(x, y, z, cells, &rest);
    for (; rest; rest &= rest - 1) faces += (uint)(CASES[case_among(corners, lowest_bit(rest))] >> 60);
    return faces;
}

// What the surface has in one word: its edges with vertices along each axis and its cells with faces, and how
// many faces it has and how many cells it loses.
typedef struct {
    uint along[3], cells, faces, lost;
} Found;

// Each sample is looked at as each corner of a cell. A lost cell counts at its first observed corner, since its
// lowest may lie in a gap.
DEVICE void find_surface(const BrickBox *box, GLOBAL const uint *links, GLOBAL const uint2 *sides, uint4 origin,
                         uint word, Found *found) {
    uint in[27], out[27], corners[8];
    UNROLL for (int i = 0; i < 27; i++) {
        uint2 beside = sides_beside(links, sides, word, i % 3 - 1, i / 3 % 3 - 1, i / 9 - 1);
        in[i] = beside.x;
        out[i] = beside.y;
    }
    align_around(in);
    align_around(out);
    UNROLL for (uint own = 0; own < 8; own++) {
        uint some_in = 0, some_out = 0, whole = NONE, is_first = in[MIDDLE] | out[MIDDLE];
        UNROLL for (uint corner = 0; corner < 8; corner++) {
            uint i = MIDDLE - STEP_TO(own) + STEP_TO(corner);
            some_in |= in[i];
            some_out |= out[i];
            whole &= in[i] | out[i];
            if (corner < own) is_first &= ~(in[i] | out[i]);
        }
        found->lost += popcount(some_in & some_out & ~whole & is_first & within_box(box, origin, word, own));
        if (own == 0) found->cells = some_in & some_out & whole;
        UNROLL for (uint axis = 0; axis < 3; axis++) found->along[axis] |= own >> axis & 1 ? 0 : whole;
    }
    UNROLL for (uint corner = 0; corner < 8; corner++) corners[corner] = in[MIDDLE + STEP_TO(corner)];
    UNROLL for (uint axis = 0; axis < 3; axis++) found->along[axis] &= corners[0] ^ corners[1 << axis];
    found->faces = count_faces(corners, found->cells);
}

// A block takes a tile. `active` gets each word's cells with faces, and `tile_counts` three arrays: vertices,
// faces and cells.
KERNEL_FOR(4)
brick_count(BrickBox bounds, GLOBAL const uint *links, GLOBAL const uint2 *sides, GLOBAL const uint4 *origins,
            GLOBAL uint4 *edges, GLOBAL uint *active, GLOBAL uint4 *chunks, SCALAR(uint, chunk_count),
            GLOBAL uint *tile_counts, SCALAR(WideCount, lost)) {
    SHARED ulong scratch[SCAN_SCRATCH];
    uint word = BLOCK * THREADS + THREAD;
    Found found = {{0, 0, 0}, 0, 0, 0};
    if (word / BRICK_WORDS < bounds.bricks && (sides[word].x | sides[word].y)) {
        find_surface(&bounds, links, sides, origins[word / BRICK_WORDS], word, &found);
    }
    // A sample has at most 3 vertices, 5 faces and 7 lost cells, so each sum fits 16 bits.
    uint vertices = popcount(found.along[0]) + popcount(found.along[1]) + popcount(found.along[2]);
    ulong sums, counts = (vertices | found.faces << 16) | (ulong)(popcount(found.cells) | found.lost << 16) << 32;
    ulong before = block_scan64(counts, scratch, &sums);
    edges[word] = make_uint4(found.along[0], found.along[1], found.along[2], (ushort)before);
    active[word] = found.cells;
    // A word that passes a multiple of `spacing` begins a chunk, so it may begin up to 31 cells early.
    uint spacing = THREADS - 32, cells_before = (ushort)(before >> 32), early = spacing - 1 - (cells_before + spacing - 1) % spacing;
    if (early < popcount(found.cells)) {
        chunks[atomic_inc(AT(chunk_count))] = make_uint4(word, early + spacing, (ushort)(before >> 16), cells_before);
    }
    if (THREAD < 3) tile_counts[THREAD * BLOCKS + BLOCK] = (ushort)(sums >> 16 * THREAD);
    if (THREAD == 3) add_wide(AT(lost), (uint)(sums >> 48));
}
