// Sorting a few points by cell, in one launch whose blocks wait for one another: measure the points, count them
// into several buckets for each, and let each point count the lower ones of its bucket. For a lidar sweep that
// replaces eight launches and a wait.
//
// Variants: F64, THREE_AXES

#include "cells.h"
#include "rows.h"

#define WARPS (TOGETHER_THREADS / 32)
// A point whose bucket has this many others would keep its warp counting for too long.
#define CROWDED 2048

using Scan = cub::BlockScan<uint, TOGETHER_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

// The cells that have points, as offsets from the grid's `low`.
struct Box {
    uint least[MAX_AXES], most[MAX_AXES];

    METHOD uint last(uint axis) const { return most[axis] - min(least[axis], most[axis]); }
};

// A cell's number in a table of the box, and its key as `cells.h` packs it. Both order cells alike.
struct Place {
    ulong number, key;
    uint bits;
};

template <typename Offset> DEVICE Place place_of(const Grid *grid, const Box &box, uint cloud, Offset offset) {
    Place place = {0, 0, 0};
    ulong stride = 1;
    FOR_AXES(axis, grid) {
        place.number += offset(axis) * stride;
        place.key |= (ulong)offset(axis) << place.bits % 64;
        stride *= box.last(axis) + 1ul;
        place.bits += 32 - clz(box.last(axis));
    }
    return {place.number + cloud * stride, place.key | (ulong)cloud << place.bits % 64, place.bits + 32 - clz(cloud)};
}

// Adds the warp's points to their buckets, and gives how many came before each. NONE is no bucket.
DEVICE uint enter_bucket(uint *counts, uint bucket) {
    uint peers = __match_any_sync(WHOLE_WARP, bucket), among_peers = lanes_before(peers), before = 0;
    if (bucket != NONE && !among_peers) before = atomic_add(counts + bucket, popcount(peers));
    return __shfl_sync(WHOLE_WARP, before, lowest_bit(peers)) + among_peers;
}

// Turns the block's `share` vectors of counts into starts within that share, and gives their sum.
DEVICE uint scan_share(uint4 *counts, uint share, Scan::TempStorage &scan) {
    uint sum = 0;
    for (uint i = BLOCK * share + THREAD; i < (BLOCK + 1) * share; i += TOGETHER_THREADS) {
        uint4 own = counts[i];
        uint start, total;
        Scan(scan).ExclusiveSum(own.x + own.y + own.z + own.w, start, total);
        start += sum;
        sum += total;
        counts[i] = make_uint4(start, start + own.x, start + own.x + own.y, start + own.x + own.y + own.z);
        BARRIER();
    }
    return sum;
}

// How many of the records from `span.x` to `span.y` are below each lane's `own`.
DEVICE uint count_lower(const ulong *records, uint2 span, ulong own, ulong2 *staged) {
    auto fetch = [&](uint i) {
        return make_ulong2(i < span.y ? records[i] : NONE64, i + 32 < span.y ? records[i + 32] : NONE64);
    };
    uint lower = 0;
    ulong2 ahead = fetch(span.x + LANE);
    for (uint first = span.x; first < span.y; first += 64) {
        staged[LANE] = ahead;
        ahead = fetch(first + 64 + LANE);
        __syncwarp();
        UNROLL for (uint k = 0; k < 32; k++) {
            ulong2 pair = staged[k];
            if (pair.x < own) lower++;
            if (pair.y < own) lower++;
        }
        __syncwarp();
    }
    return lower;
}

