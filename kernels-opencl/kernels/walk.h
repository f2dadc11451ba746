// One thread's way through the tree, the nearer child first. It needs no stack: a bit for each level says
// whether the sibling there is still to come.

#pragma once
#include "queries.h"

typedef struct {
    uint node, height;
    uint pending;
    bool arrived;   // the node has not been looked at yet
} Walk;

// A point of the tree starts from its own leaf, and any other query from above its cloud.
DEVICE Walk start_walk(const Search *search, const Query *query, uint position) {
    Walk walk = {0, 0, 0, false};
    if (query->begin == query->end) return walk;
    uint top = height_over(query->begin, query->end);
    walk.arrived = true;
    walk.height = search->own_points ? 0 : top;
    walk.pending = search->own_points ? (1u << top) - 1 : 0;
    walk.node = (search->leaves + (search->own_points ? position : query->begin) / LEAF) >> walk.height;
    return walk;
}

DEVICE Neighbor closest_under(const Search *search, const Query *query, Box from, GLOBAL const Box *boxes,
                              uint node, uint height) {
    Neighbor closest = closest_in(boxes[node], from);
    bool in_cloud = holds_some(height, node - (search->leaves >> height), query->begin, query->end);
    return in_cloud ? closest : neighbor(INFINITE, NONE);
}

// The first position of the next leaf that may have something closer than `limit` to the box `from`, or NONE.
DEVICE uint next_leaf(Walk *walk, const Search *search, const Query *query, GLOBAL const real *nodes,
                      Box from, Neighbor limit) {
    GLOBAL const Box *boxes = (GLOBAL const Box *)nodes;
    while (!walk->arrived || walk->height > 0) {
        if (!walk->arrived && !walk->pending) return NONE;
        uint height = walk->arrived ? walk->height - 1 : lowest_bit(walk->pending);
        uint one = walk->arrived ? 2 * walk->node : walk->node >> (height - walk->height) ^ 1;
        Neighbor to_one = closest_under(search, query, from, boxes, one, height), to_other = neighbor(INFINITE, NONE);
        if (walk->arrived) to_other = closest_under(search, query, from, boxes, one + 1, height);
        bool takes_one = is_closer(to_one, limit), takes_other = is_closer(to_other, limit);
        walk->pending = (walk->pending & ~(1u << height)) | (uint)(takes_one & takes_other) << height;
        walk->node = one + is_closer(to_other, to_one);
        walk->height = height;
        walk->arrived = takes_one | takes_other;
    }
    walk->arrived = false;
    return (walk->node - search->leaves) * LEAF;
}

// The positions of a leaf that are before `end`, as bits.
DEVICE uint bits_before(uint first, uint end) {
    return (uint)((1ul << min(sub_sat(end, first), (uint)LEAF)) - 1);
}

// A bit for each point of the leaf at `first` that the query may take, and that is no further than `reach`.
DEVICE uint within(const Query *query, GLOBAL const real *arranged, uint first, real reach) {
    uint hits = 0;
    GLOBAL const TreePoint *leaf = (GLOBAL const TreePoint *)arranged + first;
    UNROLL for (uint i = 0; i < LEAF; i++) hits |= distance2(leaf[i], query->point) <= reach ? 1u << i : 0;
    if (query->excluded - first < LEAF) hits &= ~(1u << query->excluded % LEAF);
    return hits & bits_before(first, query->end) & ~bits_before(first, query->begin);
}
