// Sorting one tile of records by one digit, which every pass of the sort comes down to.
//
// A record is `key_words` words of `keys`, stored column by column, and up to two payloads. A digit
// has at most log2(THREADS) bits, so each thread looks after one digit. The file that includes this
// defines TILE_ITEMS.

#pragma once
#include "common.h"

#define TILE (THREADS * TILE_ITEMS)
#define WARPS (THREADS / 32)

DEVICE uint digit_of(const Pass *pass, uint key) {
    return key >> pass->shift & (pass->digits - 1);
}

typedef struct {
    GLOBAL const uint *keys, *first, *second;
    GLOBAL uint *sorted_keys, *sorted_first, *sorted_second;
} Columns;

// The tile's records in sorted order. Until their slots are known it holds the warps' counts.
#define STAGED_WORDS (TILE > WARPS * THREADS + PEER_WORDS ? TILE : WARPS * THREADS + PEER_WORDS)
#define TILE_SCRATCH (STAGED_WORDS + THREADS + SCAN_SCRATCH)

// At most TILE records. Each warp of 32 takes consecutive ones, so that ranks follow their order.
typedef struct {
    uint first, size;
    uint items;         // records for each thread
} Tile;

#define FOR_RECORDS(k) UNROLL for (uint k = 0; k < TILE_ITEMS; k++)
#define RECORD(tile, k) (THREAD / 32 * 32 * (tile).items + (k) * 32 + THREAD % 32)
#define HAS_RECORD(tile, k) ((k) < (tile).items && RECORD(tile, k) < (tile).size)

// Slots and digits are packed, because the registers that a record takes bound the size of a tile.
#define NO_SLOT 0xffffu
#define SLOT(slots, k) ((slots)[(k) / 2] >> (k) % 2 * 16 & 0xffff)
#define DIGIT(digits, k) ((digits)[(k) / 4] >> (k) % 4 * 8 & 0xff)

DEVICE void load_column(Tile tile, GLOBAL const uint *from, uint divisor, uint *value) {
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

DEVICE GLOBAL const uint *source_of(const Pass *pass, const Columns *all, uint column) {
    if (column < pass->key_words) return all->keys + word_offset(pass, column);
    return column == pass->key_words ? all->first : all->second;
}

DEVICE GLOBAL uint *target_of(const Pass *pass, const Columns *all, uint column) {
    if (column < pass->key_words) return all->sorted_keys + word_offset(pass, column);
    return column == pass->key_words ? all->sorted_first : all->sorted_second;
}

// Gives each record its slot in the sorted tile, and `targets` the step from a digit's slots to its
// place in the output. Returns how many records have this thread's digit.
DEVICE uint find_slots(const Pass *pass, Tile tile, const uint *key, uint digit_start,
                       IN_SHARED uint *scratch, uint *slots, uint *kept) {
    IN_SHARED uint *warp_counts = scratch + THREAD / 32 * THREADS, *targets = scratch + STAGED_WORDS;
    for (uint i = THREAD; i < WARPS * THREADS + PEER_WORDS; i += THREADS) scratch[i] = 0;
    BARRIER();
    FOR_RECORDS(k) {
        bool live = HAS_RECORD(tile, k) && (!pass->first || key[k] < pass->limit);
        uint rank = rank_in_warp(digit_of(pass, key[k]), live, warp_counts, warp_counts + WARPS * THREADS);
        uint slot = live ? rank : NO_SLOT;
        slots[k / 2] = k % 2 ? slots[k / 2] | slot << 16 : slot;
    }
    BARRIER();
    uint in_tile = 0;
    UNROLL for (uint warp = 0; warp < WARPS; warp++) in_tile += scratch[warp * THREADS + THREAD];
    uint start = block_scan(in_tile, targets + THREADS, kept);
    targets[THREAD] = digit_start - start;
    UNROLL for (uint warp = 0; warp < WARPS; warp++) {
        uint in_warp = scratch[warp * THREADS + THREAD];
        scratch[warp * THREADS + THREAD] = start;
        start += in_warp;
    }
    BARRIER();
    FOR_RECORDS(k) {
        if (SLOT(slots, k) != NO_SLOT) slots[k / 2] += warp_counts[digit_of(pass, key[k])] << k % 2 * 16;
    }
    return in_tile;
}

// Moves a tile whose keys are in `value`. This thread's digit goes to `digit_start`, and the
// number of its records is returned. Columns pass through local memory in sorted order, so that
// neighbouring threads write neighbours, and each is fetched while the one before it is written.
DEVICE uint scatter_tile(const Pass *pass, const Columns *all, Tile tile, uint *value,
                         uint digit_start, IN_SHARED uint *scratch) {
    uint columns = pass->key_words + (all->sorted_second ? 2 : 1);
    uint slots[TILE_ITEMS / 2], digits[TILE_ITEMS / 4], kept;
    uint moved = find_slots(pass, tile, value, digit_start, scratch, slots, &kept);
    IN_SHARED const uint *targets = scratch + STAGED_WORDS;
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
                uint digit = digit_of(pass, scratch[k * THREADS + THREAD]);
                digits[k / 4] = k % 4 ? digits[k / 4] | digit << k % 4 * 8 : digit;
            }
        }
        if (column == 0 && !all->sorted_keys) continue;
        GLOBAL uint *to = target_of(pass, all, column);
        FOR_RECORDS(k) {
            uint slot = k * THREADS + THREAD;
            if (slot < kept) to[targets[DIGIT(digits, k)] + slot] = scratch[slot];
        }
    }
    return moved;
}
