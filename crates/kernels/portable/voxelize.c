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

// Names each cell at its lowest point, by its first record, so that the points' order is the order first
// seen. Other points get NONE. `names` is filled with `usual`.
KERNEL voxelize_name_cells(GLOBAL const uint2 *bitmap, GLOBAL const uint *points, uint records,
                           uint usual, GLOBAL uint *names) {
    FOR_EACH(i, records) {
        bool is_head = is_set(bitmap, (uint)i), is_last = i + 1 == records || is_set(bitmap, (uint)i + 1);
        uint name = !is_head ? NONE : is_last ? LONE : (uint)i;
        if (name != usual) names[points[i]] = name;
    }
}

// A voxel fetches a run of up to this many records itself.
#define SHORT_RUN 8

// The length of the run that `name` begins, or NONE if it is not short.
DEVICE uint short_length(GLOBAL const uint2 *bitmap, uint records, uint name) {
    if (name == LONE) return 1;
    uint word = name / 32, next = (word + 1) * 32 < records ? bitmap[word + 1].x : 0;
    uint later = (uint)(((ulong)next << 32 | bitmap[word].x) >> (name % 32 + 1)) | 1u << SHORT_RUN;
    uint length = min(lowest_bit(later) + 1, records - name);
    return length <= SHORT_RUN ? length : NONE;
}

// Finds the cell behind each kept voxel, and gives the voxel's lowest point, its cell's name and its
// size. `order` lists the cells' lowest points as first seen; without it the runs stay in their order.
// Only a long run learns its voxel.
KERNEL voxelize_select(GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                       GLOBAL const long *run_starts, GLOBAL const uint *points, uint records,
                       OPTIONAL GLOBAL const uint *order, OPTIONAL GLOBAL const uint *names,
                       GLOBAL const long *cloud_runs, GLOBAL const long *capped, uint clouds,
                       uint count, uint cap, GLOBAL uint *lowest, GLOBAL uint *sources,
                       GLOBAL uint *run_to_voxel, GLOBAL uint *counts, SCALAR(uint, selected_points),
                       SCALAR(uint, has_long_runs)) {
    SHARED uint sum;
    uint selected = 0, long_runs = 0;
    FOR_EACH(voxel, count) {
        uint cloud = row_of(capped, clouds, (uint)voxel, count);
        uint place = (uint)(cloud_runs[cloud] - capped[cloud]) + (uint)voxel;
        uint name = order ? names[order[place]] : (uint)run_starts[place], members = short_length(bitmap, records, name);
        if (members == NONE) {
            uint run = rank(bitmap, tile_starts, name);
            members = (uint)run_starts[run + 1] - name;
            run_to_voxel[run] = (uint)voxel;
            long_runs = 1;
        }
        lowest[voxel] = order ? order[place] : points[name];
        sources[voxel] = name;
        counts[voxel] = min(members, cap);
        selected += members;
    }
    add_block_sum(AT(selected_points), selected, &sum);
    BARRIER();
    if (block_sum(long_runs, &sum) && THREAD == 0) atomic_or(AT(has_long_runs), 1u);
}

// Moves the points into their voxels: lists that begin at `row_splits`, or rows of `cap`. The records
// of a long run each find their voxel.
KERNEL voxelize_place(GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                      GLOBAL const long *run_starts, GLOBAL const uint *points, uint records,
                      GLOBAL const uint *lowest, GLOBAL const uint *sources, uint count,
                      GLOBAL const uint *run_to_voxel, SCALAR(const uint, has_long_runs),
                      OPTIONAL GLOBAL const long *row_splits, uint cap, GLOBAL uint *members,
                      OPTIONAL GLOBAL uint *point_to_voxel) {
    FOR_EACH(voxel, count) {
        uint name = sources[voxel], length = short_length(bitmap, records, name);
        GLOBAL uint *row = members + (row_splits ? row_splits[voxel] : (long)voxel * cap);
        for (uint place = 0; length != NONE && place < length; place++) {
            uint point = place ? points[name + place] : lowest[voxel];
            if (point_to_voxel) point_to_voxel[point] = (uint)voxel;
            if (place < cap) row[place] = point;
        }
    }
    FOR_EACH(i, *AT(has_long_runs) ? records : 0) {
        uint run = rank(bitmap, tile_starts, (uint)i + 1) - 1, first = (uint)run_starts[run];
        uint voxel = run_starts[run + 1] - first > SHORT_RUN ? run_to_voxel[run] : NONE;
        if (voxel == NONE) continue;
        uint place = (uint)i - first, point = points[i];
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
            join_voxel(members + (ulong)voxel * cap, cap, i, i != first, true);
        }
    }
    if (i < points) point_to_voxel[i] = voxel;
    add_block_sum(AT(selected_points), voxel != NONE, &sum);
}

// Copies the points of `slots` members, and counts them.
KERNEL voxelize_pad(Padding padding, GLOBAL const uint *points, GLOBAL const uint *members, ulong slots,
                    GLOBAL uint *voxels, GLOBAL uint *counts, SCALAR(uint, stored_points)) {
    SHARED uint sum;
    uint stored = pad_slots(&padding, points, members, BLOCK * THREADS + THREAD, BLOCKS * THREADS, slots, voxels, counts);
    add_block_sum(AT(stored_points), stored, &sum);
}
