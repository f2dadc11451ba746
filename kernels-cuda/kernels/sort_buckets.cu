// Finishing a sort within buckets of records that agree above their lowest digit.

#include "radix_tile.cuh"

// A block orders one bucket, and says where each of its keys up to `last` begins.
KERNEL_OF(SORT_THREADS, 2)
sort_buckets(Pass pass, const long *bucket_starts, uint last, const uint *keys, const uint *first,
             OPTIONAL const uint *second, uint *sorted_first, OPTIONAL uint *sorted_second,
             long *splits) {
    using Tile = RadixTile<BUCKET_DEPTH>;
    SHARED Tile::Storage shared;
    uint begin = (uint)bucket_starts[BLOCK], end = (uint)bucket_starts[BLOCK + 1];
    uint tiles = max((end - begin + Tile::SIZE - 1) / Tile::SIZE, 1u), place = 0, own;
    uint depth = (end - begin + tiles * SORT_THREADS - 1) / (tiles * SORT_THREADS);
    Tile tile{shared, pass, begin, 0, depth};
    auto load_from = [&](uint next) {
        tile.first = next;
        tile.size = min(end - next, depth * SORT_THREADS);
        tile.load(keys);
    };
    // A lone tile's own counts are the bucket's.
    if (tiles > 1) {
        shared.shifts[THREAD] = 0;
        BARRIER();
        for (uint next = begin; next < end; next += tile.size) {
            load_from(next);
            UNROLL for (uint k = 0; k < BUCKET_DEPTH; k++) {
                if (tile.holds(k)) atomic_inc(shared.shifts + tile.digit(tile.column[k]));
            }
        }
        BARRIER();
        DigitScan(shared.scan).ExclusiveSum(shared.shifts[THREAD], place);
    }
    uint key_start = begin + place;
    for (uint next = begin; next < end; next += tile.size, place += own) {
        load_from(next);
        BARRIER();
        tile.rank([&](uint counted) { own = counted; });
        if (tiles == 1) key_start = begin + (place = tile.own_start);
        tile.scatter({keys, first, second, 0, sorted_first, sorted_second}, [&] { return begin + place; });
    }
    uint key = BLOCK * SORT_THREADS + THREAD;
    if (key <= last) splits[key] = key_start;
}
