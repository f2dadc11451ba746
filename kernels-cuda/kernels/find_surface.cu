// `mesh_classify` and `mesh_count` in one launch. The first waits for memory and the second for arithmetic, so
// together they take little longer than the first alone.

#include "classifying.h"
#include "mailbox.cuh"
#include "surveying.h"

// The blocks come in groups: TILE_WORDS_EACH that classify a tile, and one that counts the tile `lag` before it.
// That one reads `reach` tiles either way, which is less than half the threads. The lag is at least that, or all
// the tiles. `classified` is a zeroed count for each tile.
//
// The zeroed `sums` get the vertices, faces, cells and counted tiles. The last block posts the first three, the
// chunks and `has_unobserved`, so that the host makes room for the mesh during the scan.
KERNEL_FOR(5)
mesh_find(Volume volume, const void *samples, OPTIONAL const uint *weights, uint *inside, uint *unobserved,
          uint4 *summaries, SCALAR(uint, has_unobserved), uint tiles, uint reach, uint lag, uint *classified,
          uint *ranks, uint4 *edges, ushort *listed, uint *active, uint4 *chunks, SCALAR(uint, chunk_count),
          uint *tile_counts, ulong *sums, ulong *mailbox) {
    SHARED union {
        ClassifySpace classify;
        CountSpace count;
    } space;
    uint tile = BLOCK / (TILE_WORDS_EACH + 1), role = BLOCK % (TILE_WORDS_EACH + 1);
    if (role < TILE_WORDS_EACH) {
        if (tile >= tiles) return;
        uint block = tile * TILE_WORDS_EACH + role;
        if ((ulong)block * THREADS < volume.words) {
            classify_words(&volume, block, samples, weights, inside, unobserved, summaries, has_unobserved, &space.classify);
        }
        BARRIER();
        if (THREAD == 0) __threadfence(), atomic_inc(classified + tile);
        return;
    }
    if (tile < lag) return;
    tile -= lag;
    uint needed = tile - reach + THREAD;
    if (THREAD <= 2 * reach && needed < tiles) {
        while (*(volatile uint *)(classified + needed) < TILE_WORDS_EACH) {}
        __threadfence();
    }
    BARRIER();
    Signs signs = {inside, unobserved, summaries};
    count_tile(&volume, &signs, load_relaxed(has_unobserved), tile, tiles, ranks, edges, listed, active, chunks,
               chunk_count, tile_counts, &space.count);
    BARRIER();
    auto add = [&](uint sum, uint value) { return atomic_add((unsigned long long *)sums + sum, value); };
    if (THREAD < 3) add(THREAD, tile_counts[THREAD * tiles + tile]), __threadfence();
    BARRIER();
    if (!__syncthreads_or(THREAD == 0 && add(3, 1) == tiles - 1) || THREAD >= 8) return;
    __threadfence();
    post(mailbox, THREAD, load_relaxed(THREAD < 6 ? (const uint *)sums + THREAD : THREAD == 6 ? chunk_count : has_unobserved));
}
