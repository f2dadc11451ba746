// Rasterizing small discs for a small K, with a few threads for each point.

#include "discs.h"
#include "rows.h"

// Each slot keeps the least fragment that reaches it and passes the other one on, so a pixel's slots
// end in order whoever arrives first. They are a `plane` apart.
DEVICE void insert_fragment(GLOBAL ulong *slots, ulong plane, uint k, ulong fragment) {
    for (uint slot = 0; slot + 1 < k && fragment != NONE64; slot++) {
        ulong held = atom_min(slots + slot * plane, fragment);
        fragment = held > fragment ? held : fragment;
    }
    if (fragment != NONE64) atom_min(slots + (k - 1) * plane, fragment);
}

// Pixels lie in squares of SPLAT_SQUARE on a side, so that a disc touches few cache lines. `y` counts
// through all the images.
DEVICE ulong square_place(const Scene *scene, uint x, ulong y) {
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

// Each point inserts itself in the pixels that it covers. Requests to the cache bound the time, so four
// neighbouring threads take a disc two pixels by two, and they have four discs on their way at once. Most
// only look at a pixel's last slot, so each slot has its own `plane` of `nearest`.
KERNEL rasterize_splat(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                       OPTIONAL GLOBAL const long *batch, uint k, ulong plane, GLOBAL ulong *nearest,
                       SCALAR(LeftOut, left_out)) {
    SHARED uint4 discs[THREADS], boxes[THREADS];
    SHARED uint sum;
    uint i = BLOCK * THREADS + THREAD, cause = KEPT;
    Disc disc;
    uint4 reach = make_uint4(0, 0, 0, 0);
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        Box box = pixel_box(&scene, &disc);
        float radius2 = disc.radius * disc.radius;
        reach = make_uint4(reached(scene.x, box.x0, box.x1, disc.x, radius2), reached(scene.y, box.y0, box.y1, disc.y, radius2),
                           row_of(batch, scene.clouds, i, scene.points), (uint)(fragment_of(&disc, i) >> 32));
        discs[THREAD] = make_uint4(as_uint(disc.x), as_uint(disc.y), as_uint(radius2), 0);
    }
    boxes[THREAD] = reach;
    count_left_out(AT(left_out), cause, &sum);
    uint width = 0, height = 0;
    UNROLL for (uint n = 0; n < 4; n++) {
        uint4 box = boxes[n * (THREADS / 4) + THREAD / 4];
        width = max(width, box.x >> 16);
        height = max(height, box.y >> 16);
    }
    // Three columns take fewer steps a row at a time.
    uint column_bits = width == 3 ? 2 : 1;
    for (uint row = THREAD % 4 >> column_bits; row < height; row += 4 >> column_bits) {
        for (uint column = THREAD % (1 << column_bits); column < width; column += 1 << column_bits) {
            ulong place[4], worst[4], fragment[4];
            UNROLL for (uint n = 0; n < 4; n++) {
                uint own = n * (THREADS / 4) + THREAD / 4;
                uint4 box = boxes[own], held = discs[own];
                uint x = (box.x & 0xffff) + column, y = (box.y & 0xffff) + row;
                float dx = centre(scene.x, x) - as_float(held.x), dy = centre(scene.y, y) - as_float(held.y);
                bool covers = (column < box.x >> 16) & (row < box.y >> 16) & (dx * dx + dy * dy < as_float(held.z));
                place[n] = square_place(&scene, x, (ulong)box.z * scene.y.pixels + y);
                fragment[n] = (ulong)box.w << 32 | (BLOCK * THREADS + own);
                worst[n] = covers ? load_relaxed64(nearest + (k - 1) * plane + place[n]) : 0;
            }
            UNROLL for (uint n = 0; n < 4; n++) {
                if (fragment[n] < worst[n]) insert_fragment(nearest + place[n], plane, k, fragment[n]);
            }
        }
    }
}

KERNEL rasterize_resolve(Scene scene, GLOBAL const float *points, GLOBAL const ulong *nearest,
                         uint k, ulong plane, ulong slots, GLOBAL uint *indices, GLOBAL uint *depth,
                         GLOBAL uint *distance2) {
    FOR_EACH(slot, slots) {
        ulong pixel = slot / k, row = pixel / scene.x.pixels;
        uint within = (uint)(row % scene.y.pixels);
        uint x = scene.x.pixels - 1 - (uint)(pixel - row * scene.x.pixels), y = scene.y.pixels - 1 - within;
        ulong fragment = nearest[square_place(&scene, x, row - within + y) + (slot - pixel * k) * plane];
        uint4 found = describe(&scene, points, fragment, centre(scene.x, x), centre(scene.y, y));
        indices[slot] = found.x;
        depth[slot] = found.y;
        distance2[slot] = found.z;
    }
}
