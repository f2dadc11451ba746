// The split of an inversion, which is stable. A bucket is a range of targets, and a record is an
// entry's row above its target's `low_bits` (x), and its attribute or position (y).
//
// A tile may span a window of fewer than INVERT_WINDOW buckets anywhere, so lists that stay near their
// rows can have any length. Its row of `starts` is indexed by bucket modulo INVERT_WINDOW.

#include "entry_rows.cuh"
#include "ranking.cuh"

#define ROUND_BITS 6
#define PLACE_BITS 13
static_assert(INVERT_TILE == 1 << PLACE_BITS && INVERT_WINDOW == 1 << 2 * ROUND_BITS, "two rounds");

// Checks the splits, and finds the row of every INVERT_STEPth entry and of the last.
KERNEL invert_find_rows(const long *splits, uint rows, uint entries, uint *step_rows, SCALAR(uint, fault)) {
    FOR_EACH(i, (ulong)rows + 1) if (is_bad_split(splits, i, rows, entries)) note_fault(fault, (uint)i);
    FOR_EACH(step, (entries + INVERT_TILE - 1) / INVERT_TILE * (INVERT_TILE / INVERT_STEP) + 1) {
        step_rows[step] = row_of(splits, rows, min((uint)step * INVERT_STEP, entries - 1), entries);
    }
}

// Without `splits` each row has `width` entries. It takes 12 bytes of dynamic shared memory an entry.
KERNEL_OF(INVERT_THREADS, 2)
invert_split(const uint *targets, OPTIONAL const uint *attributes, OPTIONAL const long *splits,
             OPTIONAL const uint *step_rows, uint width, uint entries, uint limit, uint low_bits,
             uint2 *records, ushort *starts, uint2 *windows, SCALAR(uint, too_wide)) {
    using Rounds = Ranking<INVERT_THREADS, ROUND_BITS, DEPTH>;
    extern SHARED uint2 staged[];
    SHARED Rounds::Storage ranking;
    SHARED uint least, most;
    uint *words = (uint *)(staged + INVERT_TILE), run = WARP * RUN, first = BLOCK * INVERT_TILE + run;
    uint word[DEPTH], attribute[DEPTH], low = NONE, high = 0;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint i = first + 32 * k + LANE;
        word[k] = i < entries ? targets[i] : NONE;
        attribute[k] = attributes && i < entries ? attributes[i] : i;
    }
    if (THREAD == 0) least = NONE, most = 0;
    uint row = splits ? mark_rows(splits, step_rows, first, words + run) : 0;
    if (__syncthreads_or(load_relaxed(too_wide))) return;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint place = run + 32 * k + LANE;
        uint own = splits ? nearest_mark(words[place], row) : (first + 32 * k + LANE) / width;
        staged[place] = make_uint2(own << low_bits | (word[k] & ((1 << low_bits) - 1)), attribute[k]);
        word[k] = word[k] < limit ? word[k] >> low_bits : NONE;
        low = min(low, word[k]);
        high = max(high, word[k] + 1);
    }
    block_extremes(low, high, &least, &most);
    BARRIER();
    // The dropped entries follow in a bucket of their own.
    low = min(least, most);
    uint span = most - low;
    if (THREAD == 0) windows[BLOCK] = make_uint2(low, most);
    if (span >= INVERT_WINDOW) {
        *too_wide = 1;
        return;
    }
    UNROLL for (uint k = 0; k < DEPTH; k++) word[k] = min(word[k] - low, span) << PLACE_BITS | (run + 32 * k + LANE);
    Rounds rounds;
    _Pragma("unroll 1") for (uint shift = PLACE_BITS;; shift += ROUND_BITS) {
        rounds.find(ranking, DEPTH, [&](uint k) { return word[k] >> shift & (Rounds::DIGITS - 1); });
        UNROLL for (uint k = 0; k < DEPTH; k++) words[rounds.rank(k)] = word[k];
        BARRIER();
        if (span << PLACE_BITS >> shift < Rounds::DIGITS) break;
        UNROLL for (uint k = 0; k < DEPTH; k++) word[k] = words[run + 32 * k + LANE];
    }
    records += (ulong)BLOCK * INVERT_TILE;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        word[k] = words[k * INVERT_THREADS + THREAD];
        records[k * INVERT_THREADS + THREAD] = staged[word[k] % INVERT_TILE];
    }
    starts += (ulong)BLOCK * INVERT_WINDOW;
    if (span < Rounds::DIGITS) {
        if (THREAD <= span) starts[(low + THREAD) % INVERT_WINDOW] = rounds.start;
        return;
    }
    // Each bucket begins where the nearest occupied one before it ends.
    constexpr uint EACH = INVERT_WINDOW / INVERT_THREADS;
    ushort *ends = (ushort *)staged;
    BARRIER();
    UNROLL for (uint k = 0; k < EACH; k++) ends[THREAD * EACH + k] = 0;
    BARRIER();
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint next = k * INVERT_THREADS + THREAD + 1, bucket = word[k] >> PLACE_BITS;
        if (next == INVERT_TILE || words[next] >> PLACE_BITS != bucket) ends[bucket] = next;
    }
    BARRIER();
    uint own[EACH];
    UNROLL for (uint k = 0; k < EACH; k++) own[k] = ends[THREAD * EACH + k];
    Rounds::Scan(ranking.scan).ExclusiveScan(own, own, 0u, cub::Max());
    UNROLL for (uint k = 0; k < EACH; k++) ends[THREAD * EACH + k] = own[k];
    BARRIER();
    for (uint bucket = THREAD; bucket <= span; bucket += INVERT_THREADS) starts[(low + bucket) % INVERT_WINDOW] = ends[bucket];
}

