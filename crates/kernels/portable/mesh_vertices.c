// The arithmetic of a mesh's vertices and normals.
//
// Variants: F64, EXTRAS

#include "edges.h"
#include "real.h"

typedef struct {
    ulong lower, upper;     // its samples' numbers
    long offset;            // where the lower one is in memory
    uint axis;
    uint at[3];
    float a, b, t;
} Edge;

// Fills in an edge whose `at` is the position of sample `s`.
DEVICE void read_edge(const Volume *volume, GLOBAL const void *samples, ulong s, uint axis, Edge *edge) {
    edge->lower = s;
    edge->upper = s + step_along(volume, axis);
    edge->offset = offset_of(volume->strides, edge->at);
    edge->axis = axis;
    edge->a = sample_at(volume, samples, edge->offset);
    edge->b = sample_at(volume, samples, edge->offset + stride_along(volume, axis));
    float t = (volume->level - edge->a) / (edge->b - edge->a);
    edge->t = t > 0 ? (t < 1 ? t : 1) : 0;
}

// The sample that the edge's vertex lands on, or NONE64.
DEVICE ulong landing(const Edge *edge) {
    uint start = edge->axis == 0 ? edge->at[0] : edge->axis == 1 ? edge->at[1] : edge->at[2];
    real position = (real)start + (real)edge->t;
    return position == (real)start ? edge->lower : position == (real)(start + 1) ? edge->upper : NONE64;
}

// The lowest vertex that lands where this edge's does. The six edges are tried in vertex order.
DEVICE uint welded(const Volume *volume, GLOBAL const void *samples, const Signs *signs,
                   GLOBAL const uint4 *edges, GLOBAL const long *starts, const Edge *edge, uint own) {
    ulong target = landing(edge);
    for (uint i = 0; i < 6 && target != NONE64; i++) {
        uint axis = i < 3 ? 2 - i : i - 3, axes;
        ulong step = step_along(volume, axis), back = i < 3 ? step : 0, s = target - back;
        if (target < back || s + step >= volume->samples) continue;
        if (is_inside(signs, s) == is_inside(signs, s + step)) continue;
        uint first = first_vertex_at(edges, starts, s, &axes);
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
    float difference = sample_at(volume, samples, offset + (has_after ? stride_along(volume, axis) : 0)) -
                       sample_at(volume, samples, offset - (has_before ? stride_along(volume, axis) : 0));
    return has_before && has_after ? difference * 0.5f : difference;
}

// Scales a vector to length 1 in place, and says whether that gave finite numbers.
#define DEFINE_NORMALISE(name, type)                                          \
    DEVICE bool name(type *v) {                                               \
        type largest = fmax(fmax(fabs(v[0]), fabs(v[1])), fabs(v[2]));        \
        UNROLL for (uint i = 0; i < 3; i++) v[i] = v[i] / largest;            \
        type length = sqrt((v[0] * v[0] + v[1] * v[1]) + v[2] * v[2]);        \
        UNROLL for (uint i = 0; i < 3; i++) v[i] = v[i] / length;             \
        return isfinite(v[0]) && isfinite(v[1]) && isfinite(v[2]);            \
    }
DEFINE_NORMALISE(normalise_floats, float)
DEFINE_NORMALISE(normalise_reals, real)

DEVICE void store_normal(const Volume *volume, GLOBAL const void *samples, const Signs *signs,
                         const Edge *edge, GLOBAL float *normal) {
    float g[3], n[3];
    long upper_offset = edge->offset + stride_along(volume, edge->axis);
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        g[axis] = edge->b - edge->a;
        if (axis == edge->axis) continue;
        float ga = slope(volume, samples, signs, edge->lower, edge->offset, axis, edge->at[axis]);
        float gb = slope(volume, samples, signs, edge->upper, upper_offset, axis, edge->at[axis]);
        g[axis] = ga + edge->t * (gb - ga);
    }
    UNROLL for (uint i = 0; i < 3; i++) {
        const float *m = volume->normal_matrix + 3 * i;
        n[i] = (m[0] * g[0] + m[1] * g[1]) + m[2] * g[2];
    }
    bool finite = normalise_floats(n);
    UNROLL for (uint i = 0; i < 3; i++) {
        const float *d = volume->axis_directions + i;
        float along = edge->axis == 0 ? d[0] : edge->axis == 1 ? d[3] : d[6];
        normal[i] = finite ? n[i] : edge->a < volume->level ? along : -along;
    }
}

