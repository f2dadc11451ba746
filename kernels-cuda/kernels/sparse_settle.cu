// The settling of a sparse sample: a block finds each cell's winner in a hash table in shared memory,
// and then sorts only the cells. A bucket with too many is taken a range of keys at a time. Each range
// gives a segment: its bucket (x), the bucket's cells before it (y), and where its winners are (z) and
// how many (w). See `sparse_split.cu`.

#include "ranking.cuh"
#include "split.cuh"

#define SLOTS (1 << SLOT_BITS)
#define DEPTH (MOST_SETTLED_CELLS / SETTLE_THREADS)
// The slots that a key tries before the table counts as full.
#define MOST_PROBES 256

using Ranks = Ranking<SETTLE_THREADS, DIGIT_BITS, DEPTH>;

DEVICE uint first_slot(uint key) {
    key *= 0x9e3779b1u;
    return (key ^ key >> 15) * 0x85ebca6bu >> (32 - SLOT_BITS);
}

// Lowers the bid of `key`, or finds the table `full`.
DEVICE void bid_for(uint *keys, ulong *bids, uint key, ulong bid, volatile uint *full) {
    uint slot = first_slot(key);
    for (uint probes = 1;; slot = (slot + probes++) % SLOTS) {
        uint held = ((volatile uint *)keys)[slot];
        if (held == NONE) held = atomic_cmpxchg(keys + slot, NONE, key);
        if (held == NONE || held == key) break;
        if (probes == MOST_PROBES) *full = 1;
        if (probes % 16 == 0 && *full) return;
    }
    if (bid < ((volatile ulong *)bids)[slot]) atom_min(bids + slot, bid);
}

// Sorts `count` pairs by their x, which lies from `least` to `most`.
DEVICE void sort_cells(Ranks::Storage &ranking, uint2 *cells, uint count, uint least, uint most) {
    uint depth = (count + SETTLE_THREADS - 1) / SETTLE_THREADS, first = WARP * 32 * depth + LANE;
    _Pragma("unroll 1") for (uint shift = 0; shift < 32 && (most - least) >> shift; shift += DIGIT_BITS) {
        uint2 own[DEPTH];
        UNROLL for (uint k = 0; k < DEPTH; k++) {
            own[k] = k < depth && first + 32 * k < count ? cells[first + 32 * k] : make_uint2(least - 1, 0);
        }
        Ranks ranks;
        ranks.find(ranking, depth, [&](uint k) { return (own[k].x - least) >> shift & (Ranks::DIGITS - 1); });
        UNROLL for (uint k = 0; k < DEPTH; k++) if (k < depth) cells[ranks.rank(k)] = own[k];
        BARRIER();
    }
}

