// Marching cubes reads the volume once, in the order of its memory, into two bits a sample.

#include "classifying.h"

// A block makes THREADS words and their summaries.
KERNEL_FOR(5)
mesh_classify(Volume volume, GLOBAL const void *samples, OPTIONAL GLOBAL const uint *weights,
              GLOBAL uint *inside, GLOBAL uint *unobserved, GLOBAL uint4 *summaries,
              SCALAR(uint, has_unobserved)) {
    SHARED ClassifySpace space;
    classify_words(&volume, BLOCK, samples, weights, inside, unobserved, summaries, AT(has_unobserved), &space);
}

DEVICE void scatter_column(IN_SHARED const uint *rows, ulong s, GLOBAL uint *to) {
    uint column = 0;
    UNROLL for (uint row = 0; row < 32; row++) column |= (rows[row] >> THREAD % 32 & 1) << row;
    ulong placed = (ulong)column << s % 32;
    if ((uint)placed) atomic_or(to + s / 32, (uint)placed);
    if (placed >> 32) atomic_or(to + s / 32 + 1, (uint)(placed >> 32));
}

// Brings bits that were made along the axis `fast`, which is y or z, into row-major order. There they
// are `x_step` apart along x, and `other_step` along the third axis. Each warp turns a square of 32
// by 32, and adds it to zeroed arrays.
KERNEL mesh_transpose(Volume volume, uint fast, ulong x_step, ulong other_step,
                      GLOBAL const uint *from_inside, GLOBAL const uint *from_unobserved,
                      GLOBAL const uint4 *from_summaries, SCALAR(const uint, has_unobserved),
                      GLOBAL uint *inside, GLOBAL uint *unobserved) {
    SHARED uint rows[2][THREADS];
    Signs from = {from_inside, from_unobserved, from_summaries};
    uint length = fast == 1 ? volume.ny : volume.nz, others = fast == 1 ? volume.nz : volume.ny;
    uint square = BLOCK * (THREADS / 32) + THREAD / 32, lane = THREAD % 32;
    uint along = (length + 31) / 32, across = (volume.nx + 31) / 32;
    uint start = square % along * 32, x = square / along % across * 32, other = square / along / across;
    bool reads = other < others && x + lane < volume.nx, both = *AT(has_unobserved);
    long source = start + (x + lane) * x_step + other * other_step;
    rows[0][THREAD] = reads ? (uint)inside_from(&volume, from_inside, 0, source) : 0;
    rows[1][THREAD] = reads && both ? (uint)unobserved_from(&volume, &from, 0, source) : 0;
    BARRIER();
    if (start + lane >= length) return;
    ulong s = x + (start + lane) * step_along(&volume, fast) + other * step_along(&volume, 3 - fast);
    scatter_column(rows[0] + THREAD - lane, s, inside);
    if (both) scatter_column(rows[1] + THREAD - lane, s, unobserved);
}

// A block summarises THREADS words.
KERNEL mesh_summarise(uint words, GLOBAL const uint *inside, GLOBAL const uint *unobserved,
                      GLOBAL uint4 *summaries) {
    SHARED uint scratch[SUMMARY_SCRATCH];
    uint word = BLOCK * THREADS + THREAD, last = words - 1;
    if (THREAD < SUMMARY_SCRATCH) scratch[THREAD] = 0;
    BARRIER();
    store_summaries(BLOCK, inside[min(word, last)], unobserved[min(word, last)], word < words, summaries, scratch);
}
