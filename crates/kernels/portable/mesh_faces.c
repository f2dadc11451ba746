// Writing a mesh's faces, and dropping those that welding collapses. A block takes one tile of listed
// words, and shares that tile's cells and faces out evenly among its threads.

#include "edges.h"

// In each round a thread first takes one cell and queues its faces, then takes queued faces.
// `starts` holds the scans of mesh_count's three arrays. `cells` is written if it is given.
KERNEL mesh_faces(Volume volume, GLOBAL const uint *inside, GLOBAL const uint2 *bitmap,
                  GLOBAL const long *tile_starts, GLOBAL const uint *listed, uint count,
                  GLOBAL const uint *active, GLOBAL const uint4 *edges, GLOBAL const long *starts,
                  GLOBAL const ushort *cases, GLOBAL uint *faces, OPTIONAL GLOBAL uint *cells,
                  OPTIONAL GLOBAL uint *face_counts) {
    SHARED uint word_starts[THREADS], queue[5 * THREADS], scratch[SCAN_SCRATCH];
    SHARED ulong cell_samples[THREADS];
    Vertices vertices = {bitmap, tile_starts, edges, starts};
    uint tile = BLOCK * THREADS, total;
    ulong first_face = starts[BLOCKS + 1 + BLOCK], first_cell = starts[2 * (BLOCKS + 1) + BLOCK];
    word_starts[THREAD] = block_scan(tile + THREAD < count ? popcount(active[tile + THREAD]) : 0, scratch, &total);
    BARRIER();
    for (uint round = 0; round < total; round += THREADS) {
        uint n = round + THREAD, number = 0, own_faces = 0, queued;
        ulong s = 0;
        if (n < total) {
            uint owner = owner_of(word_starts, n), word = listed[tile + owner];
            uint bit = nth_bit(active[tile + owner], n - word_starts[owner]);
            number = case_of(corners_at(&volume, inside, word, 0), bit);
            own_faces = FACE_COUNT(cases, number);
            s = (ulong)word * 32 + bit;
            if (cells) {
                uint at[3];
                grid_position(&volume, s, at);
                UNROLL for (uint axis = 0; axis < 3; axis++) cells[3 * (first_cell + n) + axis] = at[axis];
                face_counts[first_cell + n] = own_faces;
            }
        }
        uint place = block_scan(own_faces, scratch, &queued);
        cell_samples[THREAD] = s;
        for (uint i = 0; i < own_faces; i++) queue[place + i] = THREAD << 16 | cases[number * CASE_ENTRIES + i];
        BARRIER();
        for (uint face = THREAD; face < queued; face += THREADS) {
            uint entry = queue[face], found[3];
            UNROLL for (uint i = 0; i < 3; i++) {
                uint edge = entry >> 5 * i;
                ulong lower = cell_samples[entry >> 16] + (edge >> 2 & 1) + (edge & 8 ? volume.nx : 0) +
                              (edge & 16 ? volume.plane : 0);
                found[i] = vertex_on(&vertices, lower, edge & 3);
            }
            GLOBAL uint *to = faces + 3 * (first_face + face);
            to[0] = found[0];
            to[1] = volume.mirrored ? found[2] : found[1];
            to[2] = volume.mirrored ? found[1] : found[2];
        }
        first_face += queued;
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
