// The steps of sample that do not depend on the points' type.

#include "rows.h"

#if HAS_ATOMIC64
// As sample_direct, for records sorted by their top bits: the blocks that run together stay within the cache.
KERNEL sample_partitioned(GLOBAL const uint *keys, GLOBAL const uint *points,
                          GLOBAL const uint *scores, SCALAR(const uint, records),
                          GLOBAL ulong *table) {
    SHARED uint seen[ITEMS * THREADS];
    uint count = *AT(records), key[ITEMS];
    ulong value[ITEMS], least[ITEMS];
    if (BLOCK * ITEMS * THREADS >= count) return;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint i = min(ITEM(k), count - 1);
        key[k] = keys[i];
        value[k] = (ulong)scores[i] << 32 | points[i];
    }
    // Reading a cell first pays only where it is crowded, which shows as repeats within the block.
    UNROLL for (uint k = 0; k < ITEMS; k++) seen[k * THREADS + THREAD] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        bool crowded = atomic_inc(seen + key[k] % (ITEMS * THREADS)) >= 4;
        least[k] = crowded ? load_relaxed64(table + key[k]) : NONE64;
    }
    UNROLL for (uint k = 0; k < ITEMS; k++) if (value[k] < least[k]) atom_min(table + key[k], value[k]);
}
#endif

// The winners of whole chunks inside one run are found beforehand, so that a crowded cell does not
// serialise the call. The sort is stable, so the first of equal scores has the lowest index.
KERNEL sample_chunk_winners(GLOBAL const uint2 *bitmap, GLOBAL const uint *scores, uint chunks,
                            GLOBAL uint2 *winners) {
    FOR_EACH(chunk, chunks) {
        uint first = (uint)chunk * WINNER_CHUNK, heads = bitmap[first / 32].x & ~1u;
        for (uint word = 1; word < WINNER_CHUNK / 32; word++) heads |= bitmap[first / 32 + word].x;
        uint2 best = make_uint2(NONE, heads ? NONE : first);
        for (uint i = first; !heads && i < first + WINNER_CHUNK; i++) {
            if (scores[i] < best.x) best = make_uint2(scores[i], i);
        }
        winners[chunk] = best;
    }
}

// The same for spans of WINNER_CHUNK chunks.
KERNEL sample_span_winners(GLOBAL const uint2 *chunk_winners, uint spans, GLOBAL uint2 *winners) {
    FOR_EACH(span, spans) {
        GLOBAL const uint2 *chunks = chunk_winners + span * WINNER_CHUNK;
        uint2 best = chunks[0];
        if (best.y == NONE) continue;
        _Pragma("unroll 16") for (uint i = 0; i < WINNER_CHUNK; i++) {
            uint2 next = chunks[i];
            if (next.x < best.x) best = next;
        }
        winners[span] = best;
    }
}

KERNEL sample_pick(GLOBAL const long *run_starts, uint runs, GLOBAL const uint *points,
                   GLOBAL const uint *scores, GLOBAL const uint2 *chunk_winners,
                   GLOBAL const uint2 *span_winners, GLOBAL uint *indices, OPTIONAL GLOBAL uint *counts) {
    const uint span = WINNER_CHUNK * WINNER_CHUNK;
    FOR_EACH(run, runs) {
        uint first = (uint)run_starts[run], end = (uint)run_starts[run + 1];
        uint2 best = make_uint2(NONE, first);
        for (uint i = first; i < end;) {
            bool whole = i % WINNER_CHUNK == 0 && end - i >= WINNER_CHUNK;
            bool spans = i % span == 0 && end - i >= span;
            uint2 next = spans ? span_winners[i / span] : whole ? chunk_winners[i / WINNER_CHUNK] : make_uint2(scores[i], i);
            if (next.x < best.x) best = next;
            i += spans ? span : whole ? WINNER_CHUNK : 1;
        }
        indices[run] = points[best.y];
        if (counts) counts[run] = end - first;
    }
}

KERNEL sample_dense_table(GLOBAL const uint *indices, GLOBAL const uint *coords, uint count,
                          GLOBAL const long *splits, uint clouds, Extent extent, uint axes,
                          GLOBAL uint *table) {
    FOR_EACH(i, count) {
        uint position = row_of(splits, clouds, (uint)i, count);
        UNROLL for (int axis = 7; axis >= 0; axis--) {
            if (axis < (int)axes) position = position * extent.cells[axis] + coords[i * axes + axis];
        }
        table[position] = indices[i];
    }
}
