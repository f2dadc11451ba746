// Writing the faces of a sparse volume. See `bricks.h`.

#include "bricks.h"
#include "cases.h"
#include "corners.h"

// Leaves the vertices on the edges of cell `s` in `vertices`, by their lower corner and then by axis.
// For the eight bricks from the cell's own on, `ahead` has the first word (x) and the first vertex of its tile (y).
// Returns the corners that are not on the side of the lowest, since an edge has a vertex just where it is crossed.
DEVICE uint number_edges(GLOBAL const uint4 *edges, IN_SHARED const uint2 *ahead, uint s, IN_SHARED uint *vertices) {
    uint on_border = 0, steps[3], edge = 0, across = 0;
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        bool is_last = (s >> 3 * axis & 7) == 7;
        on_border |= (uint)is_last << axis;
        steps[axis] = (is_last ? -7 : 1) * (1 << 3 * axis);
    }
    UNROLL for (uint corner = 0; corner < 7; corner++) {
        uint2 brick = ahead[on_border & corner];
        uint at = s + (corner & 1 ? steps[0] : 0) + (corner & 2 ? steps[1] : 0) + (corner & 4 ? steps[2] : 0);
        uint4 own = edges[brick.x + at / 32];
        uint vertex = brick.y + own.w + vertices_below(own, at % 32);
        UNROLL for (uint axis = 0; axis < 3; axis++) {
            uint crossed = (axis == 0 ? own.x : axis == 1 ? own.y : own.z) >> at % 32 & 1;
            if (!(corner >> axis & 1)) vertices[edge++] = vertex;
            if (corner >> axis == 0) across |= ((across >> corner & 1) ^ crossed) << (corner | 1 << axis);
            vertex += crossed;
        }
    }
    return across;
}

// A block takes a chunk, and a thread one of its cells. `cells` and `face_counts` are written if they are given.
KERNEL_FOR(6)
brick_faces(Volume volume, GLOBAL const uint *links, GLOBAL const uint2 *sides, GLOBAL const uint4 *origins,
            GLOBAL const uint4 *edges, GLOBAL const uint *active, GLOBAL const uint4 *chunks,
            GLOBAL const long *starts, uint tiles, GLOBAL uint *faces, OPTIONAL GLOBAL uint *cells,
            OPTIONAL GLOBAL uint *face_counts) {
    SHARED uint cells_of_word[THREADS], firsts[THREADS], scratch[SCAN_SCRATCH];
    SHARED uint2 ahead[THREADS / BRICK_WORDS * 8];
    SHARED TriangleSpace space;
    uint4 chunk = chunks[BLOCK];
    uint tile = chunk.x / THREADS, total, own = THREAD < chunk.x % THREADS ? 0 : active[tile * THREADS + THREAD];
    uint brick = tile * (THREADS / BRICK_WORDS) + THREAD / 8;
    if (THREAD < THREADS / BRICK_WORDS * 8 && brick < volume.words / BRICK_WORDS) {
        uint word = BRICK_WORDS * linked(link_of(links, brick, THREAD / 2 % 2, THREAD / 4 % 2), THREAD % 2);
        // No cell with faces reaches into a gap.
        if (word < volume.words) ahead[THREAD] = make_uint2(word, (uint)starts[word / THREADS]);
    }
    cells_of_word[THREAD] = own;
    firsts[THREAD] = block_scan(popcount(own), scratch, &total);
    BARRIER();
    uint owner = owner_of(firsts, THREAD), word = tile * THREADS + owner;
    ulong triangles = 0;
    if (THREAD < total && firsts[owner] + popcount(cells_of_word[owner]) <= chunk.y) {
        uint bit = bit_holding(make_uint4(cells_of_word[owner], 0, 0, 0), THREAD - firsts[owner]);
        uint s = word % BRICK_WORDS * 32 + bit, lowest = sides[word].x >> bit & 1 ? 255 : 0;
        triangles = CASES[lowest ^ number_edges(edges, ahead + owner / BRICK_WORDS * 8, s, space.vertices + EDGE_PITCH * THREAD)];
        if (cells) {
            int index[3];
            ulong cell = starts[2 * (tiles + 1) + tile] + chunk.w + THREAD;
            index_in_brick(&volume, origins[word / BRICK_WORDS], s, index);
            UNROLL for (uint axis = 0; axis < 3; axis++) cells[3 * cell + axis] = index[axis];
            face_counts[cell] = (uint)(triangles >> 60);
        }
    }
    write_triangles(&volume, triangles, &space, scratch, faces + 3 * (starts[tiles + 1 + tile] + chunk.z));
}
