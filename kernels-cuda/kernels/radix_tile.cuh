// Ordering one tile of records by one digit, stably. Thread `d` looks after digit `d`.

#pragma once
#include "common.h"

static_assert(SORT_THREADS == 1 << DIGIT_BITS, "a thread for each digit");

// A record is `key_words` words, stored column by column, and one or two payloads. Keys of one word may
// be counted in `tallies` instead of stored.
struct Columns {
    const uint *keys, *first, *second;
    uint *sorted_keys, *sorted_first, *sorted_second, *tallies;
};

using DigitScan = cub::BlockScan<uint, SORT_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

// At most DEPTH records for each thread. A warp holds consecutive ones, so ranks follow their order.
template <int DEPTH> struct RadixTile {
    static constexpr uint SIZE = SORT_THREADS * DEPTH, WARPS = SORT_THREADS / 32, DROPPED = 0xffff;

    struct Storage {
        union {
            uint staged[SIZE];
            uint counts[WARPS][SORT_THREADS];
        };
        uint shifts[SORT_THREADS];      // from a digit's slots to its place in the output
        DigitScan::TempStorage scan;
    };

    Storage &shared;
    const Pass &pass;
    uint first, size, depth;
    uint column[DEPTH];
    uint slot_pairs[DEPTH / 2];         // registers bound the size of a tile
    uint kept, own_start;

    METHOD uint digit(uint key) const { return key >> pass.shift & (pass.digits - 1); }
    METHOD uint position(uint k) const { return WARP * 32 * depth + k * 32 + LANE; }
    METHOD bool holds(uint k) const { return k < depth && position(k) < size; }
    METHOD uint slot(uint k) const { return slot_pairs[k / 2] >> k % 2 * 16 & 0xffff; }

    // Without an array, a record's value is its position over `divisor`.
    METHOD void load(const uint *from, uint divisor = 1) {
        const uint *own = from + first + position(0);
        if (from && size == SIZE) {
            UNROLL for (uint k = 0; k < DEPTH; k++) column[k] = own[k * 32];
        } else if (from) {
            UNROLL for (uint k = 0; k < DEPTH; k++) column[k] = holds(k) ? own[k * 32] : 0;
        } else if (divisor == 1) {
            UNROLL for (uint k = 0; k < DEPTH; k++) column[k] = first + position(k);
        } else {
            UNROLL for (uint k = 0; k < DEPTH; k++) column[k] = (first + position(k)) / divisor;
        }
    }

    // Finds the slots of the loaded keys. `counted` hears how many have this thread's digit.
    template <typename Counted> METHOD void rank(Counted counted) {
        uint *counts = shared.counts[WARP];
        for (uint d = LANE; d < SORT_THREADS; d += 32) counts[d] = 0;
        __syncwarp();
        UNROLL for (uint k = 0; k < DEPTH; k++) {
            bool live = holds(k) && (!pass.first || column[k] < pass.limit);
            uint peers = __ballot_sync(WHOLE_WARP, live), found = DROPPED;
            if (peers) {
                peers &= lanes_like<DIGIT_BITS>(digit(column[k]));
                uint before = counts[digit(column[k])], among_peers = lanes_before(peers);
                __syncwarp();
                if (live && !among_peers) counts[digit(column[k])] = before + popcount(peers);
                __syncwarp();
                if (live) found = before + among_peers;
            }
            slot_pairs[k / 2] = k % 2 ? slot_pairs[k / 2] | found << 16 : found;
        }
        BARRIER();
        uint own = 0, in_warp[WARPS];
        UNROLL for (uint w = 0; w < WARPS; w++) own += in_warp[w] = shared.counts[w][THREAD];
        counted(own);
        DigitScan(shared.scan).ExclusiveSum(own, own_start, kept);
        UNROLL for (uint w = 0, next = own_start; w < WARPS; next += in_warp[w++]) {
            shared.counts[w][THREAD] = next;
        }
        BARRIER();
        UNROLL for (uint k = 0; k < DEPTH; k++) {
            if (slot(k) != DROPPED) slot_pairs[k / 2] += counts[digit(column[k])] << k % 2 * 16;
        }
    }

    // Column 0 is the word with the digit. The key's other words follow, and then the payloads.
    template <typename T> METHOD T *pick(uint number, T *keys, T *one, T *two) const {
        if (number >= pass.key_words) return number == pass.key_words ? one : two;
        uint word = number == 0 ? pass.word : number - (number <= pass.word);
        return keys + (ulong)word * pass.capacity;
    }

    // In the last pass the staged keys are in order, so a run adds its end less its start.
    METHOD void tally(uint *tallies) const {
        _Pragma("unroll 4") for (uint end = THREAD + 1; end <= kept; end += SORT_THREADS) {
            uint key = shared.staged[end - 1], next = end < kept ? shared.staged[end] : NONE;
            if (next == key) continue;
            atomic_add(tallies + key, end);
            if (next != NONE) atomic_add(tallies + next, 0 - end);
        }
    }

    // Moves the ranked records; `place()` is where this thread's digit goes. Each column passes
    // through shared memory, so that neighbours write neighbours, while the next is on its way.
    template <typename Place> METHOD void scatter(const Columns &all, Place place) {
        uint columns = pass.key_words + (all.sorted_second ? 2 : 1), digit_fours[DEPTH / 4];
        for (uint number = 0; number < columns; number++) {
            BARRIER();
            UNROLL for (uint k = 0; k < DEPTH; k++) {
                if (slot(k) != DROPPED) shared.staged[slot(k)] = column[k];
            }
            if (number + 1 < columns) {
                load(pick(number + 1, all.keys, all.first, all.second),
                     number + 1 == pass.key_words ? pass.divisor : 1);
            }
            if (number == 0) shared.shifts[THREAD] = place() - own_start;
            BARRIER();
            if (number == 0) {
                UNROLL for (uint k = 0; k < DEPTH; k++) {
                    uint found = digit(shared.staged[k * SORT_THREADS + THREAD]);
                    digit_fours[k / 4] = k % 4 ? digit_fours[k / 4] | found << k % 4 * 8 : found;
                }
                if (all.tallies) tally(all.tallies);
                if (!all.sorted_keys) continue;
            }
            uint *to = pick(number, all.sorted_keys, all.sorted_first, all.sorted_second);
            UNROLL for (uint k = 0; k < DEPTH; k++) {
                uint from = k * SORT_THREADS + THREAD, found = digit_fours[k / 4] >> k % 4 * 8 & 0xff;
                if (from < kept) to[shared.shifts[found] + from] = shared.staged[from];
            }
        }
    }
};
