// Counting the surface of a sparse volume, and writing its faces. See `bricks.h`.

#include "bricks.h"
#include "counting.h"

// Of the 27 samples around one, numbered x + 3y + 9z, its own is the middle one. A cell's corner is this far from
// its lowest.
#define MIDDLE 13
#define STEP_TO(corner) ((corner) % 2 + (corner) / 2 % 2 * 3 + (corner) / 4 * 9)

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
    uint on_y = corner & 2 ? (row == 0 ? 0xffu : 0) : row + 1 == 2 * box->size[1] ? 0xff000000u : 0;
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
            GLOBAL uint4 *edges, GLOBAL uint *active, GLOBAL uint *tile_counts, SCALAR(WideCount, lost)) {
    SHARED ulong scratch[SCAN_SCRATCH];
    uint word = BLOCK * THREADS + THREAD;
    Found found = {{0, 0, 0}, 0, 0, 0};
    if (word / BRICK_WORDS < bounds.bricks && (sides[word].x | sides[word].y)) {
        find_surface(&bounds, links, sides, origins[word / BRICK_WORDS], word, &found);
    }
    // A sample has at most 3 vertices, 5 faces and 7 lost cells, so each sum fits 16 bits.
    uint vertices = popcount(found.along[0]) + popcount(found.along[1]) + popcount(found.along[2]);
    ulong sums, counts = (vertices | found.faces << 16) | (ulong)(popcount(found.cells) | found.lost << 16) << 32;
    uint before = (ushort)block_scan64(counts, scratch, &sums);
    edges[word] = make_uint4(found.along[0], found.along[1], found.along[2], before);
    active[word] = found.cells;
    if (THREAD < 3) tile_counts[THREAD * BLOCKS + BLOCK] = (ushort)(sums >> 16 * THREAD);
    if (THREAD == 3) add_wide(AT(lost), (uint)(sums >> 48));
}

// The inside bits of the corners of a word's cells.
DEVICE void find_corners(GLOBAL const uint *links, GLOBAL const uint2 *sides, uint word, uint *corners) {
    UNROLL for (int i = 0; i < 8; i++) corners[i] = sides_beside(links, sides, word, i % 2, i / 2 % 2, i / 4).x;
    UNROLL for (uint axis = 0; axis < 2; axis++) {
        UNROLL for (uint i = 0; i < 8; i++) {
            if (i >> axis & 1) corners[i] = bits_ahead(corners[i ^ 1 << axis], corners[i], axis);
        }
    }
}

// The vertex on one of the twelve edges of cell `s` of a brick.
DEVICE uint vertex_of_cell(GLOBAL const uint *links, GLOBAL const uint4 *edges, GLOBAL const long *starts,
                           uint brick, uint s, uint edge) {
    // Each edge has four bits in these.
    const ulong lower_corners = 0x654432211000ul, axes = 0x011022021210ul;
    uint corner = (uint)(lower_corners >> 4 * edge);
    uint x = s % 8 + (corner & 1), y = s / 8 % 8 + (corner >> 1 & 1), z = s / 64 + (corner >> 2 & 1);
    if ((x | y | z) & 8) brick = linked(link_of(links, brick, y / 8, z / 8), x / 8);
    return vertex_on(edges, starts, brick, z % 8 * 64 + y % 8 * 8 + x % 8, (uint)(axes >> 4 * edge) & 3);
}

// A block takes a tile. In each round a thread queues the faces of one cell, and neighbouring threads then write
// their corners side by side.
KERNEL_FOR(8)
brick_faces(Volume volume, GLOBAL const uint *links, GLOBAL const uint2 *sides, GLOBAL const uint4 *origins,
            GLOBAL const uint4 *edges, GLOBAL const uint *active, GLOBAL const long *starts, GLOBAL uint *faces,
            OPTIONAL GLOBAL uint *cells, OPTIONAL GLOBAL uint *face_counts) {
    SHARED uint corners_of_word[8][THREADS], cells_of_word[THREADS], firsts[THREADS], scratch[SCAN_SCRATCH];
    SHARED uint queue[5 * THREADS];     // of faces, as a cell of the tile << 12 | its three edges
    uint own = active[BLOCK * THREADS + THREAD], corners[8], total, first_brick = BLOCK * (THREADS / BRICK_WORDS);
    ulong first_cell = starts[2 * (BLOCKS + 1) + BLOCK];
    faces += 3 * starts[BLOCKS + 1 + BLOCK];
    if (own) {
        find_corners(links, sides, BLOCK * THREADS + THREAD, corners);
        UNROLL for (uint i = 0; i < 8; i++) corners_of_word[i][THREAD] = corners[i];
    }
    cells_of_word[THREAD] = own;
    firsts[THREAD] = block_scan(popcount(own), scratch, &total);
    BARRIER();
    for (uint round = 0; round < total; round += THREADS) {
        uint n = round + THREAD, cell = 0, queued;
        ulong triangles = 0;
        if (n < total) {
            uint owner = owner_of(firsts, n);
            cell = 32 * owner + bit_holding(make_uint4(cells_of_word[owner], 0, 0, 0), n - firsts[owner]);
            UNROLL for (uint i = 0; i < 8; i++) corners[i] = corners_of_word[i][owner];
            triangles = CASES[case_among(corners, cell % 32)];
        }
        uint count = (uint)(triangles >> 60), place = block_scan(count, scratch, &queued);
        if (cells && n < total) {
            int index[3];
            index_in_brick(&volume, origins[first_brick + cell / 512], cell % 512, index);
            UNROLL for (uint axis = 0; axis < 3; axis++) cells[3 * (first_cell + n) + axis] = index[axis];
            face_counts[first_cell + n] = count;
        }
        for (uint face = 0; face < count; face++) queue[place + face] = cell << 12 | ((uint)(triangles >> 12 * face) & 0xfff);
        BARRIER();
        for (uint k = THREAD; k < 3 * queued; k += THREADS) {
            uint face = queue[k / 3], corner = volume.mirrored && k % 3 ? 3 - k % 3 : k % 3;
            faces[k] = vertex_of_cell(links, edges, starts, first_brick + (face >> 21), face >> 12 & 511, face >> 4 * corner & 15);
        }
        faces += 3 * queued;
    }
}
