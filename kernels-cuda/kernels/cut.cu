// Cutting the buckets of a first split into chunks. See `chunks.cuh`.

#include "chunks.cuh"

// A block finds the `span` of a coarse bucket among the sorted records, and the `offsets` of its pieces
// within it.
KERNEL_OF(CUT_THREADS, 1)
cut_chunks(const ushort *turned, uint pitch, uint tile_bits, uint2 *spans, uint *offsets, uint4 *chunks,
           SCALAR(uint, kept)) {
    using Sums = cub::BlockScan<ulong, CUT_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    using Scan = cub::BlockScan<uint, CUT_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;
    SHARED Sums::TempStorage sums;
    SHARED Scan::TempStorage scan;
    alignas(16) ushort begins[8], ends[8];
    auto load = [&](uint tile) {
        const uint4 *row = (const uint4 *)(turned + BLOCK * pitch + tile);
        *(uint4 *)begins = tile < pitch ? row[0] : make_uint4(0, 0, 0, 0);
        *(uint4 *)ends = tile < pitch ? row[pitch / 8] : make_uint4(0, 0, 0, 0);
    };
    // A bucket starts at the sum of its starts within the tiles.
    ulong own = 0, both;
    for (uint tile = 8 * THREAD; tile < pitch; tile += 8 * CUT_THREADS) {
        load(tile);
        UNROLL for (uint k = 0; k < 8; k++) own += (ulong)ends[k] << 32 | begins[k];
    }
    Sums(sums).ExclusiveSum(own, own, both);
    uint start = both, end = both >> 32, size = 1 << tile_bits;
    if (THREAD == 0) spans[BLOCK] = make_uint2(start, end);
    if (THREAD == 0 && BLOCK == BLOCKS - 1) *kept = end;
    chunks += first_chunk(BLOCK, start, tile_bits);
    for (uint from = 0, done = 0, total; from < pitch; from += 8 * CUT_THREADS, done += total) {
        alignas(16) uint before[8];
        uint tile = from + 8 * THREAD;
        load(tile);
        UNROLL for (uint k = 0; k < 8; k++) before[k] = ends[k] - begins[k];
        BARRIER();
        Scan(scan).ExclusiveSum(before, before, total);
        if (tile >= pitch) continue;
        UNROLL for (uint k = 0; k < 8; k++) {
            before[k] += done;
            uint cut = (before[k] + size - 1) & -size;
            if (cut >= before[k] + ends[k] - begins[k]) continue;
            chunks[cut >> tile_bits] = make_uint4(BLOCK, cut, min(end - start - cut, size), tile + k);
        }
        UNROLL for (uint k = 0; k < 2; k++) ((uint4 *)(offsets + BLOCK * pitch + tile))[k] = ((uint4 *)before)[k];
    }
}
