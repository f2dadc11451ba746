// The split of a sparse sample. A bucket is a range of keys, and its ends are drawn from the points, so
// that buckets get about as many each. A record is the low bits of a point's key (x) and its score
// (y), and apart from those its place within its tile.
//
// Variants: F64, THREE_AXES

#include "gaps.cuh"
#include "rows.h"
#include "split.cuh"

// Draws `count` keys, without their lowest `shift` bits. The first are `walls` multiples of
// 2^LOW_KEY_BITS, each so often that a bucket will begin there.
KERNEL sparse_draw(Grid grid, const real *points, OPTIONAL const long *batch, OPTIONAL const uint *gaps,
                   uint shift, uint walls, uint count, uint *drawn) {
    uint i = BLOCK * THREADS + THREAD, fixed = walls * (DRAWS_A_BUCKET + 1);
    if (i < fixed) drawn[i] = (i / (DRAWS_A_BUCKET + 1) + 1) << (LOW_KEY_BITS - shift);
    if (i < fixed || i >= count) return;
    uint hash = i * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca6bu;
    uint point = ((ulong)(i - fixed) * grid.points + mul_hi(hash, grid.points)) / (count - fixed);
    Cell cell;
    bool kept = locate_index(&grid, points, point, &cell) == KEPT;
    drawn[i] = kept ? closed_key(&grid, &cell, row_of(batch, grid.clouds, point, grid.points), gaps) >> shift : NONE;
}

// Makes a search tree of the buckets' first keys, in which the children of node `n` are `2n` and
// `2n + 1`. Says whether one key was drawn more than `most_alike` times.
KERNEL sparse_plant(const uint *drawn, SCALAR(const uint, count), uint buckets, uint most_alike, uint *tree,
                    SCALAR(uint, crowded)) {
    uint bucket = BLOCK * THREADS + THREAD, place = (ulong)bucket * *count / buckets;
    uint key = place < *count ? drawn[place] : NONE;
    if (bucket) tree[(MOST_BUCKETS + bucket) >> (lowest_bit(bucket) + 1)] = key;
    if (place + most_alike < *count && drawn[place + most_alike] == key) *crowded = 1;
}

// It takes 10 bytes of dynamic shared memory for each record of a tile.
KERNEL_OF(SPLIT_THREADS, 2)
sparse_split(Grid grid, const real *points, OPTIONAL const long *batch, OPTIONAL const uint *gaps,
             const uint *tree, uint shift, uint buckets, uint2 *records, ushort *places, ushort *starts,
             SCALAR(LeftOut, left_out)) {
    extern SHARED uint2 staged[];
    SHARED uint counts[MOST_BUCKETS], sum;
    // The counts' place first holds the tree, and the order's each point's bucket.
    uint *nodes = counts, causes = 0, first = BLOCK * SPLIT_TILE;
    ushort *order = (ushort *)(staged + SPLIT_TILE);
    constexpr uint AHEAD = THREE_AXES ? 128 / REAL_BITS : 1, NO_BUCKET = 0xffff;
    Point ahead[AHEAD];
    UNROLL for (uint k = 0; k < AHEAD; k++) ahead[k] = load_point(&grid, points, first + k * SPLIT_THREADS + THREAD);
    for (uint i = THREAD; i < MOST_BUCKETS; i += SPLIT_THREADS) nodes[i] = tree[i];
    BARRIER();
    // The next points are on their way while these search the tree.
    _Pragma("unroll 1") for (uint round = THREAD; round < SPLIT_TILE; round += AHEAD * SPLIT_THREADS) {
        uint keys[AHEAD];
        UNROLL for (uint k = 0; k < AHEAD; k++) {
            uint place = round + k * SPLIT_THREADS, i = first + place;
            Cell cell;
            uint cause = locate(&grid, ahead + k, &cell);
            keys[k] = NONE;
            if (i < grid.points) causes += cause;
            if (i >= grid.points || cause != KEPT) continue;
            ulong key = closed_key(&grid, &cell, row_of(batch, grid.clouds, i, grid.points), gaps);
            staged[place] = make_uint2((uint)key % (1u << LOW_KEY_BITS), score_of(&grid, ahead + k, &cell));
            keys[k] = key >> shift;
        }
        if (round + AHEAD * SPLIT_THREADS < SPLIT_TILE) {
            UNROLL for (uint k = 0; k < AHEAD; k++) ahead[k] = load_point(&grid, points, first + round + (AHEAD + k) * SPLIT_THREADS);
        }
        UNROLL for (uint k = 0; k < AHEAD; k++) {
            uint node = 1;
            UNROLL for (uint width = 1; width < MOST_BUCKETS; width *= 2) node = 2 * node + (nodes[node] <= keys[k]);
            order[round + k * SPLIT_THREADS] = keys[k] == NONE ? NO_BUCKET : node - MOST_BUCKETS;
        }
    }
    BARRIER();
    for (uint i = THREAD; i < MOST_BUCKETS; i += SPLIT_THREADS) counts[i] = 0;
    BARRIER();
    uint keys[SPLIT_DEPTH];
    UNROLL for (uint k = 0; k < SPLIT_DEPTH; k++) {
        uint bucket = order[k * SPLIT_THREADS + THREAD];
        keys[k] = bucket == NO_BUCKET ? NONE : bucket << 16 | atomic_inc(counts + bucket);
    }
    uint kept = start_buckets(counts, buckets, starts, 0);
    UNROLL for (uint k = 0; k < SPLIT_DEPTH; k++) {
        if (keys[k] != NONE) order[counts[keys[k] >> 16] + (keys[k] & 0xffff)] = k * SPLIT_THREADS + THREAD;
    }
    BARRIER();
    for (uint i = THREAD; 2 * i < kept; i += SPLIT_THREADS) {
        uint two = ((const uint *)order)[i];
        uint2 a = staged[two % SPLIT_TILE], b = staged[(two >> 16) % SPLIT_TILE];
        ((uint4 *)records)[(ulong)BLOCK * (SPLIT_TILE / 2) + i] = make_uint4(a.x, a.y, b.x, b.y);
        ((uint *)places)[(ulong)BLOCK * (SPLIT_TILE / 2) + i] = two;
    }
    if (kept < SPLIT_TILE) count_left_out(left_out, causes, &sum);
}
