// One pass of a stable radix sort, as count, scan and scatter, so that no group waits for another.
//
// A record is `key_words` words of `keys`, stored column by column, and up to two payloads. A digit
// has at most log2(GROUP) bits, so each work-item looks after one digit. The first pass drops the
// records whose key is `limit` or more, and reports how many are left to the later ones.

#define TILE (GROUP * SORT_ITEMS)
#define TEAMS (GROUP / 32)

typedef struct {
    uint capacity;      // records in the input of the first pass, and words from column to column
    uint first;
    uint limit;
    uint key_words;
    uint word;          // the column that holds the digit
    uint shift;
    uint digits;        // a power of two
    uint span_tiles;    // tiles that one group counts
    uint divisor;       // a first payload with no array is the record's position over this
} Pass;

DEVICE uint record_count(const Pass *pass, __global const Report *report) {
    return pass->first ? pass->capacity : report->sorted;
}

DEVICE uint digit_of(const Pass *pass, uint key) {
    return key >> pass->shift & (pass->digits - 1);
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
        uint key[SORT_ITEMS], first = tile * TILE + LID;
        UNROLL for (uint k = 0; k < SORT_ITEMS; k++) key[k] = keys[min(first + k * GROUP, count - 1)];
        if (LID < pass.digits) tile_starts[tile * pass.digits + LID] = counts[LID];
        BARRIER();
        UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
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

// Each team of 32 takes consecutive records, so that ranks follow the input's order.
#define RECORD(k) (LID / 32 * 32 * SORT_ITEMS + (k) * 32 + LID % 32)

// Sends one more column of the tile where its keys went. Passing through `staged` in sorted order
// makes the writes of neighbouring work-items neighbours too.
DEVICE void move_column(__global const uint *from, uint divisor, uint size, const uint *slot,
                        const uint *target, __local uint *staged, __global uint *to) {
    uint value[SORT_ITEMS], first = GROUP_ID * TILE;
    if (from) {
        UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
            value[k] = RECORD(k) < size ? from[first + RECORD(k)] : 0;
        }
    } else {
        UNROLL for (uint k = 0; k < SORT_ITEMS; k++) value[k] = (first + RECORD(k)) / divisor;
    }
    BARRIER();
    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) if (slot[k] != NONE) staged[slot[k]] = value[k];
    BARRIER();
    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
        if (target[k] != NONE) to[target[k]] = staged[k * GROUP + LID];
    }
}

KERNEL sort_scatter(Pass pass, __global Report *report, __global const uint *tile_starts,
                    __global const uint *span_starts, __global const uint *digit_counts,
                    __global const uint *keys, __global const uint *first_payload,
                    __global const uint *second_payload, __global uint *sorted_keys,
                    __global uint *sorted_first, __global uint *sorted_second) {
    // It holds the teams' counts and peers until the slots are known.
    SHARED uint staged[TILE > TEAMS * GROUP + PEER_WORDS ? TILE : TEAMS * GROUP + PEER_WORDS];
    SHARED uint slot_to_target[GROUP];
    SHARED ulong scratch[SCAN_SCRATCH];
    uint count = record_count(&pass, report), first = GROUP_ID * TILE;
    if (first >= count) return;
    uint size = min(count - first, (uint)TILE);
    ulong digit_column = (ulong)pass.word * pass.capacity;

    uint key[SORT_ITEMS], slot[SORT_ITEMS], target[SORT_ITEMS];
    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
        key[k] = RECORD(k) < size ? keys[digit_column + first + RECORD(k)] : 0;
    }
    bool has_digit = LID < pass.digits;
    uint digit_count = has_digit ? digit_counts[LID] : 0;
    uint earlier_tiles = has_digit ? span_starts[GROUP_ID / pass.span_tiles * pass.digits + LID] +
                                         tile_starts[GROUP_ID * pass.digits + LID]
                                   : 0;
    // The other columns travel to the cache while the keys are ranked.
    if (LID * 32 < size) {
        if (first_payload) PREFETCH(first_payload + first + LID * 32);
        if (second_payload) PREFETCH(second_payload + first + LID * 32);
        if (pass.key_words == 2) PREFETCH(keys + (pass.capacity - digit_column) + first + LID * 32);
    }

    for (uint i = LID; i < TEAMS * GROUP + PEER_WORDS; i += GROUP) staged[i] = 0;
    BARRIER();
    __local uint *team_counts = staged + LID / 32 * GROUP;
    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
        bool live = RECORD(k) < size && (!pass.first || key[k] < pass.limit);
        uint rank = rank_in_team(digit_of(&pass, key[k]), live, team_counts,
                                 team_counts + TEAMS * GROUP);
        slot[k] = live ? rank : NONE;
    }
    BARRIER();

    // One scan gives each digit's start in the tile (low half) and in the whole array (high half).
    uint in_tile = 0;
    UNROLL for (uint team = 0; team < TEAMS; team++) in_tile += staged[team * GROUP + LID];
    ulong totals, starts = group_scan64((ulong)digit_count << 32 | in_tile, scratch, &totals);
    uint start = (uint)starts, kept = (uint)totals;
    slot_to_target[LID] = (uint)(starts >> 32) + earlier_tiles - start;
    UNROLL for (uint team = 0; team < TEAMS; team++) {
        uint in_team = staged[team * GROUP + LID];
        staged[team * GROUP + LID] = start;
        start += in_team;
    }
    if (pass.first && GROUP_ID == 0 && LID == 0) report->sorted = (uint)(totals >> 32);
    BARRIER();
    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
        if (slot[k] != NONE) slot[k] += team_counts[digit_of(&pass, key[k])];
    }
    BARRIER();

    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) if (slot[k] != NONE) staged[slot[k]] = key[k];
    BARRIER();
    UNROLL for (uint k = 0; k < SORT_ITEMS; k++) {
        uint own = k * GROUP + LID;
        target[k] = NONE;
        if (own < kept) {
            uint sorted = staged[own];
            target[k] = slot_to_target[digit_of(&pass, sorted)] + own;
            sorted_keys[digit_column + target[k]] = sorted;
        }
    }

    uint other_words = pass.key_words - 1;
    uint columns = other_words + (sorted_second ? 2 : 1);
    for (uint column = 0; column < columns; column++) {
        ulong offset = (ulong)(column + (column >= pass.word)) * pass.capacity;
        bool is_key = column < other_words, is_first = column == other_words;
        move_column(is_key ? keys + offset : is_first ? first_payload : second_payload,
                    is_first ? pass.divisor : 1, size, slot, target, staged,
                    is_key ? sorted_keys + offset : is_first ? sorted_first : sorted_second);
    }
}
