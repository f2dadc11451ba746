// Writes the mesh that volume.cl counted. A group takes one tile of listed words, and shares that
// tile's vertices, cells or faces out evenly among its work-items.

typedef struct {
    __global const uint2 *marks;
    __global const long *tile_starts;
    __global const uint4 *edges;
    __global const long *vertex_starts;
} Vertices;

DEVICE uint vertices_below(uint4 edges, uint bit) {
    uint below = (1u << bit) - 1;
    return popcount(edges.x & below) + popcount(edges.y & below) + popcount(edges.z & below);
}

// Bit `axis` is set if the edge from this sample along that axis has a vertex.
DEVICE uint axes_at(uint4 edges, uint bit) {
    return (edges.x >> bit & 1) | (edges.y >> bit & 1) << 1 | (edges.z >> bit & 1) << 2;
}

// The vertex on the edge from sample `s` along `axis`, or NONE. The word of `s` must be listed.
DEVICE uint vertex_on(const Vertices *vertices, ulong s, uint axis) {
    uint i = marks_before(vertices->marks, vertices->tile_starts, (uint)(s / 32)), bit = s % 32;
    uint4 edges = vertices->edges[i];
    uint axes = axes_at(edges, bit);
    uint number = (uint)vertices->vertex_starts[i / GROUP] + edges.w + vertices_below(edges, bit) +
                  popcount(axes & ((1u << axis) - 1));
    return axes >> axis & 1 ? number : NONE;
}

// The last work-item whose start is at most `n`.
DEVICE uint owner_of(__local const uint *starts, uint n) {
    uint owner = 0;
    UNROLL for (uint step = GROUP / 2; step; step /= 2) if (starts[owner + step] <= n) owner += step;
    return owner;
}

DEVICE ulong step_along(const Volume *volume, uint axis) {
    return axis == 0 ? 1 : axis == 1 ? volume->nx : volume->plane;
}

DEVICE float sample_at(const Volume *volume, __global const uint *samples, ulong s) {
    return signed_sample(volume, samples[s << volume->interleaved]);
}

typedef struct {
    ulong lower, upper;
    uint axis;
    uint at[3];
    float a, b, t;
} Edge;

