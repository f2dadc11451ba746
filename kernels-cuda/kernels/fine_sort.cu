// The end of a sparse grid's sort. A block gathers a group of fine buckets, numbers its occupied cells,
// and sorts by those numbers, which are much shorter than the keys. See `fine_split.cu`.

#include "distinct.cuh"
#include "heads.cuh"
#include "marks.cuh"
#include "stable_split.cuh"

#define ROOM (1 << GROUP_BITS)
#define DEPTH (ROOM / GROUP_THREADS)

using Cells = DistinctKeys<GROUP_THREADS, GROUP_BITS, true>;
using LowRanks = Ranking<GROUP_THREADS, 8, DEPTH>;
using HighRanks = Ranking<GROUP_THREADS, 6, DEPTH>;

struct Group {
    // In the order of their gathering.
    uint keys[ROOM], points[ROOM];
    union {
        uint marks[ROOM];
        Cells cells;
        struct {
            // A record's cell, above GROUP_BITS bits for its place in `keys` and `points`.
            uint sorted[ROOM];
            union {
                LowRanks::Storage low;
                HighRanks::Storage high;
            };
        } sort;
    };
};
static_assert(sizeof(Group) == 14 * ROOM, "what the host gives");
static_assert(STABLE_WAYS * ROOM <= GROUP_THREADS * STABLE_TILE, "a thread for each chunk");

// It takes a `Group` in dynamic shared memory.
KERNEL_OF(GROUP_THREADS, 1024 / GROUP_THREADS)
fine_sort(const uint2 *records, const ushort *starts, const uint4 *groups, uint *keys, uint *points, uint *heads) {
    extern SHARED Group groups_here[];
    SHARED Cells::Scan::TempStorage scan;
    SHARED uint least, most;
    Group &shared = groups_here[0];
    uint4 group = groups[BLOCK];
    uint chunk = group.x + THREAD, begin = 0, length = 0, before, count;
    if (THREAD < group.y) {
        begin = starts[chunk * STABLE_DIGITS + (group.z & 0xffff)];
        length = starts[chunk * STABLE_DIGITS + (group.z >> 16)] - begin;
    }
    if (THREAD == 0) least = NONE, most = 0;
    clear_marks<GROUP_THREADS>(shared.marks, ROOM);
    BARRIER();
    Cells::Scan(scan).ExclusiveSum(length, before, count);
    uint depth = (count + GROUP_THREADS - 1) / GROUP_THREADS, number = WARP * 32 * depth + LANE;
    if (length) Marker(shared.marks, count, 32 * depth, before).piece(chunk * STABLE_TILE + begin, length);
    BARRIER();

    uint own[DEPTH], point[DEPTH], carried = 0, low = NONE, high = 0;
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        uint source = Marker::source(shared.marks, number + 32 * k, carried);
        uint2 record = k < depth && number + 32 * k < count ? records[source] : make_uint2(NONE, NONE);
        own[k] = record.x, point[k] = record.y;
    }
    UNROLL for (uint k = 0; k < DEPTH; k++) {
        if (k < depth) shared.keys[number + 32 * k] = own[k], shared.points[number + 32 * k] = point[k];
        low = min(low, own[k]);
        high = max(high, own[k] + 1);
    }
    block_extremes(low, high, &least, &most);
    BARRIER();
    UNROLL for (uint k = 0; k < DEPTH; k++) own[k] -= own[k] != NONE ? least : 0;
    uint cells = shared.cells.rank(scan, own, 32 - clz(most - 1 - least));

    uint *sorted = shared.sort.sorted;
    LowRanks by_low;
    by_low.find(shared.sort.low, depth, [&](uint k) { return own[k] % LowRanks::DIGITS; });
    UNROLL for (uint k = 0; k < DEPTH; k++) if (k < depth) sorted[by_low.rank(k)] = own[k] << GROUP_BITS | number + 32 * k;
    BARRIER();
    if (cells > LowRanks::DIGITS) {
        HighRanks by_high;
        UNROLL for (uint k = 0; k < DEPTH; k++) own[k] = sorted[number + 32 * k];
        by_high.find(shared.sort.high, depth, [&](uint k) { return own[k] / ROOM / LowRanks::DIGITS % HighRanks::DIGITS; });
        UNROLL for (uint k = 0; k < DEPTH; k++) if (k < depth) sorted[by_high.rank(k)] = own[k];
        BARRIER();
    }

    auto point_of = [&](uint i) { return shared.points[sorted[i] % ROOM]; };
    auto is_head = [&](uint i) { return (sorted[i] ^ sorted[i - 1]) >= ROOM; };
    auto key_of = [&](uint i) { return shared.keys[sorted[i] % ROOM]; };
    write_runs<GROUP_THREADS>(group.w, count, point_of, is_head, key_of, keys, points, heads);
}
