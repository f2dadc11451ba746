// Sorting the points of an evenly filled grid after `dense_split`: a block counts its bucket's cells in
// shared memory, and orders the few points of each cell by comparing them.

#include "heads.cuh"
#include "pieces.cuh"

#define DEPTH (DENSE_BUCKET / DENSE_THREADS)

// A bucket has `cells` cells. If it or one of those is crowded, the result is not to be used. There are
// at most DENSE_PIECES tiles for each thread, and it takes 6 bytes of dynamic shared memory a record.
KERNEL_OF(DENSE_THREADS, 2)
dense_sort(const uint *records, const ushort *turned, uint pitch, uint cells, SCALAR(uint, crowded),
           SCALAR(uint, kept), uint *keys, uint *points, uint *heads) {
    using All = Pieces<DENSE_THREADS, DENSE_PIECES / 8>;
    extern SHARED uint staged[];
    SHARED All::Scan::TempStorage scan;
    alignas(16) SHARED ushort counts[DENSE_BUCKET + 8];
    SHARED uint first;          // the records of lower buckets
    ushort *staged_cells = (ushort *)(staged + DENSE_BUCKET);
    if (THREAD == 0) first = 0;
    All pieces(scan, turned, pitch, 0);
    if (pieces.earlier) atomic_add(&first, pieces.earlier);
    uint count = pieces.total;
    if (count > DENSE_BUCKET) {
        *crowded = 1;
        return;
    }
    UNROLL for (uint k = 0; k < DEPTH / 8; k++) ((uint4 *)counts)[k * DENSE_THREADS + THREAD] = make_uint4(0, 0, 0, 0);
    uint depth = pieces.mark(0, count, staged), number = WARP * 32 * depth + LANE, carried = 0;
    auto holds = [&](uint k) { return k < depth && number + 32 * k < count; };
    // A record's cell, and above that first its turn there and then its rank.
    uint own[DEPTH] = {}, point[DEPTH] = {};
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        if (k < depth) point[k] = Marker::source(staged, number + 32 * k, carried);
        if (holds(k)) own[k] = records[point[k]];
    }
    uint latest = 0;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        if (!holds(k)) continue;
        uint cell = own[k] / SPLIT_TILE, half = cell % 2 * 16;
        uint turn = atomic_add((uint *)counts + cell / 2, 1u << half) >> half & 0xffff;
        point[k] = point[k] / SPLIT_TILE * SPLIT_TILE + own[k] % SPLIT_TILE;
        own[k] = cell | turn << 16;
        latest = max(latest, turn);
    }
    if (__syncthreads_or(latest >= MOST_COMPARED)) {
        *crowded = 1;
        return;
    }
    alignas(16) ushort run[DEPTH];
    UNROLL for (uint k = 0; k < DEPTH / 8; k++) ((uint4 *)run)[k] = ((uint4 *)(counts + THREAD * DEPTH))[k];
    uint sum = 0, next;
    UNROLL for (uint k = 0; k < DEPTH; k++) sum += run[k];
    All::Scan(scan).ExclusiveSum(sum, next);
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint length = run[k];
        run[k] = next;
        next += length;
    }
    UNROLL for (uint k = 0; k < DEPTH / 8; k++) ((uint4 *)(counts + THREAD * DEPTH))[k] = ((uint4 *)run)[k];
    if (THREAD == 0) counts[DENSE_BUCKET] = count;
    BARRIER();
    UNROLL for (uint k = 0; k < DEPTH; k++) if (holds(k)) staged[counts[own[k] & 0xffff] + (own[k] >> 16)] = point[k];
    BARRIER();
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        if (!holds(k)) continue;
        uint cell = own[k] & 0xffff, rank = counts[cell];
        _Pragma("unroll 1") for (uint i = rank, end = counts[cell + 1]; i < end; i++) rank += staged[i] < point[k];
        own[k] = cell | rank << 16;
    }
    BARRIER();
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        if (holds(k)) staged[own[k] >> 16] = point[k], staged_cells[own[k] >> 16] = own[k];
    }
    BARRIER();
    if (THREAD == 0 && BLOCK == BLOCKS - 1) *kept = first + count;
    auto point_of = [&](uint i) { return staged[i]; };
    auto is_head = [&](uint i) { return staged_cells[i] != staged_cells[i - 1]; };
    auto key_of = [&](uint i) { return BLOCK * cells + staged_cells[i]; };
    write_runs<DENSE_THREADS>(first, count, point_of, is_head, key_of, keys, points, heads);
}
