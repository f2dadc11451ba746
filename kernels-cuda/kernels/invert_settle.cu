// The settling of an inversion: a block gathers a bucket's pieces in the tiles' order, and orders them
// stably by target. See `invert_split.cu`.

#include "marks.cuh"
#include "ranking.cuh"

#define DEPTH (INVERT_BUCKET / INVERT_SETTLE_THREADS)
// The pieces that a thread looks at in each round.
#define PIECES 8

using Ranks = Ranking<INVERT_SETTLE_THREADS, DIGIT_BITS, DEPTH>;

// A bucket's pieces, and how far a block has come through them.
struct Pieces {
    const uint *own;
    const uint2 *group_windows;
    uint end, tile, passed;

    // Marks the bucket's `count` records from number `skip`, in runs of `run` for each warp.
    METHOD void mark(Ranks::Storage &shared, uint skip, uint count, uint run, uint *marks) {
        for (;; tile += PIECES * INVERT_SETTLE_THREADS) {
            uint first = tile + THREAD * PIECES, sum = 0, before, total;
            alignas(16) uint piece[PIECES] = {};
            if (first < end) {
                uint2 window = group_windows[first / 32];
                UNROLL for (uint k = 0; k < PIECES / 4; k++) ((uint4 *)piece)[k] = ((const uint4 *)(own + first))[k];
                UNROLL for (uint k = 0; k < PIECES; k++) piece[k] = BLOCK - window.x < window.y - window.x ? piece[k] : 0;
            }
            UNROLL for (uint k = 0; k < PIECES; k++) sum += piece[k] >> 16;
            BARRIER();
            Ranks::Scan(shared.scan).ExclusiveSum(sum, before, total);
            Marker marker(marks, count, run, passed + before - skip);
            UNROLL for (uint k = 0; k < PIECES; k++) marker.piece((first + k) * INVERT_TILE + (piece[k] & 0xffff), piece[k] >> 16);
            if (passed + total >= skip + count) break;
            passed += total;
        }
        BARRIER();
    }
};

// `bucket_starts` is the scan of the buckets' sizes. It takes 8 bytes of dynamic shared memory for each
// of INVERT_BUCKET records. A larger bucket is first counted, and then ordered a part at a time.
KERNEL_OF(INVERT_SETTLE_THREADS, 2)
invert_settle(const uint2 *records, const uint *pieces, const uint2 *group_windows, uint groups,
              const uint2 *reaches, const long *bucket_starts, uint most_at_once, uint limit, uint low_bits,
              SCALAR(const uint, too_wide), uint *rows, OPTIONAL uint *attributes, long *splits,
              SCALAR(uint, kept)) {
    extern SHARED uint2 staged[];
    SHARED Ranks::Storage ranking;
    SHARED uint shifts[Ranks::DIGITS];
    uint2 reach = reaches[BLOCK];
    uint begin = (uint)bucket_starts[BLOCK], size = (uint)bucket_starts[BLOCK + 1] - begin;
    if (*too_wide) return;
    uint mask = (1 << low_bits) - 1, next = begin, target_start = begin, *marks = (uint *)staged;
    bool crowded = size > most_at_once;
    if (THREAD < Ranks::DIGITS) shifts[THREAD] = 0;
    _Pragma("unroll 1") for (uint counting = crowded; counting <= 1; counting--) {
        Pieces all{pieces + (ulong)(BLOCK % INVERT_WINDOW) * groups * 32, group_windows, 32 * reach.y, 32 * ~reach.x, 0};
        _Pragma("unroll 1") for (uint skip = 0; skip < size; skip += most_at_once) {
            uint count = min(size - skip, most_at_once), depth = (count + INVERT_SETTLE_THREADS - 1) / INVERT_SETTLE_THREADS;
            uint first = WARP * 32 * depth + LANE, carried = 0;
            BARRIER();
            clear_marks<INVERT_SETTLE_THREADS>(marks, INVERT_BUCKET);
            all.mark(ranking, skip, count, 32 * depth, marks);
            uint2 own[DEPTH];
            UNROLL for (uint k = 0; k < DEPTH; k++) {
                uint place = first + 32 * k;
                own[k] = make_uint2(NONE, 0);
                if (k >= depth) continue;
                uint source = Marker::source(marks, place, carried);
                if (place < count) own[k] = records[source];
            }
            if (counting) {
                UNROLL for (uint k = 0; k < DEPTH; k++) {
                    if (k < depth && first + 32 * k < count) atomic_inc(shifts + (own[k].x & mask));
                }
                continue;
            }
            Ranks ranks;
            ranks.find(ranking, depth, [&](uint k) { return own[k].x & mask; });
            UNROLL for (uint k = 0; k < DEPTH; k++) if (k < depth) staged[ranks.rank(k)] = own[k];
            if (!crowded) target_start = next = begin + ranks.start;
            if (THREAD < Ranks::DIGITS) shifts[THREAD] = next - ranks.start;
            next += ranks.count - (THREAD == mask ? depth * INVERT_SETTLE_THREADS - count : 0);
            BARRIER();
            // Each warp writes whole lines where it can.
            _Pragma("unroll 4") for (int i = THREAD - begin % 32; i < (int)count; i += INVERT_SETTLE_THREADS) {
                if (i < 0) continue;
                uint2 record = staged[i];
                uint to = i + (crowded ? shifts[record.x & mask] : begin);
                rows[to] = record.x >> low_bits;
                if (attributes) attributes[to] = record.y;
            }
        }
        if (!counting) break;
        BARRIER();
        Ranks::Scan(ranking.scan).ExclusiveSum(THREAD < Ranks::DIGITS ? shifts[THREAD] : 0, next);
        target_start = next += begin;
    }
    uint target = (BLOCK << low_bits) + THREAD;
    if (THREAD <= mask && target < limit) splits[target] = target_start;
    if (BLOCK == BLOCKS - 1 && THREAD == 0) splits[limit] = *kept = begin + size;
}
