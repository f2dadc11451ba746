// Writing a counted surface. Vertices wait for memory and faces for arithmetic, so they share a launch.
//
// Variants: F64, EXTRAS

#include "faces.h"
#include "vertices.h"

typedef union {
    VertexSpace vertices;
    FaceSpace faces;
} Space;

// A block takes a chunk. Only the variant EXTRAS adds the index offset and writes the optional arrays.
KERNEL_FOR(EXTRAS ? 4 : 6)
mesh_write(Volume volume, GLOBAL const void *samples, GLOBAL const uint *inside,
           GLOBAL const uint *unobserved, GLOBAL const uint4 *summaries, GLOBAL const uint *ranks,
           GLOBAL const uint4 *edges, GLOBAL const ushort *listed, GLOBAL const uint *active,
           GLOBAL const uint4 *chunks, GLOBAL const long *starts, uint tiles, GLOBAL real *positions,
           GLOBAL uint *faces, OPTIONAL GLOBAL float *normals, OPTIONAL GLOBAL uint *welds,
           OPTIONAL GLOBAL long *ends, OPTIONAL GLOBAL const float *attributes, OPTIONAL GLOBAL uint *carried,
           OPTIONAL GLOBAL uint *cells, OPTIONAL GLOBAL uint *face_counts) {
    SHARED Space space;
    Signs signs = {inside, unobserved, summaries};
    Surface surface = {ranks, edges, starts};
    Extras extras = {normals, welds, ends, attributes, carried};
    uint4 chunk = chunks[BLOCK], own_edges = make_uint4(0, 0, 0, 0);
    uint tile = chunk.x / SURFACE_TILE, word = NONE, own_cells = 0;
    if (THREAD < (ushort)chunk.y) {
        word = tile * SURFACE_TILE + listed[chunk.x + THREAD];
        own_cells = active[chunk.x + THREAD];
        own_edges = edges[chunk.x + THREAD];
    }
    uint before = edges[chunk.x].w;
    write_vertices(&volume, samples, &signs, &surface, word, own_edges, (uint)starts[tile], before, chunk.y >> 16,
                   &space.vertices, positions, &extras);
    BARRIER();
    uint total = queue_cells(&volume, &surface, inside, word, own_cells, &space.faces);
    ulong first_face = starts[tiles + 1 + tile] + chunk.z, first_cell = starts[2 * (tiles + 1) + tile] + chunk.w;
    bool lists_cells = EXTRAS && cells;
    write_faces(&volume, &surface, chunk.x, total, &space.faces, faces + 3 * first_face,
                lists_cells ? cells + 3 * first_cell : 0, lists_cells ? face_counts + first_cell : 0);
}
