// Rasterizing small discs for a small K, with a thread for each point.

#include "discs.h"
#include "rows.h"

// Each slot keeps the least fragment that reaches it and passes the other one on, so a pixel's slots
// end in order whoever arrives first.
DEVICE void insert_fragment(GLOBAL ulong *slots, uint k, ulong fragment) {
    if (fragment >= load_relaxed64(slots + k - 1)) return;
    for (uint slot = 0; slot + 1 < k && fragment != NONE64; slot++) {
        ulong held = atom_min(slots + slot, fragment);
        fragment = held > fragment ? held : fragment;
    }
    if (fragment != NONE64) atom_min(slots + k - 1, fragment);
}

// Each point inserts itself in the pixels that it covers.
KERNEL rasterize_splat(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                       OPTIONAL GLOBAL const long *batch, uint k, GLOBAL ulong *nearest,
                       SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    uint i = BLOCK * THREADS + THREAD, cause = KEPT;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        Box box = pixel_box(&scene, &disc);
        uint cloud = row_of(batch, scene.clouds, i, scene.points);
        for (int y = box.y0; y <= box.y1; y++) {
            float dy = centre(scene.y, y) - disc.y;
            for (int x = box.x0; x <= box.x1; x++) {
                float dx = centre(scene.x, x) - disc.x;
                if (dx * dx + dy * dy < disc.radius * disc.radius) {
                    insert_fragment(nearest + pixel_index(&scene, cloud, x, y) * k, k, fragment_of(&disc, i));
                }
            }
        }
    }
    count_left_out(AT(left_out), cause, &sum);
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
