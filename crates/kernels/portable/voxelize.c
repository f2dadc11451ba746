// The steps of voxelize that do not depend on the points' type.

#include "bitmap.h"
#include "padding.h"
#include "rows.h"

// One block caps each cloud's cells. Cloud `b` begins at cell `splits[b]` or, given the bitmap of the
// cells' first points, at the first cell of point `splits[b]`. One cloud needs no splits then.
KERNEL voxelize_cap_clouds(OPTIONAL GLOBAL const long *splits, uint clouds, uint points,
                           OPTIONAL GLOBAL const uint2 *bitmap,
                           OPTIONAL GLOBAL const long *tile_starts, uint cap, GLOBAL long *capped,
                           SCALAR(uint, voxels)) {
    SHARED uint scratch[SCAN_SCRATCH];
    uint base = 0;
    for (uint first = 0; first < clouds; first += THREADS) {
        uint cloud = first + THREAD, cells = 0, total;
        if (cloud < clouds) {
            uint begin = splits ? (uint)splits[cloud] : 0;
            uint end = splits ? (uint)splits[cloud + 1] : points;
            cells = bitmap ? rank(bitmap, tile_starts, end) -
                                rank(bitmap, tile_starts, begin)
                          : end - begin;
        }
        uint start = base + block_scan(min(cells, cap), scratch, &total);
        if (cloud < clouds) capped[cloud] = start;
        base += total;
    }
    if (THREAD == 0) {
        capped[clouds] = base;
        *AT(voxels) = base;
    }
}

// Leaves each run's number at its lowest point, so that the points' order is the order first seen.
KERNEL voxelize_note_firsts(GLOBAL const uint *points, GLOBAL const long *run_starts, uint runs,
                            GLOBAL uint *run_at_point) {
    FOR_EACH(run, runs) run_at_point[points[run_starts[run]]] = (uint)run;
}

// Finds the run behind each kept voxel. `order` lists the runs as first seen; without it they stay.
KERNEL voxelize_select(GLOBAL const long *run_starts, OPTIONAL GLOBAL const uint *order,
                       GLOBAL const long *cloud_runs, GLOBAL const long *capped, uint clouds,
                       uint count, uint cap, GLOBAL uint *sources, GLOBAL uint *run_to_voxel,
                       GLOBAL uint *counts, SCALAR(uint, selected_points)) {
    SHARED uint sum;
    uint selected = 0;
    FOR_EACH(voxel, count) {
        uint cloud = row_of(capped, clouds, (uint)voxel, count);
        uint place = (uint)(cloud_runs[cloud] - capped[cloud]) + (uint)voxel;
        uint run = order ? order[place] : place;
        uint members = (uint)(run_starts[run + 1] - run_starts[run]);
        sources[voxel] = run;
        run_to_voxel[run] = (uint)voxel;
        counts[voxel] = min(members, cap);
        selected += members;
    }
    add_block_sum(AT(selected_points), selected, &sum);
}

// Moves the sorted points into their voxels: lists that begin at `row_splits`, or rows of `cap`.
KERNEL voxelize_place(GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                      GLOBAL const long *run_starts, GLOBAL const uint *points, uint records,
                      GLOBAL const uint *run_to_voxel, OPTIONAL GLOBAL const long *row_splits,
                      uint cap, GLOBAL uint *members, OPTIONAL GLOBAL uint *point_to_voxel) {
    FOR_EACH(i, records) {
        uint run = rank(bitmap, tile_starts, (uint)i + 1) - 1, voxel = run_to_voxel[run];
        if (voxel == NONE) continue;
        uint place = (uint)i - (uint)run_starts[run], point = points[i];
        if (point_to_voxel) point_to_voxel[point] = voxel;
        if (place < cap) members[(row_splits ? row_splits[voxel] : (long)voxel * cap) + place] = point;
    }
}

KERNEL voxelize_flag_firsts(GLOBAL const uint *table, GLOBAL const uint *slots, uint points,
                            GLOBAL uint2 *bitmap, GLOBAL uint *tile_counts) {
    SHARED uint scratch[BITMAP_SCRATCH];
    uint slot[BITMAP_ITEMS], flags = 0;
    UNROLL for (uint k = 0; k < BITMAP_ITEMS; k++) {
        slot[k] = BITMAP_ITEM(k) < points ? slots[BITMAP_ITEM(k)] : NONE;
    }
    UNROLL for (uint k = 0; k < BITMAP_ITEMS; k++) {
        flags |= (uint)((slot[k] != NONE ? table[slot[k]] : NONE) == BITMAP_ITEM(k)) << k;
    }
    store_bitmap(flags, bitmap, tile_counts, scratch);
}

// Numbers the hashed cells as first seen, and fills their rows of `members`.
KERNEL voxelize_assign(GLOBAL const uint *table, GLOBAL const uint *slots, uint points,
                       GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                       OPTIONAL GLOBAL const long *batch, uint clouds, GLOBAL const long *capped,
                       uint cap, GLOBAL uint *members, GLOBAL uint *point_to_voxel,
                       SCALAR(uint, selected_points)) {
    SHARED uint sum;
    uint i = BLOCK * THREADS + THREAD, voxel = NONE;
    if (i < points && slots[i] != NONE) {
        uint first = table[slots[i]], cloud = row_of(batch, clouds, i, points);
        uint number = rank(bitmap, tile_starts, first) + (uint)capped[cloud];
        if (batch) number -= rank(bitmap, tile_starts, (uint)batch[cloud]);
        if (number < capped[cloud + 1]) {
            voxel = number;
            join_voxel(members + (ulong)voxel * cap, cap, i, i == first);
        }
    }
    if (i < points) point_to_voxel[i] = voxel;
    add_block_sum(AT(selected_points), voxel != NONE, &sum);
}

// Copies the points of `slots` members, and counts them.
KERNEL voxelize_pad(Padding padding, GLOBAL const uint *points, GLOBAL const uint *members, ulong slots,
                    GLOBAL uint *voxels, GLOBAL uint *counts, SCALAR(uint, stored_points)) {
    SHARED uint sum;
    uint stored = 0;
    FOR_EACH(slot, slots) stored += pad_slot(&padding, points, members, slot, members[slot], voxels, counts);
    add_block_sum(AT(stored_points), stored, &sum);
}
