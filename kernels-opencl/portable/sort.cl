// One pass of a stable radix sort, as count, scan and scatter, so that no group waits for another.
// The first pass drops the records whose key is `limit` or more, and reports how many are left.

DEVICE uint record_count(const Pass *pass, __global const Report *report) {
    return pass->first ? pass->capacity : report->sorted;
}

// Gives each tile the counts of the tiles before it in its span, and each span its own counts.
KERNEL sort_count(Pass pass, __global const Report *report, __global const uint *keys,
                  __global uint *tile_starts, __global uint *span_starts) {
    SHARED uint counts[GROUP];
    keys += (ulong)pass.word * pass.capacity;
    uint count = record_count(&pass, report), first_tile = GROUP_ID * pass.span_tiles;
    uint end_tile = min(first_tile + pass.span_tiles, (count + TILE - 1) / TILE);
    counts[LID] = 0;
    for (uint tile = first_tile; tile < end_tile; tile++) {
        uint key[TILE_ITEMS], first = tile * TILE + LID;
        UNROLL for (uint k = 0; k < TILE_ITEMS; k++) key[k] = keys[min(first + k * GROUP, count - 1)];
        if (LID < pass.digits) tile_starts[tile * pass.digits + LID] = counts[LID];
        BARRIER();
        UNROLL for (uint k = 0; k < TILE_ITEMS; k++) {
            bool live = first + k * GROUP < count && (!pass.first || key[k] < pass.limit);
            if (live) atomic_inc(counts + digit_of(&pass, key[k]));
        }
        BARRIER();
    }
    if (LID < pass.digits) span_starts[GROUP_ID * pass.digits + LID] = counts[LID];
}

// One group for each digit turns the counts of at most GROUP * SPANS_EACH spans into starts.
#define SPANS_EACH 8
KERNEL sort_scan(__global uint *span_starts, uint spans, __global uint *digit_counts) {
    SHARED uint scratch[SCAN_SCRATCH];
    uint own[SPANS_EACH], first = LID * SPANS_EACH, sum = 0, total;
    UNROLL for (uint k = 0; k < SPANS_EACH; k++) {
        own[k] = first + k < spans ? span_starts[(first + k) * GROUPS + GROUP_ID] : 0;
        sum += own[k];
    }
    uint start = group_scan(sum, scratch, &total);
    UNROLL for (uint k = 0; k < SPANS_EACH; k++) {
        if (first + k < spans) span_starts[(first + k) * GROUPS + GROUP_ID] = start;
        start += own[k];
    }
    if (LID == 0) digit_counts[GROUP_ID] = total;
}

KERNEL sort_scatter(Pass pass, __global Report *report, __global const uint *tile_starts,
                    __global const uint *span_starts, __global const uint *digit_counts,
                    __global const uint *keys, __global const uint *first, __global const uint *second,
                    __global uint *sorted_keys, __global uint *sorted_first,
                    __global uint *sorted_second) {
    SHARED uint scratch[TILE_SCRATCH];
    uint count = record_count(&pass, report), value[TILE_ITEMS], total;
    if (GROUP_ID * TILE >= count) return;
    Columns all = {keys, first, second, sorted_keys, sorted_first, sorted_second};
    Tile tile = {GROUP_ID * TILE, min(count - GROUP_ID * TILE, (uint)TILE), TILE_ITEMS};
    bool has_digit = LID < pass.digits;
    uint digit_count = has_digit ? digit_counts[LID] : 0;
    uint earlier_tiles = has_digit ? span_starts[GROUP_ID / pass.span_tiles * pass.digits + LID] +
                                         tile_starts[GROUP_ID * pass.digits + LID]
                                   : 0;
    load_column(tile, source_of(&pass, &all, 0), 1, value);
    uint digit_start = group_scan(digit_count, scratch + STAGED_WORDS + GROUP, &total) + earlier_tiles;
    if (pass.first && GROUP_ID == 0 && LID == 0) report->sorted = total;
    scatter_tile(&pass, &all, tile, value, digit_start, scratch);
}
