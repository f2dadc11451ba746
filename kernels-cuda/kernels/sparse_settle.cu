// The settling of a sparse sample: a block finds each cell's winner in a hash table in shared memory,
// and then ranks only the cells. A bucket with too many is taken a range of keys at a time. Each range
// gives a segment: its bucket (x), the bucket's cells before it (y), and where its winners are (z) and
// how many (w). See `sparse_split.cu`.

#include "distinct.cuh"
#include "pieces.cuh"

#define SLOTS (1 << SLOT_BITS)
// The groups of four slots that a key tries before the table counts as full.
#define MOST_PROBES 32
#define MARKS (8 * SETTLE_THREADS)

using Cells = DistinctKeys<SETTLE_THREADS, SLOT_BITS>;

struct Scratch {
    alignas(16) uint marks[MARKS];
    Cells::Scan::TempStorage scan;
};

// Calls `take(key, bid, place)` for each record of this block's bucket, in no order. A bid is a score above its
// point. A warp calls it together, with the place NONE in the lanes that have no record.
template <typename Take>
DEVICE void gather(Scratch &scratch, const uint2 *records, const ushort *places, const ushort *turned, uint pitch, Take take) {
    constexpr uint EIGHTS = 2, AHEAD = 4;
    for (uint first = 0; first < pitch; first += 8 * EIGHTS * SETTLE_THREADS) {
        Pieces<SETTLE_THREADS, EIGHTS> pieces(scratch.scan, turned, pitch, first);
        for (uint skip = 0; skip < pieces.total; skip += MARKS) {
            uint count = min(pieces.total - skip, MARKS), depth = pieces.mark(skip, count, scratch.marks), carried = 0;
            _Pragma("unroll 1") for (uint done = 0, number = WARP * 32 * depth + LANE; done < depth; done += AHEAD) {
                uint2 record[AHEAD] = {};
                uint place[AHEAD], within[AHEAD] = {};
                UNROLL for (uint k = 0; k < AHEAD; k++, number += 32) {
                    place[k] = done + k < depth ? Marker::source(scratch.marks, number, carried) : NONE;
                    if (number >= count) place[k] = NONE;
                    if (place[k] != NONE) record[k] = records[place[k]], within[k] = places[place[k]];
                }
                UNROLL for (uint k = 0; k < AHEAD; k++) {
                    take(record[k].x, (ulong)record[k].y << 32 | (place[k] / SPLIT_TILE * SPLIT_TILE + within[k]), place[k]);
                }
            }
        }
    }
    BARRIER();
}

// A warp is as slow as its longest search, so a key looks at a group of four slots at once.
DEVICE uint first_group(uint key) {
    key *= 0x9e3779b1u;
    return ((key ^ key >> 15) * 0x85ebca6bu >> (34 - SLOT_BITS)) * 4;
}

DEVICE uint4 load_group(const uint *keys) {
    uint4 group;
    asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(group.x), "=r"(group.y), "=r"(group.z), "=r"(group.w)
                 : "r"((uint)__cvta_generic_to_shared(keys)));
    return group;
}

// Which of a group is `key`, or 4.
DEVICE uint place_in(uint4 group, uint key) {
    return group.x == key ? 0 : group.y == key ? 1 : group.z == key ? 2 : group.w == key ? 3 : 4;
}

// The slot of `key`, or NONE if it finds the table `full`. A group fills from its first slot.
DEVICE uint claim_slot(uint *keys, uint key, bool &full) {
    uint group = first_group(key), place;
    for (uint probes = 1; probes <= MOST_PROBES;) {
        uint4 held = load_group(keys + group);
        uint vacant = 4 - ((held.x >> 31) + (held.y >> 31) + (held.z >> 31) + (held.w >> 31));
        if ((place = place_in(held, key)) < 4) break;
        if (vacant == 4) {
            group = (group + 4 * probes++) % SLOTS;
        } else if (atomic_cmpxchg(keys + group + vacant, NONE, key) == NONE) {
            place = vacant;
            break;
        }
    }
    full = place == 4;
    return full ? NONE : group + place;
}

