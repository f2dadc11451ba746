// The points within a radius of many queries, in packets.
//
// Counting leaves notes, so that the rows can be filled without a second search. A note has two words for
// each lane: the index of one point of a chunk, and the bits of the points that are in the lane's own row.
//
// Variants: F64

#include "network.cuh"
#include "packet.cuh"

// `spans` says where each packet's notes begin and how many they are, or NONE if there was no room.
// `longest` is then more than SHORT_ROW, as it is whenever a row will be deferred.
KERNEL_OF(PACKET_THREADS, F64 ? 20 : 28)
radius_count(Search search, const real *arranged, const real *nodes, OPTIONAL const long *batch, const real *queries,
             OPTIONAL const long *query_batch, uint *counts, uint room, uint2 *notes, uint2 *spans,
             SCALAR(uint, noted), SCALAR(uint, tally), SCALAR(uint, longest)) {
    SHARED TreePoint staged[2 * CHUNK];
    SHARED uint2 own_notes[MOST_NOTES][32];
    uint position = BLOCK * LEAF + THREAD, count = 0, length = 0;
    bool stops = __any_sync(WHOLE_WARP, is_too_long(tally));
    Packet packet(search, load_query(&search, queries, batch, query_batch, position));
    // A cloud's indices are its positions, and the points are staged with their indices.
    if (search.exclude_self) packet.query.excluded = packet.query.point.index;
    real reach = real_from_bits(search.radius2);
    auto test = [&] {
        uint hits = 0;
        UNROLL for (uint i = 0; i < CHUNK; i++) if (distance2(staged[i], packet.query.point) <= reach) hits |= 1u << i;
        for (uint left = packet.is_picky ? hits : 0; left; left &= left - 1) {
            if (!may_take(&packet.query, staged[lowest_bit(left)].index)) hits ^= left & -left;
        }
        if (length < MOST_NOTES) own_notes[length][THREAD] = make_uint2(staged[THREAD].index, hits);
        length += __any_sync(WHOLE_WARP, hits);
        count += popcount(hits);
        if (length > MOST_NOTES) stops = __any_sync(WHOLE_WARP, grows_too_long(tally, count - popcount(hits), count));
    };
    static_assert(MOST_NOTES * CHUNK < TALLY_STEP);
    auto wants = [&](const Siblings &level, uint number) { return packet.wants(level, number, reach); };
    if (!stops) walk(search, nodes, packet.region, wants, [&](uint leaf) {
        packet.stage(arranged, leaf, staged, [](TreePoint point, uint, uint) { return point.index; });
        if (packet.count >= CHUNK) packet.take_chunk(staged, test);
        return !stops;
    });
    if (packet.count) packet.take_chunk(staged, test);
    if (position < search.queries) counts[packet.query.point.index] = count;

    uint start = NONE;
    bool has_short_rows = __any_sync(WHOLE_WARP, count <= SHORT_ROW);
    if (THREAD == 0 && length <= MOST_NOTES && has_short_rows) start = atomic_add(noted, length);
    start = __shfl_sync(WHOLE_WARP, start, 0);
    if (start > room || length > room - start) length = NONE;
    else for (uint n = 0; n < length; n++) notes[(ulong)(start + n) * 32 + THREAD] = own_notes[n][THREAD];
    count = warp_max(count);
    if (THREAD == 0) spans[BLOCK] = make_uint2(start, length), raise_to(longest, length == NONE ? max(count, SHORT_ROW + 1u) : count);
}

// Sorts each lane's row, whose entries are 33 words apart.
template <uint N> DEVICE void sort_own_row(uint *row, uint length) {
    uint entries[N];
    UNROLL for (uint i = 0; i < N; i++) entries[i] = i < length ? row[i * 33] : NONE;
    sort_network<N>(entries);
    UNROLL for (uint i = 0; i < N; i++) row[i * 33] = entries[i];
}

// Rows of more than SHORT_ROW entries are deferred, and those of packets without notes. A packet with many
// such rows joins `long_packets` instead.
KERNEL_OF(PACKET_THREADS, 24)
radius_fill(uint rows, const real *queries, const uint2 *notes, const uint2 *spans, const long *splits,
            uint *indices, uint *deferred, SCALAR(uint, deferred_count), uint *long_packets,
            SCALAR(uint, long_count)) {
    SHARED uint entries[SHORT_ROW][33];
    uint position = BLOCK * LEAF + THREAD, start = 0, length = 0, *row = &entries[0][THREAD], tail = shared_address(row);
    uint2 span = spans[BLOCK];
    if (position < rows) {
        uint index = ((const TreePoint *)queries)[position].index;
        start = splits[index], length = splits[index + 1] - start;
    }
    notes += (ulong)span.x * 32 + THREAD;
    uint2 ahead[2];
    UNROLL for (uint n = 0; n < 2; n++) if (n < span.y && span.y != NONE) ahead[n] = notes[n * 32];
    bool is_left = length > (span.y == NONE ? 0 : SHORT_ROW);
    if (popcount(__ballot_sync(WHOLE_WARP, is_left)) >= FEWEST_LONG_ROWS) return defer(THREAD == 0, BLOCK, long_packets, long_count);
    defer(is_left, position, deferred, deferred_count);
    if (span.y == NONE) return;
    if (is_left) length = 0;
    _Pragma("unroll 1") for (uint n = 0; n < span.y; n++) {
        uint index = ahead[0].x, hits = length ? ahead[0].y : 0;
        ahead[0] = ahead[1];
        if (n + 2 < span.y) ahead[1] = notes[(n + 2) * 32];
        while (__any_sync(WHOLE_WARP, hits)) {
            UNROLL for (uint round = 0; round < 2; round++) {
                uint lane = 31 - clz(hits), found = __shfl_sync(WHOLE_WARP, index, lane);
                if (hits) shared_word(tail) = found, tail += sizeof(entries[0]), hits ^= 1u << lane;
            }
        }
    }
    uint longest = warp_max(length);
    if (longest > SHORT_ROW * 3 / 4) sort_own_row<SHORT_ROW>(row, length);
    else if (longest > SHORT_ROW * 3 / 8) sort_own_row<SHORT_ROW * 3 / 4>(row, length);
    else if (longest > 1) sort_own_row<SHORT_ROW * 3 / 8>(row, length);
    __syncwarp();
    _Pragma("unroll 8") for (uint owner = 0; owner < 32; owner++) {
        uint to = __shfl_sync(WHOLE_WARP, start, owner), count = __shfl_sync(WHOLE_WARP, length, owner);
        UNROLL for (uint i = 0; i < SHORT_ROW; i += 32) if (i + THREAD < count) indices[to + i + THREAD] = entries[i + THREAD][owner];
    }
}
