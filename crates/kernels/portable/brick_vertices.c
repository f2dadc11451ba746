// Writing the vertices of a sparse volume. See `bricks.h`.
//
// Variants: F64, EXTRAS

#include "bricks.h"
#include "placing.h"

typedef struct {
    GLOBAL const void *samples;
    GLOBAL const uint *links;
    GLOBAL const uint2 *sides;
    GLOBAL const uint4 *origins;
    GLOBAL const uint4 *edges;
    GLOBAL const long *starts;
} Bricks;

// A sample's place is its brick (x), which is NONE in a gap, and its number there (y).
DEVICE uint2 stepped(const Bricks *bricks, uint2 place, uint axis, int step) {
    uint shift = 3 * axis;
    if ((place.y >> shift & 7) + step < 8) return make_uint2(place.x, place.y + step * (1 << shift));
    uint link = link_of(bricks->links, place.x, axis == 1 ? step : 0, axis == 2 ? step : 0);
    return make_uint2(linked(link, axis == 0 ? step : 0), place.y ^ 7 << shift);
}

DEVICE long offset_at(const Bricks *bricks, uint2 place) {
    return (long)bricks->origins[place.x].w * 512 + place.y;
}

DEVICE bool is_observed_at(const Bricks *bricks, uint2 place) {
    if (place.x == NONE) return false;
    uint2 own = bricks->sides[BRICK_WORDS * place.x + place.y / 32];
    return (own.x | own.y) >> place.y % 32 & 1;
}

typedef struct {
    uint2 lower, upper;
    int index[3];
    Crossing crossing;
} Edge;

DEVICE void read_edge(const Volume *volume, const Bricks *bricks, uint2 lower, uint axis, Edge *edge) {
    edge->lower = lower;
    edge->upper = stepped(bricks, lower, axis, 1);
    index_in_brick(volume, bricks->origins[lower.x], lower.y, edge->index);
    read_crossing(volume, bricks->samples, offset_at(bricks, lower), offset_at(bricks, edge->upper), axis, &edge->crossing);
}

// The vertex on the edge from a sample along `axis`, or NONE.
DEVICE uint vertex_on(const Bricks *bricks, uint2 place, uint axis) {
    uint word = BRICK_WORDS * place.x + place.y / 32, bit = place.y % 32;
    uint4 own = bricks->edges[word];
    uint first = (uint)bricks->starts[word / THREADS] + own.w + vertices_below(own, bit), axes = axes_at(own, bit);
    return axes >> axis & 1 ? first + popcount(axes & ((1u << axis) - 1)) : NONE;
}

// The vertex that stands for this edge's. The six edges are tried in a dense volume's order, to give its mesh.
DEVICE uint welded(const Volume *volume, const Bricks *bricks, const Edge *edge, uint own) {
    uint end = landing_end(edge->index, &edge->crossing);
    uint2 target = end == 0 ? edge->lower : edge->upper;
    for (uint i = 0; i < 6 && end != NONE; i++) {
        uint axis = i < 3 ? 2 - i : i - 3;
        uint2 lower = i < 3 ? stepped(bricks, target, axis, -1) : target;
        uint vertex = lower.x == NONE ? NONE : vertex_on(bricks, lower, axis);
        if (vertex == NONE) continue;
        Edge other;
        read_edge(volume, bricks, lower, axis, &other);
        if (landing_end(other.index, &other.crossing) == (i < 3 ? 1 : 0)) return vertex;
    }
    return own;
}

DEVICE float slope(const Volume *volume, const Bricks *bricks, uint2 place, uint axis) {
    uint2 before = stepped(bricks, place, axis, -1), after = stepped(bricks, place, axis, 1);
    bool has_before = is_observed_at(bricks, before), has_after = is_observed_at(bricks, after);
    return slope_between(volume, bricks->samples, offset_at(bricks, has_before ? before : place),
                         offset_at(bricks, has_after ? after : place), has_before && has_after);
}

