// Writing a mesh's faces, and dropping those that welding collapses.

#include "bitmap.h"
#include "cases.h"
#include "edges.h"

// Leaves the vertex on each edge of the cell `s` in `vertices[edge * THREADS]`. The edges are
// numbered by their lower corner, and then by axis.
DEVICE void number_edges(const Volume *volume, GLOBAL const uint4 *edges, GLOBAL const long *starts, ulong s,
                         IN_SHARED uint *vertices) {
    uint first[7], axes[7], edge = 0;
    UNROLL for (uint corner = 0; corner < 7; corner++) {
        first[corner] = first_vertex_at(edges, starts, s + step_to_row(volume, corner / 2) + corner % 2, axes + corner);
    }
    UNROLL for (uint corner = 0; corner < 7; corner++) {
        uint x = axes[corner] & 1, y = axes[corner] >> 1 & 1;
        if (!(corner & 1)) vertices[edge++ * THREADS] = first[corner];
        if (!(corner & 2)) vertices[edge++ * THREADS] = first[corner] + x;
        if (!(corner & 4)) vertices[edge++ * THREADS] = first[corner] + x + y;
    }
}

// A block takes a chunk. In each round a thread numbers one cell's edges and queues its faces'
// corners, which neighbouring threads then write side by side. `cells` is written if it is given.
KERNEL_FOR(6)
mesh_faces(Volume volume, GLOBAL const uint *inside, GLOBAL const uint4 *edges,
           GLOBAL const ushort *listed, GLOBAL const uint *active, GLOBAL const uint4 *chunks,
           GLOBAL const long *starts, uint tiles, GLOBAL uint *faces, OPTIONAL GLOBAL uint *cells,
           OPTIONAL GLOBAL uint *face_counts) {
    SHARED uint word_starts[THREADS], words[THREADS], word_cells[THREADS], scratch[SCAN_SCRATCH];
    SHARED uint vertices[12 * THREADS];
    SHARED ushort queue[15 * THREADS];
    SHARED ulong cases[256];
    uint4 chunk = chunks[BLOCK];
    uint tile = chunk.x / SURFACE_TILE, total;
    bool has_word = THREAD < (ushort)chunk.y;
    ulong first_cell = starts[2 * (tiles + 1) + tile] + chunk.w;
    faces += 3 * (starts[tiles + 1 + tile] + chunk.z);
    words[THREAD] = has_word ? tile * SURFACE_TILE + listed[chunk.x + THREAD] : 0;
    word_cells[THREAD] = has_word ? active[chunk.x + THREAD] : 0;
    for (uint i = THREAD; i < 256; i += THREADS) cases[i] = CASES[i];
    word_starts[THREAD] = block_scan(popcount(word_cells[THREAD]), scratch, &total);
    for (uint round = 0; round < total; round += THREADS) {
        uint n = round + THREAD, queued;
        ulong triangles = 0;
        BARRIER();
        if (n < total) {
            uint owner = owner_of(word_starts, n), bit = nth_bit(word_cells[owner], n - word_starts[owner]);
            ulong s = (ulong)words[owner] * 32 + bit;
            triangles = cases[case_of(corners_of(&volume, inside, words[owner]), bit)];
            number_edges(&volume, edges, starts, s, vertices + THREAD);
            if (cells) {
                uint at[3];
                grid_position(&volume, s, at);
                UNROLL for (uint axis = 0; axis < 3; axis++) cells[3 * (first_cell + n) + axis] = at[axis];
                face_counts[first_cell + n] = (uint)(triangles >> 60);
            }
        }
        uint own = 3 * (uint)(triangles >> 60), place = block_scan(own, scratch, &queued);
        for (uint end = place + own; place < end; place += 3, triangles >>= 12) {
            queue[place] = ((uint)triangles & 15) * THREADS + THREAD;
            queue[place + 1 + volume.mirrored] = ((uint)triangles >> 4 & 15) * THREADS + THREAD;
            queue[place + 2 - volume.mirrored] = ((uint)triangles >> 8 & 15) * THREADS + THREAD;
        }
        BARRIER();
        for (uint corner = THREAD; corner < queued; corner += THREADS) faces[corner] = vertices[queue[corner]];
        faces += queued;
    }
}

// Flags the faces that welding leaves whole, and clears `unused` for their vertices.
KERNEL mesh_flag_whole_faces(GLOBAL const uint *faces, uint count, GLOBAL const uint *welds,
                             GLOBAL uint *unused, GLOBAL uint2 *bitmap, GLOBAL uint *tile_counts) {
    SHARED uint scratch[BITMAP_SCRATCH];
    uint flags = 0;
    for (uint k = 0; k < BITMAP_ITEMS && BITMAP_ITEM(k) < count; k++) {
        GLOBAL const uint *face = faces + 3 * (ulong)BITMAP_ITEM(k);
        uint a = welds[face[0]], b = welds[face[1]], c = welds[face[2]];
        if (a == b || b == c || c == a) continue;
        flags |= 1u << k;
        atomic_min(unused + a, 0u);
        atomic_min(unused + b, 0u);
        atomic_min(unused + c, 0u);
    }
    store_bitmap(flags, bitmap, tile_counts, scratch);
}

KERNEL mesh_renumber(GLOBAL uint *corners, ulong count, GLOBAL const uint *welds,
                     GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts) {
    FOR_EACH(i, count) corners[i] = rank(bitmap, tile_starts, welds[corners[i]]);
}
