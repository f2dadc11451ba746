// A packet is the 32 queries of one leaf, which a warp takes through the tree together. They are close
// to one another, so each point that the warp fetches serves many of them.

#pragma once
#include "walk.cuh"

// A packet's lanes test the points that it has staged this many at a time.
#define CHUNK 32

// For an address that a hot loop moves along. As a pointer it would lose its address space, and as an
// offset it would have its base worked out again for each access.
DEVICE uint shared_address(const uint *word) {
    return (uint)__cvta_generic_to_shared(word);
}

DEVICE uint &shared_word(uint address) {
    return *(uint *)__cvta_shared_to_generic(address);
}

struct Packet {
    Query query;
    Region region;
    real diagonal2;
    bool is_picky;      // some lane may not take every point of the region's clouds
    bool is_compact;    // each lane reaches so far that it is not worth asking which nodes they need
    uint count = 0;     // the points that are staged

    METHOD Packet(const Search &search, const Query &own) : query(own) {
        bool searches = query.begin < query.end;
        if (!searches) query.point = no_point(query.point.index);
        TreePoint low, high;
        FOR_XYZ(axis) {
            region.box.low[axis] = low.p[axis] = warp_min(query.point.p[axis]);
            region.box.high[axis] = high.p[axis] = warp_max(query.point.p[axis]);
        }
        diagonal2 = distance2(low, high);
        region.limit = beyond_radius(&search);
        region.begin = warp_min(searches ? query.begin : NONE), region.end = warp_max(query.end);
        region.home = search.own_points ? BLOCK : NONE;
        is_picky = search.exclude_self || __any_sync(WHOLE_WARP, searches && query.end - query.begin != region.end - region.begin);
        is_compact = diagonal2 <= region.limit.distance2 * COMPACT_PACKET;
    }

    // Whether a node may have something for any lane, each of which has its own `reach`.
    METHOD bool wants(const Siblings &level, uint number, real reach) const {
        if (is_compact) return true;
        bool is_near = gap2_from(level.box(number), query.point) <= reach;
        return __any_sync(WHOLE_WARP, is_near & holds_some(level.height, number, query.begin, query.end));
    }

    // Whether a point is of the region's clouds and within its limit.
    METHOD bool may_need(TreePoint point, uint position) const {
        return (gap2_from(region.box, point) <= region.limit.distance2) & (position >= region.begin) & (position < region.end);
    }

    // Adds the points of a leaf that it may need to `staged`, which has room for two chunks.
    // `label(point, position, place)` gives each the index that it is staged with.
    template <typename Label> METHOD void stage(const real *arranged, uint leaf, TreePoint *staged, Label label) {
        uint position = leaf * LEAF + LANE;
        TreePoint own = ((const TreePoint *)arranged)[position];
        bool matters = may_need(own, position);
        uint ballot = __ballot_sync(WHOLE_WARP, matters), place = count + lanes_before(ballot);
        if (matters) own.index = label(own, position, place), staged[place] = own;
        count += popcount(ballot);
    }

    // Calls `test()` on the first chunk that is staged, filled up with NaN, and then takes it away.
    template <typename Test> METHOD void take_chunk(TreePoint *staged, Test test) {
        if (LANE >= count) staged[LANE] = no_point(0);
        __syncwarp();
        test();
        __syncwarp();
        count -= min(count, CHUNK);
        if (LANE < count) staged[LANE] = staged[CHUNK + LANE];
        __syncwarp();
    }
};

// Lists the positions of the lanes that `defer`, for a later kernel.
DEVICE void defer(bool defers, uint position, uint *deferred, uint *count) {
    uint ballot = __ballot_sync(WHOLE_WARP, defers), start = 0;
    if (!ballot) return;
    if (LANE == 0) start = atomic_add(count, popcount(ballot));
    start = __shfl_sync(WHOLE_WARP, start, 0);
    if (defers) deferred[start + lanes_before(ballot)] = position;
}
