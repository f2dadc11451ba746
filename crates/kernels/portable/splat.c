// Rasterizing small discs for a small K, with a few threads for each point.

#include "discs.h"
#include "rows.h"

// Each slot keeps the least fragment that reaches it and passes the other one on, so a pixel's slots
// end in order whoever arrives first.
DEVICE void insert_fragment(GLOBAL ulong *slots, uint k, ulong fragment) {
    for (uint slot = 0; slot + 1 < k && fragment != NONE64; slot++) {
        ulong held = atom_min(slots + slot, fragment);
        fragment = held > fragment ? held : fragment;
    }
    if (fragment != NONE64) atom_min(slots + k - 1, fragment);
}

// Each point inserts itself in the pixels that it covers. Reads of the pixels bound the time, so
// neighbouring threads take neighbouring columns, which share sectors, and ask for two rows at once.
KERNEL rasterize_splat(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                       OPTIONAL GLOBAL const long *batch, uint k, GLOBAL ulong *nearest,
                       SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    uint i = BLOCK * (THREADS / SPLAT_LANES) + THREAD / SPLAT_LANES, lane = THREAD % SPLAT_LANES, cause = KEPT;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        Box box = pixel_box(&scene, &disc);
        uint cloud = row_of(batch, scene.clouds, i, scene.points);
        ulong fragment = fragment_of(&disc, i), pitch = (ulong)scene.x.pixels * k;
        for (int y = box.y0; y <= box.y1; y += 2) {
            float dy[2] = {centre(scene.y, y) - disc.y, centre(scene.y, y + 1) - disc.y};
            for (int x = box.x0 + lane; x <= box.x1; x += SPLAT_LANES) {
                float dx = centre(scene.x, x) - disc.x;
                GLOBAL ulong *slots = nearest + pixel_index(&scene, cloud, x, y) * k;
                ulong worst[2];
                UNROLL for (int row = 0; row < 2; row++) {
                    bool covers = y + row <= box.y1 && dx * dx + dy[row] * dy[row] < disc.radius * disc.radius;
                    worst[row] = covers ? load_relaxed64(slots - row * pitch + k - 1) : 0;
                }
                UNROLL for (int row = 0; row < 2; row++) {
                    if (fragment < worst[row]) insert_fragment(slots - row * pitch, k, fragment);
                }
            }
        }
    }
    count_left_out(AT(left_out), lane ? KEPT : cause, &sum);
}

KERNEL rasterize_resolve(Scene scene, GLOBAL const float *points, GLOBAL const ulong *nearest,
                         uint k, ulong slots, GLOBAL uint *indices, GLOBAL uint *depth,
                         GLOBAL uint *distance2) {
    FOR_EACH(slot, slots) {
        ulong pixel = slot / k, row = pixel / scene.x.pixels;
        float x = centre(scene.x, scene.x.pixels - 1 - (uint)(pixel - row * scene.x.pixels));
        float y = centre(scene.y, scene.y.pixels - 1 - (uint)(row % scene.y.pixels));
        uint4 found = describe(&scene, points, nearest[slot], x, y);
        indices[slot] = found.x;
        depth[slot] = found.y;
        distance2[slot] = found.z;
    }
}
