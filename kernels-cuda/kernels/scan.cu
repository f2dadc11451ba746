// Scan and select, each in one launch.

#include "chain.cuh"

// Gives `count + 1` starts for each of several arrays of `count` values, and `tiles` blocks to each.
KERNEL_OF(SCAN_THREADS, 1)
scan(const uint *values, uint count, uint tiles, ulong *chain, long *starts, SCALAR(ulong, totals)) {
    using Load = cub::BlockLoad<uint, SCAN_THREADS, SCAN_DEPTH, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
    using Store = cub::BlockStore<long, SCAN_THREADS, SCAN_DEPTH, cub::BLOCK_STORE_WARP_TRANSPOSE>;
    SHARED Load::TempStorage loading;
    SHARED Store::TempStorage storing;
    uint array = BLOCK / tiles, tile = BLOCK % tiles, first = tile * SCAN_THREADS * SCAN_DEPTH;
    uint here = min(count - first, SCAN_THREADS * SCAN_DEPTH), own[SCAN_DEPTH];
    Load(loading).Load(values + (ulong)array * count + first, own, here, 0);
    ulong sum = 0;
    UNROLL for (uint k = 0; k < SCAN_DEPTH; k++) sum += own[k];
    ulong next = chained_scan<SCAN_THREADS>(chain + array * tiles, tile, sum);
    long own_starts[SCAN_DEPTH];
    UNROLL for (uint k = 0; k < SCAN_DEPTH; k++) {
        own_starts[k] = next;
        next += own[k];
    }
    starts += (ulong)array * (count + 1);
    Store(storing).Store(starts + first, own_starts, here);
    if (tile == tiles - 1 && THREAD == SCAN_THREADS - 1) starts[count] = totals[array] = next;
}

// Lists, in order, the elements other than NONE among every `stride`th word, or their `positions`.
KERNEL_OF(SELECT_THREADS, 1)
select_present(const uint *words, uint stride, uint count, Flag positions, ulong *chain, uint *list,
               SCALAR(ulong, total)) {
    uint first = (BLOCK * SELECT_THREADS + WARP * 32) * SELECT_DEPTH + LANE, own[SELECT_DEPTH];
    UNROLL for (uint k = 0; k < SELECT_DEPTH; k++) {
        own[k] = first + k * 32 < count ? words[(ulong)(first + k * 32) * stride] : NONE;
    }
    uint present = 0;
    UNROLL for (uint k = 0; k < SELECT_DEPTH; k++) present += own[k] != NONE;
    uint next = __shfl_sync(WHOLE_WARP, (uint)chained_scan<SELECT_THREADS>(chain, BLOCK, present), 0);
    UNROLL for (uint k = 0; k < SELECT_DEPTH; k++) {
        uint ballot = __ballot_sync(WHOLE_WARP, own[k] != NONE);
        if (own[k] != NONE) list[next + lanes_before(ballot)] = positions ? first + k * 32 : own[k];
        next += popcount(ballot);
    }
    if (BLOCK == BLOCKS - 1 && THREAD == SELECT_THREADS - 1) *total = next;
}