// A block takes a chunk, and shares its vertices out evenly among its threads. `normals` and `welds`
// are written if they are given, which only the variant EXTRAS allows.
KERNEL_FOR(EXTRAS ? 4 : 8)
mesh_vertices(Volume volume, GLOBAL const void *samples, GLOBAL const uint *inside,
              GLOBAL const uint *unobserved, GLOBAL const uint4 *summaries,
              GLOBAL const uint4 *edges, GLOBAL const ushort *listed, GLOBAL const uint4 *chunks,
              GLOBAL const long *starts, GLOBAL real *positions,
              OPTIONAL GLOBAL float *normals, OPTIONAL GLOBAL uint *welds) {
    SHARED uint word_starts[THREADS];
    SHARED uint4 word_edges[THREADS], word_places[THREADS];
    SHARED real staged[3 * THREADS];
    Signs signs = {inside, unobserved, summaries};
    uint4 chunk = chunks[BLOCK];
    uint tile = chunk.x / SURFACE_TILE, tile_start = (uint)starts[tile], total = chunk.y >> 16;
    word_starts[THREAD] = NONE;
    if (THREAD < (ushort)chunk.y) {
        uint word = tile * SURFACE_TILE + listed[chunk.x + THREAD], at[3];
        word_edges[THREAD] = edges[word];
        grid_position(&volume, (ulong)word * 32, at);
        word_places[THREAD] = make_uint4(at[0], at[1], at[2], word);
        word_starts[THREAD] = word_edges[THREAD].w;
    }
    for (uint round = 0; round < total; round += THREADS) {
        BARRIER();
        ulong first = tile_start + word_starts[0] + round;
        if (round + THREAD < total) {
            uint n = word_starts[0] + round + THREAD, owner = owner_of(word_starts, n), bit = 0;
            uint4 own = word_edges[owner], place = word_places[owner];
            UNROLL for (uint step = 16; step; step /= 2) {
                if (vertices_below(own, bit + step) <= n - own.w) bit += step;
            }
            uint axes = axes_at(own, bit), skipped = n - own.w - vertices_below(own, bit);
            if (skipped > 0) axes &= axes - 1;
            if (skipped > 1) axes &= axes - 1;
            ulong s = (ulong)place.w * 32 + bit, vertex = first + THREAD;
            Edge edge;
            edge.at[0] = place.x + bit;
            edge.at[1] = place.y;
            edge.at[2] = place.z;
            if (bit >= volume.nx - place.x) grid_position(&volume, s, edge.at);
            read_edge(&volume, samples, s, lowest_bit(axes), &edge);
            real p[3];
            UNROLL for (uint axis = 0; axis < 3; axis++) {
                p[axis] = (real)edge.at[axis] + (axis == edge.axis ? (real)edge.t : 0);
            }
            UNROLL for (uint row = 0; row < 3; row++) {
                const ulong *m = volume.affine + 4 * row;
                staged[3 * THREAD + row] = canonical(affine_row(m[0], m[1], m[2], m[3], p[0], p[1], p[2]));
            }
            if (EXTRAS && normals) store_normal(&volume, samples, &signs, &edge, normals + 3 * vertex);
            if (EXTRAS && welds) welds[vertex] = welded(&volume, samples, &signs, edges, starts, &edge, (uint)vertex);
        }
        BARRIER();
        uint values = 3 * min(total - round, (uint)THREADS);
        for (uint i = THREAD; i < values; i += THREADS) positions[3 * first + i] = staged[i];
    }
}

KERNEL mesh_triangles(GLOBAL const real *positions, GLOBAL const uint *faces, uint count,
                      GLOBAL real *corners, GLOBAL float *normals) {
    FOR_EACH(face, count) {
        real p[9], u[3], v[3], n[3];
        UNROLL for (uint i = 0; i < 9; i++) {
            corners[9 * face + i] = p[i] = positions[3 * (ulong)faces[3 * face + i / 3] + i % 3];
        }
        UNROLL for (uint i = 0; i < 3; i++) {
            u[i] = p[3 + i] - p[i];
            v[i] = p[6 + i] - p[i];
        }
        UNROLL for (uint i = 0; i < 3; i++) {
            n[i] = u[(i + 1) % 3] * v[(i + 2) % 3] - u[(i + 2) % 3] * v[(i + 1) % 3];
        }
        bool finite = normalise_reals(n);
        UNROLL for (uint i = 0; i < 3; i++) normals[3 * face + i] = finite ? (float)n[i] : 0.0f;
    }
}
