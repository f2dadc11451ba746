// Which list has read each row, where that is only one.

#include "rows.h"

// `owners` begins as NONE. Without `splits`, every list has `width` entries.
KERNEL claim_rows(GLOBAL const uint *indices, uint entries, OPTIONAL GLOBAL const long *splits, uint lists, uint width,
                  GLOBAL uint *owners, SCALAR(uint, is_shared)) {
    FOR_EACH(i, entries) {
        uint row = indices[i];
        if (row == NONE) continue;
        uint list = splits ? row_of(splits, lists, (uint)i, entries) : (uint)i / width;
        if (atomic_cmpxchg(owners + row, NONE, list) != NONE) raise_to(AT(is_shared), 1);
    }
}

// The row of padded voxels that each point was copied to. `points` lists each voxel's, from `splits`.
KERNEL padded_rows(GLOBAL const uint *point_to_voxel, GLOBAL const uint *points, GLOBAL const long *splits,
                   uint voxels, uint slots, GLOBAL uint *rows) {
    FOR_EACH(i, (ulong)splits[voxels]) {
        uint point = points[i], voxel = point_to_voxel[point], slot = (uint)(i - splits[voxel]);
        if (slot < slots) rows[point] = voxel * slots + slot;
    }
}