// Turns the starts round, so that a bucket reads its pieces side by side, as start | length << 16.
// A group is 32 tiles, and `lanes` blocks share the union of their windows. A bucket gets its `sizes`,
// and in `reaches` the complement of its first group and the one after its last. Both are zeroed.
KERNEL invert_transpose(const ushort *starts, const uint2 *windows, uint tiles, uint groups, uint lanes,
                        uint *pieces, uint2 *group_windows, uint *sizes, uint2 *reaches,
                        SCALAR(uint, too_wide)) {
    constexpr uint SIDE = 128, EACH = 32 / (THREADS / 32);
    SHARED ushort square[32][SIDE + 2];
    SHARED uint least, most;
    uint group = BLOCK / lanes, tile = 32 * group + LANE;
    if (THREAD == 0) least = NONE, most = 0;
    if (__syncthreads_or(load_relaxed(too_wide))) return;
    uint2 window = tile < tiles ? windows[tile] : make_uint2(0, 0);
    if (WARP == 0) block_extremes(window.y ? window.x : NONE, window.y, &least, &most);
    BARRIER();
    uint low = min(least, most), high = most;
    if (THREAD == 0) group_windows[group] = make_uint2(low, high);
    if (high - low > INVERT_WINDOW) {
        *too_wide = 1;
        return;
    }
    for (uint first = low + BLOCK % lanes * (SIDE - 1); first < high; first += lanes * (SIDE - 1)) {
        BARRIER();
        UNROLL for (uint k = 0; k < EACH; k++) {
            uint row = WARP * EACH + k, from = __shfl_sync(WHOLE_WARP, window.x, row), to = __shfl_sync(WHOLE_WARP, window.y, row);
            const ushort *own = starts + (ulong)(32 * group + row) * INVERT_WINDOW;
            UNROLL for (uint i = LANE; i < SIDE; i += 32) {
                square[row][i] = to ? own[min(max(first + i, from), to) % INVERT_WINDOW] : 0;
            }
        }
        BARRIER();
        uint count = min(high - first, SIDE - 1), size = 0;
        for (uint i = WARP; i < count; i += THREADS / 32) {
            uint start = square[LANE][i];
            pieces[((ulong)((first + i) % INVERT_WINDOW) * groups + group) * 32 + LANE] = start | (square[LANE][i + 1] - start) << 16;
        }
        if (THREAD < count) UNROLL for (uint row = 0; row < 32; row++) size += square[row][THREAD + 1] - square[row][THREAD];
        if (!size) continue;
        atomic_add(sizes + first + THREAD, size);
        atomic_max(&reaches[first + THREAD].x, ~group);
        atomic_max(&reaches[first + THREAD].y, group + 1);
    }
}
