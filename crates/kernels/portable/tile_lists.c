// Listing points in the pyramid. A point is listed at the first level where it touches at most 2 x 2
// cells, so the lists hold at most four entries a point however large the discs are.

#include "pyramid.h"
#include "rows.h"

// The cells that a disc is listed in, or NONE.
DEVICE void find_cells(const Scene *scene, const Disc *disc, uint first, uint *cells) {
    Box box = pixel_box(scene, disc);
    if (box.x0 > box.x1 || box.y0 > box.y1) return;
    uint x0 = box.x0 / TILE_WIDTH, x1 = box.x1 / TILE_WIDTH;
    uint y0 = box.y0 / TILE_HEIGHT, y1 = box.y1 / TILE_HEIGHT, level = 0;
    for (; x1 - x0 > 1 || y1 - y0 > 1; x0 /= 2, x1 /= 2, y0 /= 2, y1 /= 2) {
        first += cells_in_level(scene, level++);
    }
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint x = x0 + corner % 2, y = y0 + corner / 2;
        if (x <= x1 && y <= y1) cells[corner] = first + y * cells_across(scene, level) + x;
    }
}

// Without `lists` it counts each cell's points; with them it counts back down and fills them.
// A block pools its entries for up to THREADS cells, so that a crowded cell gets one atomic from it.
KERNEL rasterize_list(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                      OPTIONAL GLOBAL const long *batch, uint cloud_cells, GLOBAL uint *counts,
                      OPTIONAL GLOBAL const long *starts, OPTIONAL GLOBAL uint *lists,
                      SCALAR(LeftOut, left_out)) {
    SHARED uint sum, pooled_cells[THREADS], pooled[THREADS];
    uint i = BLOCK * THREADS + THREAD, cause = KEPT, cells[4] = {NONE, NONE, NONE, NONE}, places[4];
    pooled_cells[THREAD] = NONE;
    pooled[THREAD] = 0;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        find_cells(&scene, &disc, row_of(batch, scene.clouds, i, scene.points) * cloud_cells, cells);
    }
    BARRIER();
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint cell = cells[corner], pool = mul_hi(cell * 0x9e3779b1u, (uint)THREADS);
        places[corner] = NONE;
        if (cell == NONE) continue;
        uint owner = atomic_cmpxchg(pooled_cells + pool, NONE, cell);
        if (owner == NONE || owner == cell) places[corner] = atomic_inc(pooled + pool);
        else if (lists) lists[starts[cell] + atomic_dec(counts + cell) - 1] = i;
        else atomic_inc(counts + cell);
    }
    BARRIER();
    uint own = pooled[THREAD];
    if (own && lists) pooled[THREAD] = atomic_add(counts + pooled_cells[THREAD], 0 - own) - own;
    else if (own) atomic_add(counts + pooled_cells[THREAD], own);
    BARRIER();
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint cell = cells[corner], pool = mul_hi(cell * 0x9e3779b1u, (uint)THREADS);
        if (lists && places[corner] != NONE) lists[starts[cell] + pooled[pool] + places[corner]] = i;
    }
    count_left_out(AT(left_out), lists ? KEPT : cause, &sum);
}
