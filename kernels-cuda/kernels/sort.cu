// A stable radix sort with one launch for each pass. The digits of all passes are counted first, and
// a tile learns where its records go by looking back at the tiles before it.
//
// Variants: SHALLOW, TALLY

#include "radix_tile.cuh"

#define PASS_DEPTH (SHALLOW ? SHALLOW_DEPTH : SORT_DEPTH)
// A tile's word for a digit is 0, then its own count plus 1, then this and the count up to its end.
#define WHOLE_PREFIX 0x80000000u
// The tiles whose words a thread asks for at once.
#define LOOK_BACK 8

// Counts the digits of up to four passes over one word of the keys, which begin at `first_pass`, and
// zeroes those passes' words in `chains`.
KERNEL_OF(HISTOGRAM_THREADS, 2)
sort_histogram(Pass pass, uint first_pass, uint passes, uint4 shifts, uint4 masks, uint tiles,
               const uint *keys, uint *histograms, uint *chains) {
    SHARED uint counts[4][SORT_THREADS];
    for (uint i = THREAD; i < 4 * SORT_THREADS; i += HISTOGRAM_THREADS) counts[i / SORT_THREADS][i % SORT_THREADS] = 0;
    uint4 *words = (uint4 *)(chains + (ulong)first_pass * tiles * SORT_THREADS);
    for (uint i = BLOCK * HISTOGRAM_THREADS + THREAD; i < passes * tiles * (SORT_THREADS / 4);
         i += BLOCKS * HISTOGRAM_THREADS) {
        words[i] = make_uint4(0, 0, 0, 0);
    }
    BARRIER();
    const uint *column = keys + (ulong)pass.word * pass.capacity;
    constexpr uint ROUND = HISTOGRAM_THREADS * HISTOGRAM_DEPTH;
    for (uint next = BLOCK * ROUND + THREAD; next < pass.capacity; next += BLOCKS * ROUND) {
        uint lowest[HISTOGRAM_DEPTH], key[HISTOGRAM_DEPTH];
        UNROLL for (uint k = 0; k < HISTOGRAM_DEPTH; k++) {
            uint i = next + k * HISTOGRAM_THREADS;
            lowest[k] = i < pass.capacity ? keys[i] : NONE;
            key[k] = pass.word && i < pass.capacity ? column[i] : lowest[k];
        }
        UNROLL for (uint k = 0; k < HISTOGRAM_DEPTH; k++) {
            if (lowest[k] >= pass.limit) continue;
            atomic_inc(&counts[0][key[k] >> shifts.x & masks.x]);
            if (passes > 1) atomic_inc(&counts[1][key[k] >> shifts.y & masks.y]);
            if (passes > 2) atomic_inc(&counts[2][key[k] >> shifts.z & masks.z]);
            if (passes > 3) atomic_inc(&counts[3][key[k] >> shifts.w & masks.w]);
        }
    }
    BARRIER();
    for (uint i = THREAD; i < passes * SORT_THREADS; i += HISTOGRAM_THREADS) {
        uint count = counts[i / SORT_THREADS][i % SORT_THREADS];
        if (count) atomic_add(histograms + first_pass * SORT_THREADS + i, count);
    }
}

// How many records of the earlier tiles have the digit whose words are `chain[tile * SORT_THREADS]`.
DEVICE uint count_before(const volatile uint *chain) {
    uint sum = 0;
    for (int tile = (int)BLOCK - 1;; tile -= LOOK_BACK) {
        uint words[LOOK_BACK];
        UNROLL for (int k = 0; k < LOOK_BACK; k++) {
            words[k] = tile < k ? WHOLE_PREFIX : chain[(tile - k) * SORT_THREADS];
        }
        UNROLL for (int k = 0; k < LOOK_BACK; k++) {
            while (!words[k]) words[k] = chain[(tile - k) * SORT_THREADS];
            if (words[k] & WHOLE_PREFIX) return sum + (words[k] ^ WHOLE_PREFIX);
            sum += words[k] - 1;
        }
    }
}

// Pass `number`. The first drops the records whose key is `limit` or more, and says how many are left. Only
// the variant TALLY has `tallies`, whose code would slow the other passes.
KERNEL_OF(SORT_THREADS, SHALLOW ? 4 : 2)
sort_pass(Pass pass, uint number, SCALAR(uint, records), const uint *histograms, uint *chains,
          const uint *keys, OPTIONAL const uint *first, OPTIONAL const uint *second,
          uint *sorted_keys, uint *sorted_first, OPTIONAL uint *sorted_second, OPTIONAL uint *tallies) {
    using Tile = RadixTile<PASS_DEPTH>;
    SHARED Tile::Storage shared;
    uint count = pass.first ? pass.capacity : *records, begin = BLOCK * Tile::SIZE;
    if (begin >= count) return;
    Tile tile{shared, pass, begin, min(count - begin, Tile::SIZE), PASS_DEPTH};
    uint digit_start = histograms[number * SORT_THREADS + THREAD], total, own;
    tile.load(keys + (ulong)pass.word * pass.capacity);
    DigitScan(shared.scan).ExclusiveSum(digit_start, digit_start, total);
    if (pass.first && BLOCK == 0 && THREAD == 0) *records = total;

    volatile uint *chain = chains + (ulong)number * BLOCKS * SORT_THREADS + THREAD;
    bool has_digit = THREAD < pass.digits;
    tile.rank([&](uint counted) {
        own = counted;
        if (has_digit) chain[BLOCK * SORT_THREADS] = own + 1;
    });
    tile.scatter({keys, first, second, TALLY ? 0 : sorted_keys, sorted_first, sorted_second, TALLY ? tallies : 0}, [&] {
        if (!has_digit) return 0u;
        uint before = count_before(chain);
        chain[BLOCK * SORT_THREADS] = WHOLE_PREFIX | (before + own);
        return digit_start + before;
    });
}