// It takes 12 bytes of dynamic shared memory a slot. A record's label is its segment above SLOT_BITS bits for its
// slot, and `ranks` has each label's cell within its segment. Segments past `most_segments` are only counted.
//
// A try that overflows is wasted. So a block expects as many cells as the `latest` bucket had, and cuts its
// own into enough ranges beforehand, at its `drawn` keys.
KERNEL_OF(SETTLE_THREADS, 1)
sparse_settle(const uint2 *records, const ushort *places, const ushort *turned, uint pitch, const uint *drawn,
              SCALAR(const uint, draws), uint shift, SCALAR(uint, latest), uint most_cells, uint most_segments,
              uint *winners, SCALAR(uint, stored), uint4 *segments, SCALAR(uint, segment_count),
              uint *bucket_cells, OPTIONAL uint *labels, OPTIONAL ushort *ranks) {
    extern SHARED ulong bids[];
    SHARED Scratch scratch;
    SHARED uint least, most, segment, base, parts;
    SHARED unsigned long long key_sum;
    uint *keys = (uint *)(bids + SLOTS), done = 0;
    constexpr uint END = 1u << LOW_KEY_BITS, EACH = SLOTS / SETTLE_THREADS;
    uint expected = THREAD == 0 ? load_relaxed(latest) : 0;
    bool has_segment = false;
    auto end_after = [&](uint from) {
        for (uint part = 1; part < parts; part++) {
            uint end = (drawn[(ulong)(BLOCK * parts + part) * *draws / (BLOCKS * parts)] << shift) % END;
            if (end > from) return end;
        }
        return END;
    };
    for (uint from = 0, to = 0; from < END;) {
        BARRIER();
        for (uint i = THREAD; i < 3 * SLOTS / 4; i += SETTLE_THREADS) ((uint4 *)bids)[i] = make_uint4(NONE, NONE, NONE, NONE);
        if (THREAD == 0) most = key_sum = 0, least = NONE;
        if (THREAD == 0 && to == 0) parts = min(expected / (most_cells * 3 / 4) + 1, DRAWS_A_BUCKET / 4);
        if (THREAD == 0 && !has_segment) segment = atomic_inc(segment_count);
        has_segment = true;
        BARRIER();
        if (to == from) to = end_after(from);
        bool full = false;
        gather(scratch, records, places, turned, pitch, [&](uint key, ulong bid, uint place) {
            uint slot = place != NONE && key - from < to - from && !full ? claim_slot(keys, key, full) : NONE;
            full = __any_sync(WHOLE_WARP, full);
            if (slot != NONE && labels) labels[place] = segment << SLOT_BITS | slot;
            if (slot != NONE && bid < ((volatile ulong *)bids)[slot]) atom_min(bids + slot, bid);
            __syncwarp();
        });
        uint own[EACH], winner[EACH], low = NONE, high = 0;
        UNROLL for (uint k = 0; k < EACH; k++) {
            own[k] = keys[k * SETTLE_THREADS + THREAD];
            winner[k] = (uint)bids[k * SETTLE_THREADS + THREAD];
            low = min(low, own[k]);
            high = max(high, own[k] + 1);
        }
        block_extremes(low, high, &least, &most);
        full = __syncthreads_or(full);
        if (!most) {
            from = to;
            continue;
        }
        UNROLL for (uint k = 0; k < EACH; k++) own[k] -= own[k] != NONE ? least : 0;
        uint count = ((Cells *)bids)->rank(scratch.scan, own, 32 - clz(most - 1 - least));
        if (full || count > most_cells) {
            // The mean of several keys is below the greatest, so each try leaves some out.
            ulong sum = 0;
            UNROLL for (uint k = 0; k < EACH; k++) sum += own[k] != NONE ? keys[k * SETTLE_THREADS + THREAD] : 0;
            for (uint step = 1; step < 32; step *= 2) sum += __shfl_xor_sync(WHOLE_WARP, sum, step);
            if (LANE == 0) atomic_add(&key_sum, sum);
            BARRIER();
            to = key_sum / count + 1;
            continue;
        }
        bool has_room = segment < most_segments;
        if (THREAD == 0) base = atomic_add(stored, count);
        if (THREAD == 0 && has_room) segments[segment] = make_uint4(BLOCK, done, base, count);
        uint *ordered = (uint *)bids;
        UNROLL for (uint k = 0; k < EACH; k++) {
            if (own[k] != NONE) ordered[own[k]] = winner[k];
            if (ranks && has_room) ranks[segment << SLOT_BITS | (k * SETTLE_THREADS + THREAD)] = own[k];
        }
        BARRIER();
        for (uint i = THREAD; i < count; i += SETTLE_THREADS) winners[base + i] = ordered[i];
        has_segment = false;
        done += count;
        from = to;
    }
    if (THREAD == 0 && has_segment && segment < most_segments) segments[segment] = make_uint4(BLOCK, done, 0, 0);
    if (THREAD == 0) *latest = bucket_cells[BLOCK] = done;
}

// A block moves a segment's winners to their place in key order, and notes that place.
KERNEL sparse_collect(const uint *winners, const uint4 *segments, const long *bucket_starts, uint *indices,
                      uint *segment_starts) {
    uint4 segment = segments[BLOCK];
    uint start = (uint)bucket_starts[segment.x] + segment.y;
    if (THREAD == 0) segment_starts[BLOCK] = start;
    _Pragma("unroll 8") for (uint i = THREAD; i < segment.w; i += THREADS) indices[start + i] = winners[segment.z + i];
}

// A block gives the points of a tile their cells.
KERNEL_OF(SPLIT_THREADS, 4)
sparse_label(const uint *labels, const ushort *ranks, const ushort *places, const ushort *starts, uint buckets,
             const uint *segment_starts, uint points, uint *point_to_cell) {
    SHARED uint staged[SPLIT_TILE];
    uint first = BLOCK * SPLIT_TILE, kept = starts[(ulong)BLOCK * (buckets + 1) + buckets];
    for (uint i = THREAD; kept < SPLIT_TILE && i < SPLIT_TILE; i += SPLIT_THREADS) staged[i] = NONE;
    BARRIER();
    _Pragma("unroll 8") for (uint i = THREAD; i < kept; i += SPLIT_THREADS) {
        uint label = labels[first + i];
        staged[places[first + i]] = segment_starts[label >> SLOT_BITS] + ranks[label];
    }
    BARRIER();
    for (uint i = THREAD; i < min(points - first, SPLIT_TILE); i += SPLIT_THREADS) point_to_cell[first + i] = staged[i];
}
