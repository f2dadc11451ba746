// A scan in two launches, so that no block waits for another.

#include "common.h"

// The scan takes several arrays of `count` values, each cut into `chunks` chunks of one block.
KERNEL scan_sums(GLOBAL const uint *values, uint count, uint chunks, uint chunk_size,
                 GLOBAL ulong *sums) {
    SHARED ulong scratch[SCAN_SCRATCH];
    values += (ulong)(BLOCK / chunks) * count;
    uint first = BLOCK % chunks * chunk_size, end = min(first + chunk_size, count);
    ulong sum = 0, total;
    for (uint i = first + THREAD; i < end; i += THREADS) sum += values[i];
    block_scan64(sum, scratch, &total);
    if (THREAD == 0) sums[BLOCK] = total;
}

// Gives `count + 1` starts for each array. `sums` is not read if there is one chunk.
KERNEL scan_starts(GLOBAL const uint *values, uint count, uint chunks, uint chunk_size,
                   OPTIONAL GLOBAL const ulong *sums, GLOBAL long *starts, SCALAR(ulong, totals)) {
    SHARED ulong scratch[SCAN_SCRATCH];
    uint array = BLOCK / chunks, chunk = BLOCK % chunks;
    values += (ulong)array * count;
    starts += (ulong)array * (count + 1);
    ulong earlier = 0, base;
    for (uint i = THREAD; i < chunk; i += THREADS) earlier += sums[array * chunks + i];
    block_scan64(earlier, scratch, &base);

    uint end = min((chunk + 1) * chunk_size, count);
    for (uint tile = chunk * chunk_size; tile < end; tile += THREADS * ITEMS) {
        uint first = tile + THREAD * ITEMS, own[ITEMS];
        ulong sum = 0, total;
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            own[k] = first + k < end ? values[first + k] : 0;
            sum += own[k];
        }
        ulong start = base + block_scan64(sum, scratch, &total);
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            if (first + k < end) starts[first + k] = start;
            start += own[k];
        }
        base += total;
    }
    if (THREAD == 0 && chunk == chunks - 1) {
        starts[count] = base;
        AT(totals)[array] = base;
    }
}
