// The steps of sample that do not depend on the points' type.

#if HAS_ATOMIC64
// As sample_direct, for records sorted by tile: the groups that run together stay within the cache.
KERNEL sample_offer(__global const uint *keys, __global const uint *points,
                    __global const uint *scores, __global const Report *report,
                    __global ulong *table) {
    SHARED uint seen[ITEMS * GROUP];
    uint count = report->sorted, key[ITEMS];
    ulong value[ITEMS], least[ITEMS];
    if (GROUP_ID * ITEMS * GROUP >= count) return;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint i = min(ITEM(k), count - 1);
        key[k] = keys[i];
        value[k] = (ulong)scores[i] << 32 | points[i];
    }
    // Reading a cell first pays only where it is crowded, which shows as repeats within the group.
    UNROLL for (uint k = 0; k < ITEMS; k++) seen[k * GROUP + LID] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        bool crowded = atomic_inc(seen + key[k] % (ITEMS * GROUP)) >= 4;
        least[k] = crowded ? peek64(table + key[k]) : NONE64;
    }
    UNROLL for (uint k = 0; k < ITEMS; k++) if (value[k] < least[k]) atom_min(table + key[k], value[k]);
}
#endif

// The winners of whole blocks inside one run are found beforehand, so that a crowded cell does not
// serialise the call. The sort is stable, so the first of equal scores has the lowest index.
#define BLOCK 256

KERNEL sample_block_winners(__global const uint2 *marks, __global const uint *scores, uint blocks,
                            __global uint2 *winners) {
    FOR_EACH(block, blocks) {
        uint first = (uint)block * BLOCK, heads = marks[first / 32].x & ~1u;
        for (uint word = 1; word < BLOCK / 32; word++) heads |= marks[first / 32 + word].x;
        if (heads) continue;
        uint2 best = make_uint2(NONE, first);
        for (uint i = first; i < first + BLOCK; i++) {
            if (scores[i] < best.x) best = make_uint2(scores[i], i);
        }
        winners[block] = best;
    }
}

KERNEL sample_pick(__global const long *run_starts, uint runs, __global const uint *points,
                   __global const uint *scores, __global const uint2 *block_winners,
                   __global uint *indices, __global uint *counts) {
    FOR_EACH(run, runs) {
        uint first = (uint)run_starts[run], end = (uint)run_starts[run + 1];
        uint2 best = make_uint2(NONE, first);
        for (uint i = first; i < end;) {
            bool whole = i % BLOCK == 0 && end - i >= BLOCK;
            uint2 next = whole ? block_winners[i / BLOCK] : make_uint2(scores[i], i);
            if (next.x < best.x) best = next;
            i += whole ? BLOCK : 1;
        }
        indices[run] = points[best.y];
        if (counts) counts[run] = end - first;
    }
}

typedef struct {
    uint cells[8];
} Extent;

KERNEL sample_dense_table(__global const uint *indices, __global const uint *coords, uint count,
                          __global const long *splits, uint clouds, Extent extent, uint axes,
                          __global uint *table) {
    FOR_EACH(i, count) {
        uint position = row_of(splits, clouds, (uint)i, count);
        UNROLL for (int axis = 7; axis >= 0; axis--) {
            if (axis < (int)axes) position = position * extent.cells[axis] + coords[i * axes + axis];
        }
        table[position] = indices[i];
    }
}
