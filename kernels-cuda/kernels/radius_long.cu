// Long radius lists, with a block for each packet. It sorts the packet's candidates by index once, and then
// each row takes its own from them in order.
//
// Variants: F64

#include "packet.cuh"
#include "ranking.cuh"

#define WARPS (LONG_THREADS / 32)
// The most candidates for each thread, and the most leaves that they may come from.
#define DEPTH 16
#define MOST_CANDIDATES (LONG_THREADS * DEPTH)
#define MOST_LEAVES 256
// The leaves that a warp fetches at once.
#define FETCHED 4
// The bits of an index that one pass sorts by. A block has a thread for each digit.
#define PASS_BITS 6
// The rows that a warp fills at once.
#define ROWS (F64 ? 4 : 8)

using Ranks = Ranking<LONG_THREADS, PASS_BITS, DEPTH>;

// The points that may be in a packet's rows: each one's index less the region's first (x), and its position (y).
struct Candidates {
    uint2 all[MOST_CANDIDATES];
    uint count, leaves[MOST_LEAVES], leaf_count;
    Ranks::Storage ranking;

    // Whether they all had room.
    METHOD bool find(const Search &search, const TreePoint *points, const real *nodes, const Packet &packet) {
        const Region &region = packet.region;
        if (WARP == 0) {
            uint found = 0;
            auto wants = [&](const Siblings &level, uint number) { return packet.wants(level, number, region.limit.distance2); };
            walk(search, nodes, region, wants, [&](uint leaf) {
                if (LANE == 0 && found < MOST_LEAVES) leaves[found] = leaf;
                return ++found <= MOST_LEAVES;
            });
            if (LANE == 0) leaf_count = found, count = 0;
        }
        BARRIER();
        if (leaf_count > MOST_LEAVES) return false;
        for (uint first = WARP * FETCHED; first < leaf_count; first += WARPS * FETCHED) {
            TreePoint own[FETCHED];
            uint positions[FETCHED], ballots[FETCHED], place = 0;
            UNROLL for (uint i = 0; i < FETCHED; i++) own[i] = points[positions[i] = leaves[min(first + i, leaf_count - 1)] * LEAF + LANE];
            UNROLL for (uint i = 0; i < FETCHED; i++) {
                ballots[i] = __ballot_sync(WHOLE_WARP, (first + i < leaf_count) & packet.may_need(own[i], positions[i]));
                place += popcount(ballots[i]);
            }
            if (LANE == 0) place = atomic_add(&count, place);
            place = __shfl_sync(WHOLE_WARP, place, 0);
            UNROLL for (uint i = 0; i < FETCHED; i++) {
                uint to = place + lanes_before(ballots[i]);
                if (ballots[i] >> LANE & 1 && to < MOST_CANDIDATES) all[to] = make_uint2(own[i].index - region.begin, positions[i]);
                place += popcount(ballots[i]);
            }
        }
        BARRIER();
        return count <= MOST_CANDIDATES;
    }

    METHOD void sort(uint highest) {
        uint depth = (count + LONG_THREADS - 1) / LONG_THREADS, first = WARP * 32 * depth + LANE;
        _Pragma("unroll 1") for (uint shift = 0; shift < 32 - clz(highest); shift += PASS_BITS) {
            uint2 own[DEPTH];
            UNROLL for (uint k = 0; k < DEPTH; k++) {
                if (k >= depth) break;
                own[k] = first + 32 * k < count ? all[first + 32 * k] : make_uint2(NONE, 0);
            }
            Ranks ranks;
            ranks.find(ranking, depth, [&](uint k) { return own[k].x >> shift & (Ranks::DIGITS - 1); });
            UNROLL for (uint k = 0; k < DEPTH; k++) if (k < depth) all[ranks.rank(k)] = own[k];
            BARRIER();
        }
    }
};

// Fills the rows of the packet's ROWS queries from number `first`. Each lane's own row begins at `start`.
template <bool IS_PICKY>
DEVICE void fill_rows(const Candidates &candidates, const TreePoint *points, const Packet &packet, uint first, uint start,
                      uint *indices) {
    TreePoint queries[ROWS];
    uint next[ROWS], count = candidates.count;
    UNROLL for (uint row = 0; row < ROWS; row++) {
        FOR_XYZ(axis) queries[row].p[axis] = __shfl_sync(WHOLE_WARP, packet.query.point.p[axis], first + row);
        next[row] = __shfl_sync(WHOLE_WARP, start, first + row);
    }
    auto fetch = [&](uint number) { return number < count ? points[candidates.all[number].y] : no_point(0); };
    TreePoint ahead = fetch(LANE);
    _Pragma("unroll 1") for (uint number = LANE; number - LANE < count; number += 32) {
        TreePoint point = ahead;
        ahead = fetch(number + 32);
        UNROLL for (uint row = 0; row < ROWS; row++) {
            bool is_near = distance2(point, queries[row]) <= packet.region.limit.distance2;
            if (IS_PICKY) {
                auto of_row = [&](uint own) { return __shfl_sync(WHOLE_WARP, own, first + row); };
                Query query{{}, of_row(packet.query.begin), of_row(packet.query.end), of_row(packet.query.excluded)};
                is_near &= may_take(&query, point.index);
            }
            uint ballot = __ballot_sync(WHOLE_WARP, is_near);
            if (is_near) indices[next[row] + lanes_before(ballot)] = point.index;
            next[row] += popcount(ballot);
        }
    }
}

// The queries of a packet with too many candidates are deferred.
KERNEL_OF(LONG_THREADS, LONG_RESIDENT)
radius_long(Search search, const real *arranged, const real *nodes, OPTIONAL const long *batch, const real *queries,
            OPTIONAL const long *query_batch, const uint *long_packets, SCALAR(const uint, long_count),
            const long *splits, uint *indices, uint *deferred, SCALAR(uint, deferred_count)) {
    SHARED Candidates candidates;
    const TreePoint *points = (const TreePoint *)arranged;
    for (uint n = BLOCK; n < *long_count; n += BLOCKS) {
        uint position = long_packets[n] * LEAF + LANE;
        Packet packet(search, load_query(&search, queries, batch, query_batch, position));
        // A cloud's indices are its positions.
        if (search.exclude_self) packet.query.excluded = packet.query.point.index;
        uint start = position < search.queries ? splits[packet.query.point.index] : 0;
        if (candidates.find(search, points, nodes, packet)) {
            candidates.sort(packet.region.end - packet.region.begin - 1);
            for (uint first = WARP * ROWS; first < LEAF; first += WARPS * ROWS) {
                if (packet.is_picky) fill_rows<true>(candidates, points, packet, first, start, indices);
                else fill_rows<false>(candidates, points, packet, first, start, indices);
            }
        } else if (WARP == 0) {
            defer(position < search.queries, position, deferred, deferred_count);
        }
        BARRIER();
    }
}
