// Sorting one tile of records by one digit, which every pass of the sort comes down to.
//
// A record is `key_words` words of `keys`, stored column by column, and up to two payloads. A digit
// has at most log2(GROUP) bits, so each work-item looks after one digit.

#define TILE_ITEMS (SORT_ITEMS + SPARE_ITEMS)
#define TILE (GROUP * TILE_ITEMS)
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

DEVICE uint digit_of(const Pass *pass, uint key) {
    return key >> pass->shift & (pass->digits - 1);
}

typedef struct {
    __global const uint *keys, *first, *second;
    __global uint *sorted_keys, *sorted_first, *sorted_second;
} Columns;

// The tile's records in sorted order. Until their slots are known it holds the teams' counts.
#define STAGED_WORDS (TILE > TEAMS * GROUP + PEER_WORDS ? TILE : TEAMS * GROUP + PEER_WORDS)
#define TILE_SCRATCH (STAGED_WORDS + GROUP + SCAN_SCRATCH)

// At most TILE records. Each team of 32 takes consecutive ones, so that ranks follow their order.
typedef struct {
    uint first, size;
    uint items;         // records for each work-item
} Tile;

#define FOR_RECORDS(k) UNROLL for (uint k = 0; k < TILE_ITEMS; k++)
#define RECORD(tile, k) (LID / 32 * 32 * (tile).items + (k) * 32 + LID % 32)
#define HAS_RECORD(tile, k) ((k) < (tile).items && RECORD(tile, k) < (tile).size)

// Slots and digits are packed, because the registers that a record takes bound the size of a tile.
#define NO_SLOT 0xffffu
#define SLOT(slots, k) ((slots)[(k) / 2] >> (k) % 2 * 16 & 0xffff)
#define DIGIT(digits, k) ((digits)[(k) / 4] >> (k) % 4 * 8 & 0xff)

DEVICE void load_column(Tile tile, __global const uint *from, uint divisor, uint *value) {
    if (from && tile.size == TILE) {
        from += tile.first + RECORD(tile, 0);
        FOR_RECORDS(k) value[k] = from[k * 32];
    } else if (from) {
        from += tile.first + RECORD(tile, 0);
        FOR_RECORDS(k) value[k] = HAS_RECORD(tile, k) ? from[k * 32] : 0;
    } else {
        FOR_RECORDS(k) value[k] = (tile.first + RECORD(tile, k)) / divisor;
    }
}

// Column 0 is the word with the digit. The other words of the key follow, and then the payloads.
DEVICE ulong word_offset(const Pass *pass, uint column) {
    return (ulong)(column == 0 ? pass->word : column - (column <= pass->word)) * pass->capacity;
}

DEVICE __global const uint *source_of(const Pass *pass, const Columns *all, uint column) {
    if (column < pass->key_words) return all->keys + word_offset(pass, column);
    return column == pass->key_words ? all->first : all->second;
}

DEVICE __global uint *target_of(const Pass *pass, const Columns *all, uint column) {
    if (column < pass->key_words) return all->sorted_keys + word_offset(pass, column);
    return column == pass->key_words ? all->sorted_first : all->sorted_second;
}

// Gives each record its slot in the sorted tile, and `targets` the step from a digit's slots to its
// place in the output. Returns how many records have this work-item's digit.
DEVICE uint find_slots(const Pass *pass, Tile tile, const uint *key, uint digit_start,
                       __local uint *scratch, uint *slots, uint *kept) {
    __local uint *team_counts = scratch + LID / 32 * GROUP, *targets = scratch + STAGED_WORDS;
    for (uint i = LID; i < TEAMS * GROUP + PEER_WORDS; i += GROUP) scratch[i] = 0;
    BARRIER();
    FOR_RECORDS(k) {
        bool live = HAS_RECORD(tile, k) && (!pass->first || key[k] < pass->limit);
        uint rank = rank_in_team(digit_of(pass, key[k]), live, team_counts, team_counts + TEAMS * GROUP);
        uint slot = live ? rank : NO_SLOT;
        slots[k / 2] = k % 2 ? slots[k / 2] | slot << 16 : slot;
    }
    BARRIER();
    uint in_tile = 0;
    UNROLL for (uint team = 0; team < TEAMS; team++) in_tile += scratch[team * GROUP + LID];
    uint start = group_scan(in_tile, targets + GROUP, kept);
    targets[LID] = digit_start - start;
    UNROLL for (uint team = 0; team < TEAMS; team++) {
        uint in_team = scratch[team * GROUP + LID];
        scratch[team * GROUP + LID] = start;
        start += in_team;
    }
    BARRIER();
    FOR_RECORDS(k) {
        if (SLOT(slots, k) != NO_SLOT) slots[k / 2] += team_counts[digit_of(pass, key[k])] << k % 2 * 16;
    }
    return in_tile;
}

// Moves a tile whose keys are in `value`. This work-item's digit goes to `digit_start`, and the
// number of its records is returned. Columns pass through local memory in sorted order, so that
// neighbouring work-items write neighbours, and each is fetched while the one before it is written.
DEVICE uint scatter_tile(const Pass *pass, const Columns *all, Tile tile, uint *value,
                         uint digit_start, __local uint *scratch) {
    uint columns = pass->key_words + (all->sorted_second ? 2 : 1);
    uint slots[TILE_ITEMS / 2], digits[TILE_ITEMS / 4], kept;
    uint moved = find_slots(pass, tile, value, digit_start, scratch, slots, &kept);
    __local const uint *targets = scratch + STAGED_WORDS;
    for (uint column = 0; column < columns; column++) {
        BARRIER();
        FOR_RECORDS(k) if (SLOT(slots, k) != NO_SLOT) scratch[SLOT(slots, k)] = value[k];
        if (column + 1 < columns) {
            uint divisor = column + 1 == pass->key_words ? pass->divisor : 1;
            load_column(tile, source_of(pass, all, column + 1), divisor, value);
        }
        BARRIER();
        if (column == 0) {
            FOR_RECORDS(k) {
                uint digit = digit_of(pass, scratch[k * GROUP + LID]);
                digits[k / 4] = k % 4 ? digits[k / 4] | digit << k % 4 * 8 : digit;
            }
        }
        if (column == 0 && !all->sorted_keys) continue;
        __global uint *to = target_of(pass, all, column);
        FOR_RECORDS(k) {
            uint slot = k * GROUP + LID;
            if (slot < kept) to[targets[DIGIT(digits, k)] + slot] = scratch[slot];
        }
    }
    return moved;
}
