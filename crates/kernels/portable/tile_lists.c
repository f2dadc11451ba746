// Listing points in the pyramid. A point is listed at the first level where it touches at most 2 x 2
// cells, so the lists hold at most four entries a point however large the discs are.

#include "pyramid.h"
#include "rows.h"

// Finds the cells that point `i` is listed in, or NONE, and returns why it is left out.
DEVICE uint find_cells(const Scene *scene, GLOBAL const float *points, GLOBAL const float *radii,
                       GLOBAL const long *batch, uint cloud_cells, uint i, uint *cells) {
    UNROLL for (uint corner = 0; corner < 4; corner++) cells[corner] = NONE;
    if (i >= scene->points) return KEPT;
    Disc disc;
    uint cause = load_disc(scene, points, radii, i, &disc);
    if (cause != KEPT) return cause;
    Box box = pixel_box(scene, &disc);
    if (box.x0 > box.x1 || box.y0 > box.y1) return KEPT;
    uint first = row_of(batch, scene->clouds, i, scene->points) * cloud_cells;
    uint x0 = box.x0 / TILE_WIDTH, x1 = box.x1 / TILE_WIDTH;
    uint y0 = box.y0 / TILE_HEIGHT, y1 = box.y1 / TILE_HEIGHT, level = 0;
    for (; x1 - x0 > 1 || y1 - y0 > 1; x0 /= 2, x1 /= 2, y0 /= 2, y1 /= 2) {
        first += cells_in_level(scene, level++);
    }
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint x = x0 + corner % 2, y = y0 + corner / 2;
        if (x <= x1 && y <= y1) cells[corner] = first + y * cells_across(scene, level) + x;
    }
    return KEPT;
}

// Counts each cell's points, and gives each point its places in their lists. A block pools its entries
// for up to THREADS cells, so that a crowded cell gets one atomic from it.
KERNEL rasterize_count(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                       OPTIONAL GLOBAL const long *batch, uint cloud_cells, GLOBAL Listing *listings,
                       GLOBAL uint4 *places, SCALAR(LeftOut, left_out)) {
    SHARED uint sum, pooled_cells[THREADS], pooled[THREADS];
    uint i = BLOCK * THREADS + THREAD, cells[4], pools[4], own[4] = {0, 0, 0, 0};
    pooled_cells[THREAD] = NONE;
    pooled[THREAD] = 0;
    uint cause = find_cells(&scene, points, radii, batch, cloud_cells, i, cells);
    BARRIER();
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint cell = cells[corner], pool = mul_hi(cell * 0x9e3779b1u, (uint)THREADS);
        pools[corner] = NONE;
        if (cell == NONE) continue;
        uint owner = atomic_cmpxchg(pooled_cells + pool, NONE, cell);
        if (owner != NONE && owner != cell) continue;
        pools[corner] = pool;
        own[corner] = atomic_inc(pooled + pool);
    }
    BARRIER();
    uint base = pooled[THREAD] ? atomic_add(&listings[pooled_cells[THREAD]].length, pooled[THREAD]) : 0;
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        if (cells[corner] != NONE && pools[corner] == NONE) own[corner] = atomic_inc(&listings[cells[corner]].length);
    }
    pooled[THREAD] = base;
    BARRIER();
    UNROLL for (uint corner = 0; corner < 4; corner++) own[corner] += pools[corner] != NONE ? pooled[pools[corner]] : 0;
    if (i < scene.points) places[i] = make_uint4(own[0], own[1], own[2], own[3]);
    count_left_out(AT(left_out), cause, &sum);
}

// Gives each list its room, in no order, and lists the chunks of crowded tiles as (cell, first entry).
KERNEL rasterize_allot(uint cells, uint cloud_cells, uint tiles, GLOBAL Listing *listings,
                       SCALAR(uint, allotted), GLOBAL uint2 *chunks, SCALAR(uint, chunk_count)) {
    SHARED uint scratch[SCAN_SCRATCH], base;
    uint cell = BLOCK * THREADS + THREAD, length = cell < cells ? listings[cell].length : 0, total;
    uint before = block_scan((length + 3) / 4, scratch, &total);
    if (THREAD == 0) base = atomic_add(AT(allotted), total);
    BARRIER();
    if (length) listings[cell].start = base + before;
    if (length <= CHUNK || cell % cloud_cells >= tiles) return;
    chunks += atomic_add(AT(chunk_count), (length + CHUNK - 1) / CHUNK);
    for (uint first = 0; first < length; first += CHUNK) chunks[first / CHUNK] = make_uint2(cell, first);
}

KERNEL rasterize_list(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                      OPTIONAL GLOBAL const long *batch, uint cloud_cells,
                      GLOBAL const Listing *listings, GLOBAL const uint4 *places, GLOBAL uint *lists) {
    uint i = BLOCK * THREADS + THREAD, cells[4];
    if (i >= scene.points) return;
    uint4 four = places[i];
    uint own[4] = {four.x, four.y, four.z, four.w};
    find_cells(&scene, points, radii, batch, cloud_cells, i, cells);
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        if (cells[corner] != NONE) lists[4ul * listings[cells[corner]].start + own[corner]] = i;
    }
}