DEVICE void find_gradient(const Volume *volume, const Bricks *bricks, const Edge *edge, float *g) {
    uint own = edge->crossing.axis;
    float across[2];
    UNROLL for (uint i = 0; i < 2; i++) {
        uint axis = (own + 1 + i) % 3;
        float lower = slope(volume, bricks, edge->lower, axis), upper = slope(volume, bricks, edge->upper, axis);
        across[i] = interpolated(&edge->crossing, lower, upper);
    }
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        g[axis] = own == axis ? edge->crossing.b - edge->crossing.a : own == (axis + 2) % 3 ? across[0] : across[1];
    }
}

DEVICE long first_channel(const Volume *volume, const Bricks *bricks, uint2 place) {
    uint at[3] = {place.y % 8, place.y / 8 % 8, place.y / 64};
    return bricks->origins[place.x].w * volume->attribute_strides[4] + offset_of(volume->attribute_strides, at);
}

// A block takes a tile, whose vertices its threads share evenly. Only the variant EXTRAS writes the optional arrays.
KERNEL_FOR(EXTRAS ? 5 : 8)
brick_vertices(Volume volume, GLOBAL const void *samples, GLOBAL const uint *links, GLOBAL const uint2 *sides,
               GLOBAL const uint4 *origins, GLOBAL const uint4 *edges, GLOBAL const long *starts,
               GLOBAL real *positions, OPTIONAL GLOBAL float *normals, OPTIONAL GLOBAL uint *welds,
               OPTIONAL GLOBAL const float *attributes, OPTIONAL GLOBAL uint *carried) {
    SHARED uint4 edges_of_word[THREADS];
    SHARED uint firsts[THREADS];
    SHARED real staged[3 * THREADS];
    Bricks bricks = {samples, links, sides, origins, edges, starts};
    uint4 own = edges[BLOCK * THREADS + THREAD];
    edges_of_word[THREAD] = own;
    firsts[THREAD] = own.w;
    uint total = (uint)(starts[BLOCK + 1] - starts[BLOCK]);
    for (uint round = 0; round < total; round += THREADS) {
        ulong first = starts[BLOCK] + round, vertex = first + THREAD;
        BARRIER();
        if (round + THREAD < total) {
            uint owner = owner_of(firsts, round + THREAD), word = BLOCK * THREADS + owner;
            own = edges_of_word[owner];
            uint n = round + THREAD - own.w, bit = bit_holding(own, n), axes = axes_at(own, bit);
            n -= vertices_below(own, bit);
            uint axis = n == 0 ? lowest_bit(axes) : n == 1 ? lowest_bit(axes & (axes - 1)) : 2;
            Edge edge;
            real world[3];
            read_edge(&volume, &bricks, make_uint2(word / BRICK_WORDS, word % BRICK_WORDS * 32 + bit), axis, &edge);
            place_vertex(&volume, edge.index, &edge.crossing, world);
            UNROLL for (uint row = 0; row < 3; row++) staged[3 * THREAD + row] = world[row];
            if (EXTRAS && normals) {
                float g[3];
                find_gradient(&volume, &bricks, &edge, g);
                store_normal(&volume, &edge.crossing, g, normals + 3 * vertex);
            }
            if (EXTRAS && welds) welds[vertex] = welded(&volume, &bricks, &edge, (uint)vertex);
            if (EXTRAS && carried) {
                store_attributes(&volume, &edge.crossing, attributes + first_channel(&volume, &bricks, edge.lower),
                                 attributes + first_channel(&volume, &bricks, edge.upper), carried + vertex * volume.channels);
            }
        }
        BARRIER();
        uint values = 3 * min(total - round, (uint)THREADS);
        UNROLL for (uint k = 0; k < 3; k++) {
            if (k * THREADS + THREAD < values) (positions + 3 * first + THREAD)[k * THREADS] = staged[k * THREADS + THREAD];
        }
    }
}