DEVICE Edge edge_at(const Volume *volume, __global const uint *samples, ulong s, uint axis) {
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
DEVICE uint welded(const Volume *volume, __global const uint *samples, const Vertices *vertices,
                   const Edge *edge, uint own) {
    ulong target = landing(edge);
    for (uint i = 0; i < 6 && target != NONE64; i++) {
        uint axis = i < 3 ? 2 - i : i - 3;
        ulong back = i < 3 ? step_along(volume, axis) : 0, s = target - back;
        if (target < back || !is_marked(vertices->marks, (uint)(s / 32))) continue;
        uint vertex = vertex_on(vertices, s, axis);
        if (vertex == NONE) continue;
        Edge other = edge_at(volume, samples, s, axis);
        if (landing(&other) == target) return vertex;
    }
    return own;
}

DEVICE float slope(const Volume *volume, __global const uint *samples, __global const uint *observed,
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

DEVICE void store_normal(const Volume *volume, __global const uint *samples,
                         __global const uint *observed, const Edge *edge, __global float *normal) {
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
KERNEL mesh_vertices(Volume volume, __global const uint *samples, __global const uint *observed,
                     __global const uint2 *marks, __global const long *tile_starts,
                     __global const uint *listed, uint count, __global const uint4 *edges,
                     __global const long *starts, __global real *positions, __global float *normals,
                     __global uint *welds) {
    SHARED uint word_starts[GROUP];
    uint tile = GROUP_ID * GROUP, first = (uint)starts[GROUP_ID];
    uint total = (uint)starts[GROUP_ID + 1] - first;
    word_starts[LID] = tile + LID < count ? edges[tile + LID].w : NONE;
    BARRIER();
    for (uint n = LID; n < total; n += GROUP) {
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
            Vertices vertices = {marks, tile_starts, edges, starts};
            welds[vertex] = welded(&volume, samples, &vertices, &edge, (uint)vertex);
        }
    }
}

// In each round a work-item first takes one cell and queues its faces, then takes queued faces.
// `starts` holds the scans of mesh_count's three arrays. `cells` is written if it is given.
KERNEL mesh_faces(Volume volume, __global const uint *inside, __global const uint2 *marks,
                  __global const long *tile_starts, __global const uint *listed, uint count,
                  __global const uint *active, __global const uint4 *edges,
                  __global const long *starts, __global const ushort *cases, __global uint *faces,
                  __global uint *cells, __global uint *face_counts) {
    SHARED uint word_starts[GROUP], queue[5 * GROUP], scratch[SCAN_SCRATCH];
    SHARED ulong cell_samples[GROUP];
    Vertices vertices = {marks, tile_starts, edges, starts};
    uint tile = GROUP_ID * GROUP, total;
    ulong first_face = starts[GROUPS + 1 + GROUP_ID], first_cell = starts[2 * (GROUPS + 1) + GROUP_ID];
    word_starts[LID] = group_scan(tile + LID < count ? popcount(active[tile + LID]) : 0, scratch, &total);
    BARRIER();
    for (uint round = 0; round < total; round += GROUP) {
        uint n = round + LID, number = 0, own_faces = 0, queued;
        ulong s = 0;
        if (n < total) {
            uint owner = owner_of(word_starts, n), word = listed[tile + owner];
            uint bit = nth_bit(active[tile + owner], n - word_starts[owner]);
            number = case_of(corners_at(&volume, inside, word, 0), bit);
            own_faces = FACE_COUNT(cases, number);
            s = (ulong)word * 32 + bit;
            if (cells) {
                uint at[3];
                grid_position(&volume, s, at);
                UNROLL for (uint axis = 0; axis < 3; axis++) cells[3 * (first_cell + n) + axis] = at[axis];
                face_counts[first_cell + n] = own_faces;
            }
        }
        uint place = group_scan(own_faces, scratch, &queued);
        cell_samples[LID] = s;
        for (uint i = 0; i < own_faces; i++) queue[place + i] = LID << 16 | cases[number * CASE_ENTRIES + i];
        BARRIER();
        for (uint face = LID; face < queued; face += GROUP) {
            uint entry = queue[face], found[3];
            UNROLL for (uint i = 0; i < 3; i++) {
                uint edge = entry >> 5 * i;
                ulong lower = cell_samples[entry >> 16] + (edge >> 2 & 1) + (edge & 8 ? volume.nx : 0) +
                              (edge & 16 ? volume.plane : 0);
                found[i] = vertex_on(&vertices, lower, edge & 3);
            }
            __global uint *to = faces + 3 * (first_face + face);
            to[0] = found[0];
            to[1] = volume.mirrored ? found[2] : found[1];
            to[2] = volume.mirrored ? found[1] : found[2];
        }
        first_face += queued;
    }
}

// Marks the faces that welding leaves whole, and clears `unused` for their vertices.
KERNEL mesh_mark_whole_faces(__global const uint *faces, uint count, __global const uint *welds,
                             __global uint *unused, __global uint2 *marks,
                             __global uint *tile_counts) {
    SHARED uint scratch[MARK_SCRATCH];
    uint flags = 0;
    for (uint k = 0; k < MARK_ITEMS && MARK_ITEM(k) < count; k++) {
        __global const uint *face = faces + 3 * (ulong)MARK_ITEM(k);
        uint a = welds[face[0]], b = welds[face[1]], c = welds[face[2]];
        if (a == b || b == c || c == a) continue;
        flags |= 1u << k;
        atomic_min(unused + a, 0u);
        atomic_min(unused + b, 0u);
        atomic_min(unused + c, 0u);
    }
    store_marks(flags, marks, tile_counts, scratch);
}

KERNEL mesh_renumber(__global uint *corners, ulong count, __global const uint *welds,
                     __global const uint2 *marks, __global const long *tile_starts) {
    FOR_EACH(i, count) corners[i] = marks_before(marks, tile_starts, welds[corners[i]]);
}

KERNEL mesh_triangles(__global const real *positions, __global const uint *faces, uint count,
                      __global real *corners, __global float *normals) {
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
