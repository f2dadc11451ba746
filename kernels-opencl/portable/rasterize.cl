// Each pixel's nearest covering points. A fragment is (depth, index) in 64 bits; depths are not
// negative, so their bits order as they do. Taking the least fragments needs no order of arrival.

typedef struct {
    int x0, x1, y0, y1;     // inclusive
} Box;

// The pixels that a disc may cover. The margin takes in the error of pixel_at.
DEVICE Box pixel_box(const Scene *scene, const Disc *disc) {
    const float margin = 0.03125f;
    Box box;
    box.x0 = max((int)ceil(pixel_at(scene->x, disc->x - disc->radius) - margin), 0);
    box.y0 = max((int)ceil(pixel_at(scene->y, disc->y - disc->radius) - margin), 0);
    box.x1 = min((int)floor(pixel_at(scene->x, disc->x + disc->radius) + margin), (int)scene->x.pixels - 1);
    box.y1 = min((int)floor(pixel_at(scene->y, disc->y + disc->radius) + margin), (int)scene->y.pixels - 1);
    return box;
}

DEVICE ulong fragment_of(const Disc *disc, uint index) {
    return (ulong)(as_uint(disc->z) & 0x7fffffffu) << 32 | index;
}

DEVICE ulong pixel_index(const Scene *scene, uint cloud, uint x, uint y) {
    return ((ulong)cloud * scene->y.pixels + (scene->y.pixels - 1 - y)) * scene->x.pixels +
           (scene->x.pixels - 1 - x);
}

// The bits of a fragment's index, depth and squared distance from the centre (x, y).
DEVICE uint4 describe(const Scene *scene, __global const float *points, ulong fragment, float x,
                      float y) {
    if (fragment == NONE64) return make_uint4(NONE, as_uint(-1.0f), as_uint(-1.0f), 0);
    points += (uint)fragment * scene->row_stride;
    float dx = x - points[0], dy = y - points[scene->column_stride];
    return make_uint4((uint)fragment, (uint)(fragment >> 32), as_uint(dx * dx + dy * dy), 0);
}

#if HAS_ATOMIC64
// Each slot keeps the least fragment that reaches it and passes the other one on, so a pixel's slots
// end in order whoever arrives first.
DEVICE void offer_to_slots(__global ulong *slots, uint k, ulong fragment) {
    if (fragment >= peek64(slots + k - 1)) return;
    for (uint slot = 0; slot + 1 < k && fragment != NONE64; slot++) {
        ulong held = atom_min(slots + slot, fragment);
        fragment = held > fragment ? held : fragment;
    }
    if (fragment != NONE64) atom_min(slots + k - 1, fragment);
}

// For a small K and small discs: each point offers itself to the pixels that it covers.
KERNEL rasterize_splat(Scene scene, __global const float *points, __global const float *radii,
                       __global const long *batch, uint k, __global ulong *nearest,
                       __global Report *report) {
    SHARED uint sum;
    uint i = GROUP_ID * GROUP + LID, cause = KEPT;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        Box box = pixel_box(&scene, &disc);
        uint cloud = row_of(batch, scene.clouds, i, scene.points);
        for (int y = box.y0; y <= box.y1; y++) {
            float dy = centre(scene.y, y) - disc.y;
            for (int x = box.x0; x <= box.x1; x++) {
                float dx = centre(scene.x, x) - disc.x;
                if (dx * dx + dy * dy < disc.radius * disc.radius) {
                    offer_to_slots(nearest + pixel_index(&scene, cloud, x, y) * k, k, fragment_of(&disc, i));
                }
            }
        }
    }
    report_left_out(report, cause, &sum);
}

KERNEL rasterize_resolve(Scene scene, __global const float *points, __global const ulong *nearest,
                         uint k, ulong slots, __global uint *indices, __global uint *depth,
                         __global uint *distance2) {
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
#endif
