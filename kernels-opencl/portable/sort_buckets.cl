// The last pass over records that are sorted by all but their lowest digit. A group takes one bucket
// of records that agree above that digit, and says where each of its keys up to `last` begins. Records
// stay within their bucket, so no other group's counts are needed and every write is dense.
KERNEL sort_buckets(Pass pass, __global const long *bucket_starts, uint last,
                    __global const uint *keys, __global const uint *first, __global const uint *second,
                    __global uint *sorted_first, __global uint *sorted_second, __global long *splits) {
    SHARED uint scratch[TILE_SCRATCH];
    Columns all = {keys, first, second, 0, sorted_first, sorted_second};
    uint begin = (uint)bucket_starts[GROUP_ID], end = (uint)bucket_starts[GROUP_ID + 1];
    uint value[TILE_ITEMS], total;
    scratch[LID] = 0;
    BARRIER();
    for (uint next = begin + LID; next < end; next += TILE) {
        FOR_RECORDS(k) value[k] = next + k * GROUP < end ? keys[next + k * GROUP] : NONE;
        FOR_RECORDS(k) if (value[k] != NONE) atomic_inc(scratch + digit_of(&pass, value[k]));
    }
    BARRIER();
    uint digit_start = begin + group_scan(scratch[LID], scratch + STAGED_WORDS + GROUP, &total);
    uint key = GROUP_ID * pass.digits + LID;
    if (LID < pass.digits && key <= last) splits[key] = digit_start;

    uint tiles = max((total + TILE - 1) / TILE, 1u), items = (total + tiles * GROUP - 1) / (tiles * GROUP);
    for (uint next = begin; next < end; next += items * GROUP) {
        Tile tile = {next, min(end - next, items * GROUP), items};
        load_column(tile, keys, 1, value);
        BARRIER();
        digit_start += scatter_tile(&pass, &all, tile, value, digit_start, scratch);
    }
}

// Reports how often the commonest bucket turns up, at most, among 16 keys for each work-item.
KERNEL sort_probe(__global const uint *keys, uint count, uint limit, uint shift,
                  __global Report *report) {
    SHARED uint counts[16 * GROUP];
    uint key[16], most = 0;
    UNROLL for (uint k = 0; k < 16; k++) {
        counts[k * GROUP + LID] = 0;
        key[k] = keys[mul_hi((k * GROUP + LID) * 0x9e3779b1u, count)];
    }
    BARRIER();
    UNROLL for (uint k = 0; k < 16; k++) {
        if (key[k] < limit) most = max(most, atomic_inc(counts + (key[k] >> shift) % (16 * GROUP)) + 1);
    }
    atomic_max(&report->detail, most);
}