// It takes 12 bytes of dynamic shared memory a slot. A record's label is its segment above SLOT_BITS
// bits for its cell there. Segments past `most_segments` are only counted.
KERNEL_OF(SETTLE_THREADS, 1)
sparse_settle(const uint2 *records, const ushort *places, const ushort *starts, uint tiles, uint most_cells,
              uint most_segments, uint *winners, SCALAR(uint, stored), uint4 *segments,
              SCALAR(uint, segment_count), uint *bucket_cells, OPTIONAL uint *labels) {
    extern SHARED ulong bids[];
    SHARED Ranks::Storage ranking;
    SHARED uint full, least, most, segment, base;
    SHARED unsigned long long key_sum;
    uint *keys = (uint *)(bids + SLOTS), done = 0;
    uint2 *cells = (uint2 *)bids;
    const Part all{BLOCK, 0, 1, 0};
    constexpr uint END = 1u << LOW_KEY_BITS, EACH = SLOTS / SETTLE_THREADS;
    for (uint from = 0, to = END; from < END;) {
        BARRIER();
        for (uint i = THREAD; i < 3 * SLOTS / 4; i += SETTLE_THREADS) ((uint4 *)bids)[i] = make_uint4(NONE, NONE, NONE, NONE);
        if (THREAD == 0) full = most = key_sum = 0, least = NONE;
        BARRIER();
        auto load = [&](uint place) {
            uint2 record = records[place];
            return make_uint3(record.x, record.y, places[place]);
        };
        for_each_record(all, starts, tiles, BLOCKS, load, [&](uint3 record, uint place) {
            ulong bid = (ulong)record.y << 32 | (place / SPLIT_TILE * SPLIT_TILE + record.z);
            if (record.x - from < to - from) bid_for(keys, bids, record.x, bid, &full);
        });
        BARRIER();
        uint2 own[EACH];
        uint present = 0, low = NONE, high = 0, place, count;
        UNROLL for (uint k = 0; k < EACH; k++) {
            own[k] = make_uint2(keys[k * SETTLE_THREADS + THREAD], (uint)bids[k * SETTLE_THREADS + THREAD]);
            present += own[k].x != NONE;
            low = min(low, own[k].x);
            high = max(high, own[k].x + 1);
        }
        block_extremes(low, high, &least, &most);
        Ranks::Scan(ranking.scan).ExclusiveSum(present, place, count);
        if (full || count > most_cells) {
            // The mean of several keys is below the greatest, so each try leaves some out.
            ulong sum = 0;
            UNROLL for (uint k = 0; k < EACH; k++) sum += own[k].x != NONE ? own[k].x : 0;
            for (uint step = 1; step < 32; step *= 2) sum += __shfl_xor_sync(WHOLE_WARP, sum, step);
            if (LANE == 0) atomic_add(&key_sum, sum);
            BARRIER();
            to = key_sum / count + 1;
            continue;
        }
        if (THREAD == 0 && count) {
            base = atomic_add(stored, count);
            segment = atomic_inc(segment_count);
            if (segment < most_segments) segments[segment] = make_uint4(BLOCK, done, base, count);
        }
        UNROLL for (uint k = 0; k < EACH; k++) if (own[k].x != NONE) cells[place++] = own[k];
        BARRIER();
        if (count) sort_cells(ranking, cells, count, least, most - 1);
        for (uint i = THREAD; i < count; i += SETTLE_THREADS) winners[base + i] = cells[i].y;
        if (labels && count) {
            // The table of keys now leads from a key to its cell.
            auto slot_of = [&](uint key) {
                uint slot = first_slot(key);
                for (uint probes = 1; keys[slot] != key; probes++) slot = (slot + probes) % SLOTS;
                return slot;
            };
            uint slots[DEPTH] = {};
            UNROLL for (uint k = 0; k < DEPTH; k++) {
                if (k * SETTLE_THREADS + THREAD < count) slots[k] = slot_of(cells[k * SETTLE_THREADS + THREAD].x);
            }
            BARRIER();
            ushort *ranks = (ushort *)bids;
            UNROLL for (uint k = 0; k < DEPTH; k++) {
                if (k * SETTLE_THREADS + THREAD < count) ranks[slots[k]] = k * SETTLE_THREADS + THREAD;
            }
            BARRIER();
            for_each_record(all, starts, tiles, BLOCKS, [&](uint place) { return records[place].x; }, [&](uint key, uint place) {
                if (key - from < to - from) labels[place] = segment << SLOT_BITS | ranks[slot_of(key)];
            });
        }
        done += count;
        from = to;
        to = END;
    }
    if (THREAD == 0) bucket_cells[BLOCK] = done;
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
sparse_label(const uint *labels, const ushort *places, const ushort *starts, uint buckets,
             const uint *segment_starts, uint points, uint *point_to_cell) {
    SHARED uint staged[SPLIT_TILE];
    uint first = BLOCK * SPLIT_TILE, kept = starts[(ulong)BLOCK * (buckets + 1) + buckets];
    for (uint i = THREAD; kept < SPLIT_TILE && i < SPLIT_TILE; i += SPLIT_THREADS) staged[i] = NONE;
    BARRIER();
    _Pragma("unroll 8") for (uint i = THREAD; i < kept; i += SPLIT_THREADS) {
        uint label = labels[first + i];
        staged[places[first + i]] = segment_starts[label >> SLOT_BITS] + label % SLOTS;
    }
    BARRIER();
    for (uint i = THREAD; i < min(points - first, SPLIT_TILE); i += SPLIT_THREADS) point_to_cell[first + i] = staged[i];
}
