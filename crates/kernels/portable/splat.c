// Rasterizing small discs for K of 1 or 2, with a few threads for each point.
//
// Variants: TWO_SLOTS

#include "discs.h"
#include "rows.h"

#define SLOTS (1 + TWO_SLOTS)

// The first of two slots keeps the least fragment that reaches it and passes the other one on, so they end
// in order whoever arrives first. Most fragments only look at the last, so the slots lie a `plane` apart.
DEVICE void insert_fragment(GLOBAL ulong *slots, uint plane, ulong fragment) {
    GLOBAL ulong *last = TWO_SLOTS ? slots + plane : slots;
    if (fragment >= load_relaxed64(last)) return;
    if (TWO_SLOTS) {
        ulong held = atom_min(slots, fragment);
        if (held == NONE64) return;
        fragment = held > fragment ? held : fragment;
    }
    atom_min(last, fragment);
}

// Pixels lie in squares of SPLAT_SQUARE on a side, so that a disc touches few cache lines. `y` counts
// through all the images.
DEVICE uint square_place(const Scene *scene, uint x, uint y) {
    uint across = (scene->x.pixels + SPLAT_SQUARE - 1) / SPLAT_SQUARE;
    return ((y / SPLAT_SQUARE * across + x / SPLAT_SQUARE) * SPLAT_SQUARE + y % SPLAT_SQUARE) * SPLAT_SQUARE + x % SPLAT_SQUARE;
}

// The columns or rows from `low` to `high` without an end that the disc misses, as the first and, in the
// high half, their number.
DEVICE uint reached(Axis axis, int low, int high, float middle, float radius2) {
    float before = centre(axis, low) - middle, after = centre(axis, high) - middle;
    low += !(before * before < radius2);
    high -= !(after * after < radius2);
    return low <= high ? low | (high + 1 - low) << 16 : 0;
}

// Each point inserts itself in the pixels that it covers. Requests to the cache bound the time, so a disc
// gets one of the block's `teams` of `side` by `side` threads. `inverse` is 2^16 / side, rounded up.
KERNEL_FOR(8)
rasterize_splat(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                OPTIONAL GLOBAL const long *batch, uint side, uint inverse, uint teams, uint plane,
                GLOBAL ulong *nearest, SCALAR(LeftOut, left_out)) {
    SHARED uint4 discs[THREADS], boxes[THREADS];
    SHARED uint sum, widest, tallest;
    uint i = BLOCK * THREADS + THREAD, cause = KEPT;
    Disc disc;
    uint4 reach = make_uint4(0, 0, 0, 0);
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        Box box = pixel_box(&scene, &disc);
        float radius2 = disc.radius * disc.radius;
        reach = make_uint4(reached(scene.x, box.x0, box.x1, disc.x, radius2), reached(scene.y, box.y0, box.y1, disc.y, radius2),
                           row_of(batch, scene.clouds, i, scene.points) * scene.y.pixels, (uint)(fragment_of(&disc, i) >> 32));
        discs[THREAD] = make_uint4(as_uint(disc.x), as_uint(disc.y), as_uint(radius2), 0);
    }
    boxes[THREAD] = reach;
    if (THREAD == 0) widest = tallest = side;
    BARRIER();
    if (reach.x >> 16 > side) atomic_max(&widest, reach.x >> 16);
    if (reach.y >> 16 > side) atomic_max(&tallest, reach.y >> 16);
    count_left_out(AT(left_out), cause, &sum);
    // If any disc is larger than a team, all are taken in several parts.
    uint line = THREAD * inverse >> 16, team = line * inverse >> 16;
    uint width = widest, height = team < teams ? tallest : 0;
    for (uint row = line - team * side; row < height; row += side) {
        for (uint column = THREAD - line * side; column < width; column += side) {
            _Pragma("unroll 1") for (uint own = team; own < THREADS; own += teams) {
                uint4 box = boxes[own], held = discs[own];
                uint x = (box.x & 0xffff) + column, y = (box.y & 0xffff) + row;
                float dx = centre(scene.x, x) - as_float(held.x), dy = centre(scene.y, y) - as_float(held.y);
                bool covers = (column < box.x >> 16) & (row < box.y >> 16) & (dx * dx + dy * dy < as_float(held.z));
                ulong fragment = (ulong)box.w << 32 | (BLOCK * THREADS + own);
                if (covers) insert_fragment(nearest + square_place(&scene, x, box.z + y), plane, fragment);
            }
        }
    }
}

KERNEL rasterize_resolve(Scene scene, GLOBAL const float *points, GLOBAL const ulong *nearest,
                         uint plane, ulong slots, GLOBAL uint *indices, GLOBAL uint *depth,
                         GLOBAL uint *distance2) {
    FOR_EACH(slot, slots) {
        ulong pixel = slot / SLOTS, row = pixel / scene.x.pixels;
        uint within = (uint)(row % scene.y.pixels);
        uint x = scene.x.pixels - 1 - (uint)(pixel - row * scene.x.pixels), y = scene.y.pixels - 1 - within;
        ulong fragment = nearest[square_place(&scene, x, (uint)row - within + y) + slot % SLOTS * plane];
        uint4 found = describe(&scene, points, fragment, centre(scene.x, x), centre(scene.y, y));
        indices[slot] = found.x;
        depth[slot] = found.y;
        distance2[slot] = found.z;
    }
}
