// Two ways for `voxelize_together.cu` to number the occupied cells. Each gives a cell a name, and numbers the
// names in ascending order with a bitmap, of which each block counts a `share`. All blocks finish one step
// before any takes the next: `clear`, `enter`, `count`, and then the others.

#pragma once
#include "padding.h"
#include "streaks.cuh"

using Scan = cub::BlockScan<uint, TOGETHER_THREADS, cub::BLOCK_SCAN_WARP_SCANS>;

struct Numbering {
    const Grid &grid;
    const real *points;
    const long *batch;
    uint share, *table;
    uint2 *bitmap;
    const uint *block_starts;
};

// A cell's name is its lowest point, and `table` is a hash table. A share is of points: a multiple of 32, and
// at most 32 for each thread.
struct FirstSeen : Numbering {
    bool looks = true;

    METHOD void clear(uint own, uint step) const {
        for (uint i = own; 2 * i < grid.points; i += step) ((uint4 *)table)[i] = make_uint4(NONE, NONE, NONE, NONE);
    }

    // Gives the cell's slot, which `count` replaces with its name.
    METHOD uint enter(uint i, const Cell &cell, bool kept) { return enter_streaks(&grid, points, batch, table, i, &cell, kept, looks); }

    METHOD uint count(uint *names, Scan::TempStorage &scan) const {
        SHARED uint words[TOGETHER_THREADS];
        uint begin = BLOCK * share, end = min(begin + share, grid.points), before, total;
        _Pragma("unroll 4") for (uint i = begin + THREAD; i - LANE < end; i += TOGETHER_THREADS) {
            uint slot = i < end ? names[i] : NONE, lowest = slot != NONE ? table[slot] >> TAG_BITS : NONE;
            if (slot != NONE) names[i] = lowest;
            store_ballot(words + (i - begin) / 32, lowest == i);
        }
        BARRIER();
        uint word = begin + 32 * THREAD < end ? words[THREAD] : 0;
        Scan(scan).ExclusiveSum(popcount(word), before, total);
        if (THREAD < share / 32) bitmap[begin / 32 + THREAD] = make_uint2(word, before);
        return total;
    }

    METHOD uint names_below(uint name) const {
        uint2 word = bitmap[name / 32];
        return block_starts[name / share] + word.y + popcount(word.x & ((1u << name % 32) - 1));
    }

    METHOD uint before_cloud(uint cloud, uint total) const { return batch[cloud] < grid.points ? names_below(batch[cloud]) : total; }

    // The `streak` points before this one are in the same cell.
    METHOD void join(uint *row, uint cap, uint i, uint name, uint streak) const {
        join_voxel(row, cap, i, streak + (i - streak != name), i - name >= 32);
    }
};

// A cell's name is its key, and `table` has a bit for each. A share is of stretches of TOGETHER_STRETCH keys,
// and `bitmap` says how many of the share's names come before each half of a stretch.
struct ByKey : Numbering {
    static_assert(TOGETHER_STRETCH == 2 * 128, "two vectors of bits");

    METHOD void clear(uint own, uint step) const {
        for (uint i = own; i < 2 * BLOCKS * share; i += step) ((uint4 *)table)[i] = make_uint4(0, 0, 0, 0);
    }

    METHOD uint enter(uint i, const Cell &cell, bool kept) const {
        uint key = kept ? linear_key(&grid, &cell, row_of(batch, grid.clouds, i, grid.points)) : NONE;
        bool leads = (__shfl_up_sync(WHOLE_WARP, key, 1) != key) | (LANE == 0);
        if (kept && leads && !(load_relaxed(table + key / 32) >> key % 32 & 1)) atomic_or(table + key / 32, 1u << key % 32);
        return key;
    }

    static METHOD uint bits_in(uint4 four) { return popcount(four.x) + popcount(four.y) + popcount(four.z) + popcount(four.w); }

    METHOD uint count(uint *, Scan::TempStorage &scan) const {
        constexpr uint EACH = 2;
        uint sum = 0, end = (BLOCK + 1) * share, total;
        for (uint first = BLOCK * share + EACH * THREAD; first - EACH * THREAD < end; first += EACH * TOGETHER_THREADS, sum += total) {
            uint halves[2 * EACH];
            UNROLL for (uint k = 0; k < 2 * EACH; k++) halves[k] = first + k / 2 < end ? bits_in(((const uint4 *)table)[2 * first + k]) : 0;
            BARRIER();
            Scan(scan).ExclusiveSum(halves, halves, total);
            UNROLL for (uint k = 0; k < EACH; k++) if (first + k < end) bitmap[first + k] = make_uint2(sum + halves[2 * k], sum + halves[2 * k + 1]);
        }
        return sum;
    }

    METHOD uint names_below(uint name) const {
        uint4 four = ((const uint4 *)table)[name / 128];
        auto below = [&](uint word, int first) { return word & __funnelshift_lc(NONE, 0, max((int)(name % 128) - first, 0)); };
        uint within = bits_in(make_uint4(below(four.x, 0), below(four.y, 32), below(four.z, 64), below(four.w, 96)));
        return block_starts[name / TOGETHER_STRETCH / share] + ((const uint *)bitmap)[name / 128] + within;
    }

    METHOD uint before_cloud(uint cloud, uint) const {
        Cell first = {};
        return names_below(linear_key(&grid, &first, cloud));
    }

    METHOD void join(uint *row, uint cap, uint i, uint, uint streak) const { contend_for_voxel(row, cap, i, streak, true); }
};
