// The steps of the cell index around its sort: each run of equal keys is an occupied cell.

#include "bitmap.h"

// Sorts the records of each small cloud by counting, for each, the ones that come before it. The first
// word of a key has the cell and the second the cloud. `bitmap` has the records that are kept.
KERNEL sort_small_clouds(GLOBAL const uint *keys, OPTIONAL GLOBAL const uint *scores, uint count,
                         GLOBAL const long *batch, GLOBAL const uint2 *bitmap,
                         GLOBAL const long *tile_starts, GLOBAL uint *sorted_keys,
                         GLOBAL uint *points, OPTIONAL GLOBAL uint *sorted_scores,
                         SCALAR(uint, records)) {
    uint i = BLOCK * THREADS + THREAD;
    if (i == 0) *AT(records) = rank(bitmap, tile_starts, count);
    if (i >= count || keys[i] == NONE) return;
    uint key = keys[i], cloud = keys[count + i];
    uint first = (uint)batch[cloud], end = (uint)batch[cloud + 1];
    uint place = rank(bitmap, tile_starts, first);
    _Pragma("unroll 8") for (uint j = first; j < end; j++) place += keys[j] < key + (j < i);
    sorted_keys[place] = key;
    sorted_keys[count + place] = cloud;
    points[place] = i;
    if (scores) sorted_scores[place] = scores[i];
}

// Flags the first record of each run of equal keys.
KERNEL_FOR(4)
flag_runs(GLOBAL const uint *keys, uint key_words, uint capacity,
          SCALAR(const uint, records), GLOBAL uint2 *bitmap, GLOBAL uint *tile_counts) {
    SHARED uint scratch[BITMAP_SCRATCH];
    uint count = *AT(records), flags = BITMAP_ITEM(0) == 0 && count > 0;
    for (uint word = 0; word < key_words && count > 0; word++, keys += capacity) {
        if (BLOCK > 0 && count / BITMAP_TILE > BLOCK) {
            GLOBAL const uint *own = keys + BITMAP_ITEM(0);
            UNROLL for (uint k = 0; k < BITMAP_ITEMS; k++) flags |= (uint)(own[k * THREADS] != (own - 1)[k * THREADS]) << k;
            continue;
        }
        UNROLL for (uint k = 0; k < BITMAP_ITEMS; k++) {
            uint i = min(BITMAP_ITEM(k), count - 1);
            flags |= (uint)((keys[i] != keys[i - (i > 0)]) & (BITMAP_ITEM(k) < count)) << k;
        }
    }
    store_bitmap(flags, bitmap, tile_counts, scratch);
}

// Writes the cell of a key, whose words are `grid->points` apart.
DEVICE void decode_key(const Grid *grid, GLOBAL const uint *key, Flag reversed, IN_SHARED int *coords) {
    ulong pending = *key;
    uint filled = grid->first_word_bits;
    UNROLL for (uint axis = 0; axis < 8; axis++) {
        if (axis >= grid->axes) break;
        uint bits = grid->bits[axis], offset;
        if (grid->linear && grid->clouds == 1 && axis + 1 == grid->axes) {
            offset = (uint)pending;
        } else if (grid->linear) {
            offset = (uint)pending % (grid->last[axis] + 1);
            pending = (uint)pending / (grid->last[axis] + 1);
        } else {
            if (filled < bits) {
                key += grid->points;
                pending |= (ulong)*key << filled;
                filled += 32;
            }
            offset = (uint)(pending & ((1ul << bits) - 1));
            pending >>= bits;
            filled -= bits;
        }
        coords[reversed ? grid->axes - 1 - axis : axis] = (int)(offset + (uint)grid->low[axis]);
    }
}

// 1 << `part_bits` blocks give the runs that begin in one tile of the bitmap their splits, and their cells if
// `coords` is given. Those pass through shared memory, so that neighbouring threads write neighbouring words.
KERNEL run_splits(Grid grid, GLOBAL const uint *keys, GLOBAL const uint2 *bitmap,
                  GLOBAL const long *tile_starts, uint part_bits, uint records, Flag reversed, GLOBAL long *splits,
                  OPTIONAL GLOBAL int *coords, OPTIONAL GLOBAL long *only_cloud) {
    SHARED ushort listed[BITMAP_TILE];
    SHARED int staged[12 * THREADS];
    uint number = BLOCK >> part_bits, part = BLOCK - (number << part_bits), tile = number * BITMAP_TILE;
    uint in_tile = (uint)(tile_starts[number + 1] - tile_starts[number]), skipped = in_tile * part >> part_bits;
    uint first = (uint)tile_starts[number] + skipped, count = (in_tile * (part + 1) >> part_bits) - skipped;
    IN_SHARED const ushort *heads = listed + skipped;
    list_tile(bitmap, number, listed);
    BARRIER();
    for (uint n = THREAD; n < count; n += THREADS) splits[first + n] = tile + heads[n];
    if (THREAD == 0 && BLOCK == BLOCKS - 1) splits[first + count] = records;
    if (THREAD < 2 && BLOCK == BLOCKS - 1 && only_cloud) only_cloud[THREAD] = THREAD * (first + count);
    uint round = 12 / grid.axes * THREADS;
    for (uint done = 0; coords && done < count; done += round) {
        uint here = min(count - done, round);
        GLOBAL int *to = coords + (ulong)(first + done) * grid.axes;
        for (uint n = THREAD; n < here; n += THREADS) {
            decode_key(&grid, keys + tile + heads[done + n], reversed, staged + n * grid.axes);
        }
        BARRIER();
        for (uint i = THREAD; i < here * grid.axes; i += THREADS) to[i] = staged[i];
        BARRIER();
    }
}

KERNEL label_runs(GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                  GLOBAL const uint *points, uint records, GLOBAL uint *point_to_run) {
    FOR_EACH(i, records) point_to_run[points[i]] = rank(bitmap, tile_starts, (uint)i + 1) - 1;
}

// Where each cloud begins among `count` cells in key order. Cell `i` has the point
// `points[run_starts[i]]`, or `points[i]` without `run_starts`.
KERNEL cloud_splits(GLOBAL const uint *points, OPTIONAL GLOBAL const long *run_starts, uint count,
                    OPTIONAL GLOBAL const long *batch, uint clouds, GLOBAL long *splits) {
    FOR_EACH(cloud, (ulong)clouds + 1) {
        uint low = cloud == clouds ? count : 0, high = cloud == 0 ? 0 : count;
        while (low < high) {
            uint middle = low + (high - low) / 2;
            uint point = points[run_starts ? run_starts[middle] : middle];
            if (point < batch[cloud]) low = middle + 1; else high = middle;
        }
        splits[cloud] = low;
    }
}
