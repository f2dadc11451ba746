// Finding and counting the surface in a volume's bits. All later work is on the words that it lists.

#include "surveying.h"

// A block takes a tile of words.
KERNEL_FOR(5)
mesh_count(Volume volume, GLOBAL const uint *inside, GLOBAL const uint *unobserved,
           GLOBAL const uint4 *summaries, SCALAR(const uint, has_unobserved),
           GLOBAL uint *ranks, GLOBAL uint4 *edges, GLOBAL ushort *listed, GLOBAL uint *active,
           GLOBAL uint4 *chunks, SCALAR(uint, chunk_count), GLOBAL uint *tile_counts) {
    SHARED CountSpace space;
    Signs signs = {inside, unobserved, summaries};
    count_tile(&volume, &signs, *AT(has_unobserved), BLOCK, BLOCKS, ranks, edges, listed, active, chunks,
               AT(chunk_count), tile_counts, &space);
}

// The cells of `word` that have an unobserved corner, and observed ones on both sides.
DEVICE uint lost_cells(const Volume *volume, const Signs *signs, uint word) {
    Corners corners = corners_of(volume, signs->inside, word);
    ulong in = 0, out = 0, unseen = 0;
    UNROLL for (uint row = 0; row < 4; row++) {
        ulong of_row = unobserved_from(volume, signs, word, step_to_row(volume, row));
        in |= corners.row[row] & ~of_row;
        out |= ~corners.row[row] & ~of_row;
        unseen |= of_row;
    }
    uint lost = (uint)((in | in >> 1) & (out | out >> 1) & (unseen | unseen >> 1)), has_before[3], has_after[3];
    if (!lost) return 0;
    neighbour_masks(volume, word, has_before, has_after);
    return lost & has_after[0] & has_after[1] & has_after[2];
}

// A block takes the words that `mesh_count` listed for a tile. A volume that is all observed needs no launch.
KERNEL mesh_count_lost(Volume volume, GLOBAL const uint *inside, GLOBAL const uint *unobserved,
                       GLOBAL const uint4 *summaries, GLOBAL const uint *ranks, GLOBAL const ushort *listed,
                       SCALAR(WideCount, lost)) {
    SHARED uint sum;
    Signs signs = {inside, unobserved, summaries};
    uint tile = BLOCK * SURFACE_TILE, last = ranks[BLOCK * THREADS + THREADS - 1], cells = 0;
    for (uint n = THREAD; n < (last >> 16) + popcount(last & 0xffff); n += THREADS) {
        cells += popcount(lost_cells(&volume, &signs, tile + listed[tile + n]));
    }
    cells = block_sum(cells, &sum);
    if (THREAD == 0) add_wide(AT(lost), cells);
}
