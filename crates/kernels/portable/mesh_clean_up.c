// Dropping the faces that welding collapses.

#include "bitmap.h"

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
