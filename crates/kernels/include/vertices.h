// Writing the vertices of one chunk. Only the variant EXTRAS has an index offset and optional arrays.

#pragma once
#include "edges.h"
#include "placing.h"

typedef struct {
    ulong lower, upper;     // its samples' numbers
    long offset;            // where the lower one is in memory
    uint at[3];
    int index[3];           // `at` with the index offset
    Crossing crossing;
} Edge;

// Fills in an edge whose `at` is the position of sample `s`.
DEVICE void read_edge(const Volume *volume, GLOBAL const void *samples, ulong s, uint axis, Edge *edge) {
    edge->lower = s;
    edge->upper = s + step_along(volume, axis);
    edge->offset = offset_of(volume->strides, edge->at);
    UNROLL for (uint i = 0; i < 3; i++) edge->index[i] = (int)edge->at[i] + (EXTRAS ? volume->index_offset[i] : 0);
    read_crossing(volume, samples, edge->offset, edge->offset + stride_along(volume, axis), axis, &edge->crossing);
}

// The sample that the edge's vertex lands on, or NONE64.
DEVICE ulong landing(const Edge *edge) {
    uint end = landing_end(edge->index, &edge->crossing);
    return end == 0 ? edge->lower : end == 1 ? edge->upper : NONE64;
}

// The lowest vertex that lands where this edge's does. The six edges are tried in vertex order.
DEVICE uint welded(const Volume *volume, GLOBAL const void *samples, const Signs *signs,
                   const Surface *surface, const Edge *edge, uint own) {
    ulong target = landing(edge);
    for (uint i = 0; i < 6 && target != NONE64; i++) {
        uint axis = i < 3 ? 2 - i : i - 3, axes;
        ulong step = step_along(volume, axis), back = i < 3 ? step : 0, s = target - back;
        if (target < back || s + step >= volume->samples) continue;
        if (is_inside(signs, s) == is_inside(signs, s + step)) continue;
        uint first = first_vertex_at(surface, (uint)(s / 32), s % 32, &axes);
        if (!(axes >> axis & 1)) continue;
        Edge other;
        grid_position(volume, s, other.at);
        read_edge(volume, samples, s, axis, &other);
        if (landing(&other) == target) return first + popcount(axes & ((1u << axis) - 1));
    }
    return own;
}

// At sample `s`, which is at `offset` in memory and at `at` along `axis`.
DEVICE float slope(const Volume *volume, GLOBAL const void *samples, const Signs *signs, ulong s, long offset,
                   uint axis, uint at) {
    uint extent = axis == 0 ? volume->nx : axis == 1 ? volume->ny : volume->nz;
    bool has_before = at > 0 && is_observed(volume, signs, s - step_along(volume, axis));
    bool has_after = at + 1 < extent && is_observed(volume, signs, s + step_along(volume, axis));
    return slope_between(volume, samples, offset - (has_before ? stride_along(volume, axis) : 0),
                         offset + (has_after ? stride_along(volume, axis) : 0), has_before && has_after);
}

DEVICE void find_gradient(const Volume *volume, GLOBAL const void *samples, const Signs *signs,
                          const Edge *edge, float *g) {
    long upper_offset = edge->offset + stride_along(volume, edge->crossing.axis);
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        g[axis] = edge->crossing.b - edge->crossing.a;
        if (axis == edge->crossing.axis) continue;
        float ga = slope(volume, samples, signs, edge->lower, edge->offset, axis, edge->at[axis]);
        float gb = slope(volume, samples, signs, edge->upper, upper_offset, axis, edge->at[axis]);
        g[axis] = interpolated(&edge->crossing, ga, gb);
    }
}

// The optional arrays of vertices, and the `attributes` of the samples that `carried` comes from.
typedef struct {
    GLOBAL float *normals;
    GLOBAL uint *welds;
    GLOBAL long *ends;
    GLOBAL const float *attributes;
    GLOBAL uint *carried;
} Extras;

DEVICE void write_extras(const Volume *volume, GLOBAL const void *samples, const Signs *signs,
                         const Surface *surface, const Edge *edge, ulong vertex, const Extras *extras) {
    if (extras->normals) {
        float g[3];
        find_gradient(volume, samples, signs, edge, g);
        store_normal(volume, &edge->crossing, g, extras->normals + 3 * vertex);
    }
    if (extras->welds) extras->welds[vertex] = welded(volume, samples, signs, surface, edge, (uint)vertex);
    if (extras->ends) {
        extras->ends[2 * vertex] = edge->lower;
        extras->ends[2 * vertex + 1] = edge->upper;
    }
    if (extras->carried) {
        const long *strides = volume->attribute_strides;
        uint axis = edge->crossing.axis;
        GLOBAL const float *lower = extras->attributes + offset_of(strides, edge->at);
        long step = axis == 0 ? strides[0] : axis == 1 ? strides[1] : strides[2];
        store_attributes(volume, &edge->crossing, lower, lower + step, extras->carried + vertex * volume->channels);
    }
}

typedef struct {
    uint4 places[THREADS];              // each word's position (x, y, z) and number (w)
    real staged[3 * THREADS];
    ushort queue[CHUNK_WEIGHT + 128];   // of edges, as a word's place << 7 | a bit << 2 | an axis
} VertexSpace;

// Each thread brings a `word` and its `own` edges, or NONE, and the `total` vertices are shared out evenly. They follow
// `before` in their tile.
DEVICE void write_vertices(const Volume *volume, GLOBAL const void *samples, const Signs *signs,
                           const Surface *surface, uint word, uint4 own, uint tile_start,
                           uint before, uint total, IN_SHARED VertexSpace *space, GLOBAL real *positions,
                           const Extras *extras) {
    if (word != NONE) {
        uint at[3];
        grid_position(volume, (ulong)word * 32, at);
        space->places[THREAD] = make_uint4(at[0], at[1], at[2], word);
        IN_SHARED ushort *next = space->queue + (own.w - before);
        for (uint rest = own.x | own.y | own.z; rest; rest &= rest - 1) {
            uint bit = rest & (0 - rest), entry = THREAD << 7 | (31 - clz(bit)) << 2;
            if (own.x & bit) *next++ = entry;
            if (own.y & bit) *next++ = entry | 1;
            if (own.z & bit) *next++ = entry | 2;
        }
    }
    for (uint round = 0; round < total; round += THREADS) {
        BARRIER();
        ulong first = tile_start + before + round;
        if (round + THREAD < total) {
            uint entry = space->queue[round + THREAD], bit = entry >> 2 & 31;
            uint4 place = space->places[entry >> 7];
            ulong s = (ulong)place.w * 32 + bit, vertex = first + THREAD;
            Edge edge;
            edge.at[0] = place.x + bit;
            edge.at[1] = place.y;
            edge.at[2] = place.z;
            if (bit >= volume->nx - place.x) grid_position(volume, s, edge.at);
            read_edge(volume, samples, s, entry & 3, &edge);
            real world[3];
            place_vertex(volume, edge.index, &edge.crossing, world);
            UNROLL for (uint row = 0; row < 3; row++) space->staged[3 * THREAD + row] = world[row];
            if (EXTRAS) write_extras(volume, samples, signs, surface, &edge, vertex, extras);
        }
        BARRIER();
        uint values = 3 * min(total - round, (uint)THREADS);
        UNROLL for (uint k = 0; k < 3; k++) {
            if (k * THREADS + THREAD < values) (positions + 3 * first + THREAD)[k * THREADS] = space->staged[k * THREADS + THREAD];
        }
    }
}