// A block has at most `share` points, a multiple of its threads, and as many vectors of `counts`. A record is a key
// above its point's index. `spans` has, for each 32 records, where their buckets begin and end. Keys get two words,
// the first of 31 bits. It `declines` long keys, a crowded bucket, and over `most_pairs` of points that share one;
// it then gives only the `bounds` and the `fault`.
KERNEL_OF(TOGETHER_THREADS, TOGETHER_SORT_RESIDENT)
sort_together(Grid grid, const real *points, OPTIONAL const long *batch, uint share, uint most_pairs,
              uint2 *block_bounds, uint *block_counts, uint4 *counts, uint4 *entries, ulong *records, uint2 *spans,
              uint *keys, uint *sorted_points, OPTIONAL uint *scores, OPTIONAL uint4 *status, uint status_vectors,
              SCALAR(Bounds, bounds), SCALAR(uint, fault), SCALAR(uint, pairs), SCALAR(uint, declines),
              SCALAR(LeftOut, left_out), SCALAR(uint, kept)) {
    SHARED Scan::TempStorage scan;
    SHARED Box box;
    SHARED uint block_starts[TOGETHER_THREADS], sum;
    SHARED ulong2 staged[WARPS][32];
    auto all = cooperative_groups::this_grid();
    uint own = BLOCK * TOGETHER_THREADS + THREAD, step = BLOCKS * TOGETHER_THREADS;

    uint least[MAX_AXES], most[MAX_AXES], causes = 0, faulty = NONE;
    FOR_AXES(axis, &grid) least[axis] = NONE, most[axis] = 0;
    if (THREAD < MAX_AXES) box.least[THREAD] = NONE, box.most[THREAD] = 0;
    for (uint i = own; i < grid.points; i += step) {
        Cell cell;
        uint cause = locate_index(&grid, points, i, &cell);
        causes += cause;
        if (overflows(&grid, cause)) faulty = min(faulty, i);
        if (cause != KEPT) continue;
        FOR_AXES(axis, &grid) least[axis] = min(least[axis], cell.offset[axis]), most[axis] = max(most[axis], cell.offset[axis]);
    }
    for (uint i = own; i < status_vectors; i += step) status[i] = make_uint4(0, 0, 0, 0);
    for (uint i = own; i < BLOCKS * share; i += step) counts[i] = make_uint4(0, 0, 0, 0);
    BARRIER();
    FOR_AXES(axis, &grid) block_extremes(least[axis], most[axis], box.least + axis, box.most + axis);
    BARRIER();
    if (THREAD < grid.axes) block_bounds[THREAD * BLOCKS + BLOCK] = make_uint2(box.least[THREAD], box.most[THREAD]);
    Point ahead = load_point(&grid, points, own);
    all.sync();

    if (THREAD - LANE < BLOCKS) FOR_AXES(axis, &grid) {
        uint2 found = block_bounds[axis * BLOCKS + min(THREAD, BLOCKS - 1)];
        block_extremes(found.x, found.y, box.least + axis, box.most + axis);
    }
    BARRIER();
    if (own < grid.axes) bounds->low[own] = ~box.least[own], bounds->high[own] = box.most[own];
    if (faulty != NONE) note_fault(fault, faulty);
    Place end = place_of(&grid, box, grid.clouds - 1, [&](uint axis) { return box.last(axis); });
    if (end.bits > 64 - TOGETHER_INDEX_BITS) {
        if (own == 0) *declines = 1;
        return;
    }
    // The last count is left over, so that every bucket has a next.
    uint usable = 4 * BLOCKS * share - 1, shift = max(clz(usable) + 32 - __clzll(end.number), 0), compared = 0;
    shift += end.number >> shift >= usable;
    for (uint i = own; i - LANE < grid.points; i += step) {
        Cell cell;
        bool is_kept = locate(&grid, &ahead, &cell) == KEPT && i < grid.points;
        ahead = load_point(&grid, points, i + step);
        uint cloud = is_kept ? row_of(batch, grid.clouds, i, grid.points) : 0;
        Place place = place_of(&grid, box, cloud, [&](uint axis) { return cell.offset[axis] - box.least[axis]; });
        uint bucket = is_kept ? (uint)(place.number >> shift) : NONE, slot = enter_bucket((uint *)counts, bucket);
        ulong record = place.key << TOGETHER_INDEX_BITS | i;
        if (i < grid.points) entries[i] = make_uint4((uint)record, (uint)(record >> 32), bucket, slot);
        if (is_kept && slot == CROWDED) *declines = 1;
        if (is_kept) compared += min(slot, CROWDED);
    }
    add_block_sum(pairs, compared, &sum);
    all.sync();

    // Another block may have declined for the pairs already, but then so does this one.
    bool gives_up = load_relaxed(declines) | (load_relaxed(pairs) > most_pairs);
    uint total = scan_share(counts, share, scan);
    if (gives_up) {
        if (own == 0) *declines = 1;
        return;
    }
    if (THREAD == 0) block_counts[BLOCK] = total;
    all.sync();

    Scan(scan).ExclusiveSum(THREAD < BLOCKS ? block_counts[THREAD] : 0, block_starts[THREAD], total);
    if (own == 0) *kept = total;
    count_left_out(left_out, causes, &sum);
    auto start_of = [&](uint bucket) { return block_starts[bucket / (4 * share)] + ((const uint *)counts)[bucket]; };
    for (uint i = own; i < grid.points; i += step) {
        uint4 entry = entries[i];
        if (entry.z == NONE) continue;
        uint begin = start_of(entry.z), after = start_of(entry.z + 1), slot = begin + entry.w;
        records[slot] = (ulong)entry.y << 32 | entry.x;
        if (slot % 32 == 0) spans[slot / 32].x = begin;
        if (slot % 32 == 31 || slot + 1 == total) spans[slot / 32].y = after;
    }
    all.sync();

    // Neighbouring groups go to different blocks, which then share a full bucket's work.
    for (uint group = WARP * BLOCKS + BLOCK; 32 * group < total; group += WARPS * BLOCKS) {
        uint2 span = spans[group];
        ulong record = records[min(32 * group + LANE, total - 1)], key = record >> TOGETHER_INDEX_BITS;
        uint place = span.x + count_lower(records, span, record, staged[WARP]), i = record % (1 << TOGETHER_INDEX_BITS);
        if (32 * group + LANE >= total) continue;
        keys[place] = (uint)key & NONE >> 1;
        keys[grid.points + place] = (uint)(key >> 31);
        sorted_points[place] = i;
        if (!scores) continue;
        Cell cell;
        Point point = load_point(&grid, points, i);
        locate(&grid, &point, &cell);
        scores[place] = score_of(&grid, &point, &cell);
    }
}
