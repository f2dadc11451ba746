// What every kernel may use. The prelude of each runtime supplies the rest:
//
//   group_scan(value, scratch, &total)   the sum of the values of lower work-items; also group_scan64
//   vote(word, flag)                     one bit from each of 32 work-items
//   rank_in_team(digit, live, ...)       how many earlier items of 32 work-items have this digit
//
// All three must be reached by the whole group.

#define NONE 0xffffffffu
#define NONE64 0xfffffffffffffffful

#define FOR_EACH(i, count) \
    for (ulong i = (ulong)GROUP_ID * GROUP + LID; i < (count); i += (ulong)GROUPS * GROUP)

// A group takes ITEMS * GROUP consecutive elements, so that groups run through an array in order.
#define ITEMS 4
#define ITEM(k) ((GROUP_ID * ITEMS + (k)) * GROUP + LID)

// What a call reports to the host. It starts as zeros. Mirrored by `Report` in the gpu crate.
typedef struct {
    ulong totals[3];
    ulong value;        // the offending element
    ulong before;       // the element before it, or the bits of the largest one
    uint non_finite;
    uint outside;       // out of range, or clipped
    uint sorted;        // records that the first pass of a sort kept
    uint selected;      // points in kept voxels
    uint stored;        // those within the per-voxel cap
    uint bad;           // the complement of the first offending position
    uint bad_split;
    uint detail;
    uint low[8];        // the complement of the least cell, biased by 2^31
    uint high[8];
} Report;

// Why a point is left out. The values add up to two counts in one word.
#define KEPT 0u
#define NON_FINITE 1u
#define OUTSIDE 0x10000u

#if REAL_BITS == 64
typedef double real;
#define real_from_bits(bits) as_double(bits)
#define bits_of_real(value) as_ulong(value)
#define CANONICAL_NAN 0x7ff8000000000000ul
#else
typedef float real;
#define real_from_bits(bits) as_float((uint)(bits))
#define bits_of_real(value) ((ulong)as_uint(value))
#define CANONICAL_NAN 0x7fc00000u
#endif

DEVICE real canonical(real value) {
    return isnan(value) ? real_from_bits(CANONICAL_NAN) : value;
}

// One row of a 3 x 4 matrix, given as the bits of reals, applied to a point.
DEVICE real affine_row(ulong m0, ulong m1, ulong m2, ulong m3, real x, real y, real z) {
    return ((real_from_bits(m0) * x + real_from_bits(m1) * y) + real_from_bits(m2) * z) +
           real_from_bits(m3);
}

// The sum of `value` over the group, in work-item 0.
DEVICE uint group_sum(uint value, __local uint *sum) {
    if (LID == 0) *sum = 0;
    BARRIER();
    if (value) atomic_add(sum, value);
    BARRIER();
    return *sum;
}

DEVICE void report_sum(__global uint *counter, uint value, __local uint *sum) {
    uint total = group_sum(value, sum);
    if (LID == 0 && total) atomic_add(counter, total);
}

DEVICE void report_left_out(__global Report *report, uint causes, __local uint *sum) {
    uint total = group_sum(causes, sum);
    if (LID == 0 && total % OUTSIDE) atomic_add(&report->non_finite, total % OUTSIDE);
    if (LID == 0 && total / OUTSIDE) atomic_add(&report->outside, total / OUTSIDE);
}

DEVICE void report_first(__global uint *complement, uint position) {
    if (peek32(complement) < ~position) atomic_max(complement, ~position);
}

// The last of `rows` rows that begins at or before `position`, found by doubling steps from `guess`.
// It reads inside `splits` and ends whatever they hold.
DEVICE uint row_near(__global const long *splits, uint rows, long position, uint guess) {
    uint low = guess, high = guess + 1;
    for (uint step = 1; low > 0 && splits[low] > position; step *= 2) {
        high = low;
        low -= min(step, low);
    }
    for (uint step = 1; high < rows && splits[high] <= position; step *= 2) {
        low = high;
        high += min(step, rows - high);
    }
    while (high - low > 1) {
        uint middle = low + (high - low) / 2;
        if (splits[middle] <= position) low = middle; else high = middle;
    }
    return low;
}

// The same, guessing that the rows share `total` positions evenly. One row needs no splits.
DEVICE uint row_of(__global const long *splits, uint rows, uint position, uint total) {
    if (rows <= 1) return 0;
    uint guess = (uint)((float)position * ((float)rows / (float)total));
    return row_near(splits, rows, position, min(guess, rows - 1));
}

// The position of set bit number `n` of `bits`, counted from 0.
DEVICE uint nth_bit(uint bits, uint n) {
    uint position = 0;
    UNROLL for (uint step = 16; step; step /= 2) {
        if (popcount(bits & ((1u << (position + step)) - 1)) <= n) position += step;
    }
    return position;
}

DEVICE uint lowest_bit(uint bits) {
    return 31 - clz(bits & (0 - bits));
}

#if HAS_ATOMIC64
// Most offers lose, and a read is cheaper than an atomic.
DEVICE void offer(__global ulong *least, ulong value) {
    if (value < peek64(least)) atom_min(least, value);
}
#endif
