// Marks: one bit for each position, with counts that number the marked positions in constant time.
//
// A word holds 32 bits (x) and the marks before them in their tile (y). `tile_starts` is the scan of
// the tiles' counts. The tiles cover one position more than there is, so the end has a rank too.

#define MARK_ITEMS 16
#define MARK_TILE (GROUP * MARK_ITEMS)
#define MARK_WORDS (MARK_TILE / 32)
#define MARK_SCRATCH (MARK_WORDS + SCAN_SCRATCH)
#define MARK_ITEM(k) (GROUP_ID * MARK_TILE + (k) * GROUP + LID)

// Bit `k` of `flags` is the mark of MARK_ITEM(k).
DEVICE void store_marks(uint flags, __global uint2 *marks, __global uint *tile_counts,
                        __local uint *scratch) {
    if (LID < MARK_WORDS) scratch[LID] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < MARK_ITEMS; k++) {
        vote(scratch + (k * GROUP + LID) / 32, flags >> k & 1);
    }
    BARRIER();
    uint bits = LID < MARK_WORDS ? scratch[LID] : 0, total;
    uint before = group_scan(popcount(bits), scratch + MARK_WORDS, &total);
    if (LID < MARK_WORDS) marks[GROUP_ID * MARK_WORDS + LID] = make_uint2(bits, before);
    if (LID == 0) tile_counts[GROUP_ID] = total;
}

DEVICE bool is_marked(__global const uint2 *marks, uint position) {
    return marks[position / 32].x >> position % 32 & 1;
}

DEVICE uint marks_before(__global const uint2 *marks, __global const long *tile_starts,
                         uint position) {
    uint2 word = marks[position / 32];
    return (uint)tile_starts[position / MARK_TILE] + word.y +
           popcount(word.x & ((1u << position % 32) - 1));
}

// The position of this group's tile's mark number `n`.
DEVICE uint nth_mark(__global const uint2 *marks, uint n) {
    uint word = GROUP_ID * MARK_WORDS;
    UNROLL for (uint step = MARK_WORDS / 2; step; step /= 2) {
        if (marks[word + step].y <= n) word += step;
    }
    uint2 found = marks[word];
    return word * 32 + nth_bit(found.x, n - found.y);
}
