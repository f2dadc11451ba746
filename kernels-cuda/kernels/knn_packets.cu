// The k nearest points of many queries, in packets. A packet that is too scattered is deferred.
//
// Variants: F64, DEEP, DEEPER, DEEPEST

#include "knn_rows.cuh"
#include "packet.cuh"

// The candidates that are tested between two looks at the queues.
#define STRIDE 8
// The keys that one merge takes from a lane's queue. It costs little more for many than for few.
#define MERGED_AT_ONCE (SLOTS > 96 ? 32 : SLOTS > 32 ? 16 : 8)
#define QUEUE_DEPTH (MERGED_AT_ONCE + STRIDE)
// The bytes from one key of a lane's queue to the next.
#define QUEUED 128u
// With no more ties than this in a packet, it is quicker to defer their queries.
#define FEW_TIES 8
#define RESIDENT (SLOTS > 96 ? 8 : SLOTS > 64 ? 10 : SLOTS > 32 ? 12 : F64 || SLOTS > 16 ? 16 : 24)

// A lane's keys are in registers; slots that are not needed come first and are never displaced. New keys
// wait in a queue, because a merge takes as long for one lane as for all.
KERNEL_OF(PACKET_THREADS, RESIDENT)
knn_packets(Search search, const real *arranged, const real *nodes, OPTIONAL const long *batch, const real *queries,
            OPTIONAL const long *query_batch, uint most_steps, uint *indices, real *distances, uint *deferred,
            SCALAR(uint, deferred_count)) {
    SHARED TreePoint staged[2 * CHUNK];
    SHARED union {
        struct {
            uint positions[NUMBER_BITS + 1];
            union { uint queues[QUEUE_DEPTH][32], keys[ROWS_FIT ? 1 : SLOTS][33]; };
        };
        Neighbor lists[WRITTEN][33];
    } shared;
    uint position = BLOCK * LEAF + THREAD, spare = SLOTS - search.k, steps = 0, tested = 0;
    Packet packet(search, load_query(&search, queries, batch, query_batch, position));
    uint best[SLOTS], left_out = NONE, head = shared_address(&shared.queues[0][THREAD]), tail = head;
    uint last = key_of(real_from_bits(search.radius2), NUMBER_BITS);
    UNROLL for (uint i = 0; i < SLOTS; i++) best[i] = i < spare ? 0 : last;

    auto merge_beyond = [&](uint most) {
        _Pragma("unroll 1") while (__any_sync(WHOLE_WARP, tail > head + most * QUEUED)) {
            uint found[MERGED_AT_ONCE], taken = min((tail - head) / QUEUED, MERGED_AT_ONCE);
            tail -= taken * QUEUED;
            UNROLL for (uint i = 0; i < MERGED_AT_ONCE; i++) found[i] = i < taken ? shared_word(tail + i * QUEUED) : NONE;
            sort_network<MERGED_AT_ONCE>(found);
            UNROLL for (uint i = 0; i < MERGED_AT_ONCE; i++) order_pair(best[SLOTS - 1 - i], found[i]), left_out = min(left_out, found[i]);
            sort_bitonic<SLOTS>(best);
            last = best[SLOTS - 1] | NUMBER_BITS;
            packet.region.limit.distance2 = reach_of(warp_max(packet.query.end ? last : 0));
            packet.is_compact = !__any_sync(WHOLE_WARP, packet.query.end && packet.diagonal2 > reach_of(last) * COMPACT_PACKET);
        }
    };
    auto test = [&] {
        _Pragma("unroll 1") for (uint first = 0; first < min(packet.count, CHUNK); first += STRIDE) {
            uint keys[STRIDE];
            UNROLL for (uint i = 0; i < STRIDE; i++) keys[i] = key_of(distance2(staged[first + i], packet.query.point), staged[first + i].index);
            if (packet.is_picky) {
                UNROLL for (uint i = 0; i < STRIDE; i++) if (!may_take(&packet.query, shared.positions[keys[i] & NUMBER_BITS])) keys[i] = NONE;
            }
            UNROLL for (uint i = 0; i < STRIDE; i++) if (keys[i] <= last) shared_word(tail) = keys[i], tail += QUEUED;
            merge_beyond(QUEUE_DEPTH - STRIDE);
        }
        tested += min(packet.count, CHUNK);
    };
    auto rate = [&](Box box, real gap) {
        real sum = 0;
        FOR_XYZ(axis) {
            real apart = (box.low[axis] + box.high[axis]) - (packet.region.box.low[axis] + packet.region.box.high[axis]);
            sum += apart * apart;
        }
        return gap + sum * 0.0625f;
    };
    auto wants = [&](const Siblings &level, uint number) { return ++steps > most_steps || packet.wants(level, number, reach_of(last)); };
    auto number = [&](TreePoint, uint at, uint place) { return shared.positions[tested + place] = at, tested + place; };
    close_in(search, nodes, packet.region, rate, wants, [&](uint leaf) {
        // Identical points would all tie.
        if (tested + 2 * CHUNK > NUMBER_BITS || packet.diagonal2 == 0) steps = most_steps + 1;
        if (steps > most_steps) return false;
        packet.stage(arranged, leaf, staged, number);
        if (packet.count >= CHUNK) packet.take_chunk(staged, test);
        return true;
    });
    if (steps > most_steps) return defer(position < search.queries, position, deferred, deferred_count);
    packet.take_chunk(staged, test);
    merge_beyond(0);
    bool is_tied = left_out < last && has_candidate(left_out);
    bool settles_ties = ROWS_FIT && popcount(__ballot_sync(WHOLE_WARP, is_tied)) > FEW_TIES, defers = is_tied && !settles_ties;
    defer(defers, position, deferred, deferred_count);
    uint own_row = defers || position >= search.queries ? NONE : packet.query.point.index * search.k;
    Rows rows{search, packet.query, (const TreePoint *)arranged, shared.positions, spare, own_row, indices, distances};
    if constexpr (ROWS_FIT) rows.write_short(best, last, is_tied && settles_ties, tested, shared.lists);
    else rows.write_long(best, shared.keys);
}
