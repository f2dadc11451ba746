// Writing the faces of one chunk.

#pragma once
#include "cases.h"
#include "corners.h"
#include "edges.h"

// With OpenCL's scratch this all but fills the 32 KiB that a device may have.
typedef struct {
    uint4 rows[THREADS];            // each word's corners, but for their last column
    uint4 words[THREADS];           // its number (x), and the slots of the words in which its other rows begin
    TriangleSpace triangles;
    uint scratch[SCAN_SCRATCH];
    ushort cells[CHUNK_WEIGHT + 128];    // as a word's place << 5 | a bit
    uchar flags[THREADS];           // each row's last column and, four bits up, whether its word is listed
} FaceSpace;

// The first vertex on the edges from the lower sample of one `row` of a cell's corners (x), and which axes
// have a vertex there and, three bits up, at the next sample (y). The row's first word has `slot` if it `is_listed`.
// There is no branch, so the rows' reads overlap.
DEVICE uint2 read_row(const Volume *volume, const Surface *surface, uint word, uint bit, uint row, uint slot,
                      uint is_listed) {
    uint at = bit + (uint)step_to_row(volume, row) % 32;
    word += (uint)(step_to_row(volume, row) / 32) + at / 32;
    if (at >= 32) slot = word % SURFACE_TILE ? slot + is_listed : word;
    at %= 32;
    uint after = (at + 1) % 32;
    uint4 own = surface->edges[slot];
    if (after == 0) slot = (word + 1) % SURFACE_TILE ? slot + 1 : word + 1;
    uint2 next = row == 3 ? make_uint2(0, 0) : *(GLOBAL const uint2 *)(surface->edges + slot);
    uint first = (uint)surface->starts[word / SURFACE_TILE] + own.w + vertices_below(own, at);
    return make_uint2(first, axes_at(own, at) | (next.x >> after & 1) << 3 | (next.y >> after & 1) << 4);
}

// Leaves the vertices on a queued cell's edges in the thread's part of `space`, by their lower corner and then by axis.
DEVICE void number_edges(const Volume *volume, const Surface *surface, uint first_slot, uint cell,
                         IN_SHARED FaceSpace *space) {
    uint4 held = space->words[cell / 32];
    uint word = held.x, slots[4] = {first_slot + cell / 32, held.y, held.z, held.w}, listed = space->flags[cell / 32] >> 4;
    uint2 rows[4];
    UNROLL for (uint row = 0; row < 4; row++) {
        rows[row] = read_row(volume, surface, word, cell % 32, row, slots[row], listed >> row & 1);
    }
    IN_SHARED uint *vertices = space->triangles.vertices + EDGE_PITCH * THREAD;
    uint edge = 0;
    UNROLL for (uint row = 0; row < 4; row++) {
        UNROLL for (uint place = 0; place < 6; place++) {
            uint axis = place % 3, corner = 2 * row + place / 3;
            if (!(corner >> axis & 1)) vertices[edge++] = rows[row].x + popcount(rows[row].y & ((1u << place) - 1));
        }
    }
}

// Notes this thread's `word` and queues its `active` cells. Returns the chunk's number of them.
DEVICE uint queue_cells(const Volume *volume, const Surface *surface, GLOBAL const uint *inside, uint word,
                        uint active, IN_SHARED FaceSpace *space) {
    Corners corners = corners_of(volume, inside, word);
    uint slots[4], flags = 0;
    UNROLL for (uint row = 1; row < 4; row++) {
        uint first = min(word + (uint)(step_to_row(volume, row) / 32), volume->words - 1);
        slots[row] = slot_of(surface, first);
        flags |= (surface->ranks[first / TILE_WORDS_EACH] >> first % TILE_WORDS_EACH & 1) << (4 + row);
    }
    space->words[THREAD] = make_uint4(word, slots[1], slots[2], slots[3]);
    uint total, place = block_scan(popcount(active), space->scratch, &total);
    UNROLL for (uint row = 0; row < 4; row++) flags |= ((uint)(corners.row[row] >> 32) & 1) << row;
    space->rows[THREAD] = make_uint4((uint)corners.row[0], (uint)corners.row[1], (uint)corners.row[2], (uint)corners.row[3]);
    space->flags[THREAD] = flags;
    for (; active; active &= active - 1) space->cells[place++] = THREAD << 5 | lowest_bit(active);
    return total;
}

DEVICE uint case_of_queued(IN_SHARED const FaceSpace *space, uint cell) {
    uint4 rows = space->rows[cell / 32];
    ulong last = (ulong)space->flags[cell / 32] << 32;
    Corners corners = {{last | rows.x, last >> 33 << 32 | rows.y, last >> 34 << 32 | rows.z, last >> 35 << 32 | rows.w}};
    return case_of(corners, cell % 32);
}

// The chunk begins at `first_slot`. In each round a thread numbers one cell's edges.
// `cells` and `face_counts` are written if they are given.
DEVICE void write_faces(const Volume *volume, const Surface *surface, uint first_slot, uint total,
                        IN_SHARED FaceSpace *space, GLOBAL uint *faces, GLOBAL uint *cells,
                        GLOBAL uint *face_counts) {
    for (uint round = 0; round < total; round += THREADS) {
        uint n = round + THREAD;
        ulong triangles = 0;
        BARRIER();
        if (n < total) {
            uint cell = space->cells[n], word = space->words[cell / 32].x;
            triangles = CASES[case_of_queued(space, cell)];
            number_edges(volume, surface, first_slot, cell, space);
            if (cells) {
                uint at[3];
                grid_position(volume, (ulong)word * 32 + cell % 32, at);
                UNROLL for (uint axis = 0; axis < 3; axis++) cells[3 * n + axis] = at[axis] + volume->index_offset[axis];
                face_counts[n] = (uint)(triangles >> 60);
            }
        }
        faces += write_triangles(volume, triangles, &space->triangles, space->scratch, faces);
    }
}
