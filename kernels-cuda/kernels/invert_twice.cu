// Two stable splits, for an inversion whose tiles reach more buckets than a window has. The first goes by
// coarse buckets, of 2 to the `coarse_bits` targets. The second leaves just what `invert_split.cu` would, with
// chunks for tiles and a coarse bucket's fine ones for each window.
//
// A coarse record has more bits of its target, so its row is counted from the first row of its tile.

#include "chunks.cuh"
#include "entry_rows.cuh"
#include "ranking.cuh"
#include "tile.cuh"

using Ranks = Ranking<INVERT_THREADS, DIGIT_BITS, DEPTH>;
#define LAST_DIGIT (Ranks::DIGITS - 1)

// A thread's records, and the digit that each is split by.
struct Records {
    uint2 own[DEPTH];
    uint fours[DEPTH / 4];

    METHOD void set_digit(uint k, uint digit) { fours[k / 4] = k % 4 ? fours[k / 4] + (digit << k % 4 * 8) : digit; }

    // Writes the block's tile of `records`, and returns where the digit THREAD begins in it.
    METHOD uint store(uint2 *staged, uint2 *records) const {
        SHARED Ranks::Storage ranking;
        // Loading and ranking each use every predicate register, and ptxas 12.4 gives up if they mix.
        BARRIER();
        Ranks ranks;
        ranks.find(ranking, DEPTH, [&](uint k) { return fours[k / 4] >> k % 4 * 8 & 0xff; });
        UNROLL for (uint k = 0; k < DEPTH; k++) staged[ranks.rank(k)] = own[k];
        store_tile<INVERT_THREADS>(staged, 2 * INVERT_TILE, records + (ulong)BLOCK * INVERT_TILE);
        return ranks.start;
    }
};

// The last digit is for dropped entries. Both kernels take 8 bytes of dynamic shared memory an entry.
KERNEL_OF(INVERT_THREADS, 2)
invert_coarse(const uint *targets, OPTIONAL const uint *attributes, OPTIONAL const long *splits,
              OPTIONAL const uint *step_rows, uint width, uint entries, uint limit, uint coarse_bits,
              uint2 *records, ushort *starts, uint *first_rows, SCALAR(uint, too_wide)) {
    extern SHARED uint2 staged[];
    constexpr uint STEPS = INVERT_TILE / INVERT_STEP;
    uint *marks = (uint *)staged + WARP * RUN, first = BLOCK * INVERT_TILE + WARP * RUN;
    Records all;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint i = first + 32 * k + LANE;
        all.own[k] = make_uint2(i < entries ? targets[i] : NONE, attributes && i < entries ? attributes[i] : i);
    }
    uint first_row = splits ? step_rows[BLOCK * STEPS] : BLOCK * INVERT_TILE / width;
    if (THREAD == 0) first_rows[BLOCK] = first_row;
    if (THREAD == 0 && splits && step_rows[(BLOCK + 1) * STEPS] - first_row > NONE >> coarse_bits) *too_wide = 1;
    uint row = splits ? mark_rows(splits, step_rows, first, marks) : 0;
    __syncwarp();
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint target = all.own[k].x, own_row = splits ? nearest_mark(marks[32 * k + LANE], row) : (first + 32 * k + LANE) / width;
        all.own[k].x = (own_row - first_row) << coarse_bits | (target & ((1 << coarse_bits) - 1));
        all.set_digit(k, target < limit ? target >> coarse_bits : LAST_DIGIT);
    }
    uint start = all.store(staged, records);
    if (THREAD <= LAST_DIGIT) starts[BLOCK * Ranks::DIGITS + THREAD] = start;
}

// A block splits a chunk. There are `buckets` fine ones in all.
KERNEL_OF(INVERT_THREADS, 2)
invert_fine(const uint2 *coarse_records, const uint *first_rows, const ushort *turned, const uint *offsets,
            uint pitch, const uint4 *chunks, uint coarse_bits, uint low_bits, uint buckets,
            uint2 *records, ushort *starts, uint2 *windows) {
    extern SHARED uint2 staged[];
    uint4 chunk = chunks[BLOCK];
    uint ways = 1 << (coarse_bits - low_bits), low = chunk.x * ways, span = chunk.z ? min(ways, buckets - low) : 0;
    uint *marks = (uint *)staged, carried = 0;
    if (THREAD == 0) windows[BLOCK] = make_uint2(low, low + span);
    clear_marks<INVERT_THREADS>(marks, INVERT_TILE);
    if (!chunk.z) return;
    BARRIER();
    mark_chunk<INVERT_THREADS, DEPTH>(chunk, turned, offsets, pitch, marks);
    Records all;
    uint first = WARP * RUN + LANE;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint number = first + 32 * k, source = Marker::source(marks, number, carried);
        all.own[k] = number < chunk.z ? coarse_records[source] : make_uint2(0, 0);
        marks[number] = number < chunk.z ? source / INVERT_TILE : 0;
    }
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint word = all.own[k].x, row = first_rows[marks[first + 32 * k]] + (word >> coarse_bits);
        all.own[k].x = row << low_bits | (word & ((1 << low_bits) - 1));
        all.set_digit(k, first + 32 * k < chunk.z ? word >> low_bits & (ways - 1) : LAST_DIGIT);
    }
    uint start = all.store(staged, records);
    if (THREAD <= span) starts[(ulong)BLOCK * INVERT_WINDOW + (low + THREAD) % INVERT_WINDOW] = THREAD < span ? start : chunk.z;
}
