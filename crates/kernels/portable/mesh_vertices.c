// The arithmetic of a mesh's vertices and normals. A block takes one tile of listed words, and shares
// that tile's vertices out evenly among its threads.
//
// Variants: F64

#include "edges.h"
#include "real.h"

typedef struct {
    ulong lower, upper;
    uint axis;
    uint at[3];
    float a, b, t;
} Edge;

DEVICE Edge edge_at(const Volume *volume, GLOBAL const uint *samples, ulong s, uint axis) {
    Edge edge;
    edge.lower = s;
    edge.upper = s + step_along(volume, axis);
    edge.axis = axis;
    grid_position(volume, s, edge.at);
    edge.a = sample_at(volume, samples, edge.lower);
    edge.b = sample_at(volume, samples, edge.upper);
    float t = (volume->level - edge.a) / (edge.b - edge.a);
    edge.t = t > 0 ? (t < 1 ? t : 1) : 0;
    return edge;
}

// The sample that the edge's vertex lands on, or NONE64.
DEVICE ulong landing(const Edge *edge) {
    uint start = edge->axis == 0 ? edge->at[0] : edge->axis == 1 ? edge->at[1] : edge->at[2];
    real position = (real)start + (real)edge->t;
    return position == (real)start ? edge->lower : position == (real)(start + 1) ? edge->upper : NONE64;
}

// The lowest vertex that lands where this edge's does. The six edges are tried in vertex order.
DEVICE uint welded(const Volume *volume, GLOBAL const uint *samples, const Vertices *vertices,
                   const Edge *edge, uint own) {
    ulong target = landing(edge);
    for (uint i = 0; i < 6 && target != NONE64; i++) {
        uint axis = i < 3 ? 2 - i : i - 3;
        ulong back = i < 3 ? step_along(volume, axis) : 0, s = target - back;
        if (target < back || !is_set(vertices->bitmap, (uint)(s / 32))) continue;
        uint vertex = vertex_on(vertices, s, axis);
        if (vertex == NONE) continue;
        Edge other = edge_at(volume, samples, s, axis);
        if (landing(&other) == target) return vertex;
    }
    return own;
}

DEVICE float slope(const Volume *volume, GLOBAL const uint *samples, GLOBAL const uint *observed,
                   ulong s, uint axis, uint at, uint extent) {
    ulong before = s - step_along(volume, axis), after = s + step_along(volume, axis);
    bool has_before = at > 0 && (observed[before / 32] >> before % 32 & 1);
    bool has_after = at + 1 < extent && (observed[after / 32] >> after % 32 & 1);
    float difference = sample_at(volume, samples, has_after ? after : s) -
                       sample_at(volume, samples, has_before ? before : s);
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

DEVICE void store_normal(const Volume *volume, GLOBAL const uint *samples,
                         GLOBAL const uint *observed, const Edge *edge, GLOBAL float *normal) {
    float g[3], n[3];
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        g[axis] = edge->b - edge->a;
        if (axis == edge->axis) continue;
        uint extent = axis == 0 ? volume->nx : axis == 1 ? volume->ny : volume->nz;
        float ga = slope(volume, samples, observed, edge->lower, axis, edge->at[axis], extent);
        float gb = slope(volume, samples, observed, edge->upper, axis, edge->at[axis], extent);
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

// `normals` and `welds` are written if they are given.
KERNEL mesh_vertices(Volume volume, GLOBAL const uint *samples, GLOBAL const uint *observed,
                     GLOBAL const uint2 *bitmap, GLOBAL const long *tile_starts,
                     GLOBAL const uint *listed, uint count, GLOBAL const uint4 *edges,
                     GLOBAL const long *starts, GLOBAL real *positions,
                     OPTIONAL GLOBAL float *normals, OPTIONAL GLOBAL uint *welds) {
    SHARED uint word_starts[THREADS];
    uint tile = BLOCK * THREADS, first = (uint)starts[BLOCK];
    uint total = (uint)starts[BLOCK + 1] - first;
    word_starts[THREAD] = tile + THREAD < count ? edges[tile + THREAD].w : NONE;
    BARRIER();
    for (uint n = THREAD; n < total; n += THREADS) {
        uint i = tile + owner_of(word_starts, n), bit = 0;
        uint4 own = edges[i];
        UNROLL for (uint step = 16; step; step /= 2) {
            if (vertices_below(own, bit + step) <= n - own.w) bit += step;
        }
        uint axes = axes_at(own, bit), skipped = n - own.w - vertices_below(own, bit);
        if (skipped > 0) axes &= axes - 1;
        if (skipped > 1) axes &= axes - 1;
        Edge edge = edge_at(&volume, samples, (ulong)listed[i] * 32 + bit, lowest_bit(axes));

        ulong vertex = first + n;
        real p[3];
        UNROLL for (uint axis = 0; axis < 3; axis++) {
            p[axis] = (real)edge.at[axis] + (axis == edge.axis ? (real)edge.t : 0);
        }
        UNROLL for (uint row = 0; row < 3; row++) {
            const ulong *m = volume.affine + 4 * row;
            positions[3 * vertex + row] = canonical(affine_row(m[0], m[1], m[2], m[3], p[0], p[1], p[2]));
        }
        if (normals) store_normal(&volume, samples, observed, &edge, normals + 3 * vertex);
        if (welds) {
            Vertices vertices = {bitmap, tile_starts, edges, starts};
            welds[vertex] = welded(&volume, samples, &vertices, &edge, (uint)vertex);
        }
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
