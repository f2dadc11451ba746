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
// For K = 1 and small discs: each point offers itself to the pixels that it covers.
KERNEL rasterize_splat(Scene scene, __global const float *points, __global const float *radii,
                       __global const long *batch, __global ulong *nearest,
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
                    offer(nearest + pixel_index(&scene, cloud, x, y), fragment_of(&disc, i));
                }
            }
        }
    }
    report_left_out(report, cause, &sum);
}

KERNEL rasterize_resolve(Scene scene, __global const float *points, __global const ulong *nearest,
                         ulong pixels, __global uint *indices, __global uint *depth,
                         __global uint *distance2) {
    FOR_EACH(pixel, pixels) {
        ulong row = pixel / scene.x.pixels;
        float x = centre(scene.x, scene.x.pixels - 1 - (uint)(pixel - row * scene.x.pixels));
        float y = centre(scene.y, scene.y.pixels - 1 - (uint)(row % scene.y.pixels));
        uint4 found = describe(&scene, points, nearest[pixel], x, y);
        indices[pixel] = found.x;
        depth[pixel] = found.y;
        distance2[pixel] = found.z;
    }
}
#endif

// Otherwise points are listed in a pyramid of cells. A cell of level 0 is one group's tile of
// pixels, and each level doubles its sides. A point is listed at the first level where it touches
// at most 2 x 2 cells, so the lists hold at most four entries a point however large the discs are.
#define TILE_WIDTH 16
#define TILE_HEIGHT (GROUP / 16)

DEVICE uint cells_across(const Scene *scene, uint level) {
    return ((scene->x.pixels - 1) / TILE_WIDTH >> level) + 1;
}

DEVICE uint cells_in_level(const Scene *scene, uint level) {
    return cells_across(scene, level) * (((scene->y.pixels - 1) / TILE_HEIGHT >> level) + 1);
}

// Without `lists` it counts each cell's points; with them it counts back down and fills them.
KERNEL rasterize_list(Scene scene, __global const float *points, __global const float *radii,
                      __global const long *batch, uint cloud_cells, __global uint *counts,
                      __global const long *starts, __global uint *lists, __global Report *report) {
    SHARED uint sum;
    uint i = GROUP_ID * GROUP + LID, cause = KEPT;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        Box box = pixel_box(&scene, &disc);
        if (box.x0 <= box.x1 && box.y0 <= box.y1) {
            uint x0 = box.x0 / TILE_WIDTH, x1 = box.x1 / TILE_WIDTH;
            uint y0 = box.y0 / TILE_HEIGHT, y1 = box.y1 / TILE_HEIGHT;
            uint first = row_of(batch, scene.clouds, i, scene.points) * cloud_cells, level = 0;
            for (; x1 - x0 > 1 || y1 - y0 > 1; x0 /= 2, x1 /= 2, y0 /= 2, y1 /= 2) {
                first += cells_in_level(&scene, level++);
            }
            UNROLL for (uint corner = 0; corner < 4; corner++) {
                uint x = x0 + corner % 2, y = y0 + corner / 2;
                if (x > x1 || y > y1) continue;
                uint cell = first + y * cells_across(&scene, level) + x;
                if (lists) lists[starts[cell] + atomic_dec(counts + cell) - 1] = i;
                else atomic_inc(counts + cell);
            }
        }
    }
    report_left_out(report, lists ? KEPT : cause, &sum);
}

// Fragments that a pixel keeps in registers. A greater K takes several sweeps of the lists.
#define KEEP 8

DEVICE void keep_least(ulong *best, ulong fragment) {
    UNROLL for (uint k = KEEP - 1; k > 0; k--) {
        best[k] = fragment < best[k - 1] ? best[k - 1] : fragment < best[k] ? fragment : best[k];
    }
    best[0] = fragment < best[0] ? fragment : best[0];
}

DEVICE void store_fragments(const Scene *scene, __global const float *points, const ulong *best,
                            float x, float y, uint count, bool aligned, __global uint *indices,
                            __global uint *depth, __global uint *distance2) {
    uint4 found[KEEP];
    UNROLL for (uint k = 0; k < KEEP; k++) {
        found[k] = describe(scene, points, k < count ? best[k] : NONE64, x, y);
    }
    UNROLL for (uint k = 0; k < KEEP; k++) {
        if (k >= count) break;
        if (!aligned) {
            indices[k] = found[k].x;
            depth[k] = found[k].y;
            distance2[k] = found[k].z;
        } else if (k % 4 == 0) {
            const uint4 *f = found + k;
            ((__global uint4 *)indices)[k / 4] = make_uint4(f[0].x, f[1].x, f[2].x, f[3].x);
            ((__global uint4 *)depth)[k / 4] = make_uint4(f[0].y, f[1].y, f[2].y, f[3].y);
            ((__global uint4 *)distance2)[k / 4] = make_uint4(f[0].z, f[1].z, f[2].z, f[3].z);
        }
    }
}

// One group for each tile. In each round a work-item first takes one point and sets its bit in the
// pixels that it covers, then takes one pixel and visits that pixel's bits, so the work follows the
// pixels covered.
KERNEL rasterize_select(Scene scene, __global const float *points, __global const float *radii,
                        uint levels, uint cloud_cells, __global const long *starts,
                        __global const uint *lists, uint k, __global uint *indices,
                        __global uint *depth, __global uint *distance2) {
    SHARED float centres_x[TILE_WIDTH], centres_y[TILE_HEIGHT];
    SHARED ulong fragments[GROUP], worst[GROUP];
    SHARED uint covers[GROUP / 32 * GROUP], unfinished;
    uint tiles = cells_in_level(&scene, 0), cloud = GROUP_ID / tiles;
    uint tile_x = GROUP_ID % tiles % cells_across(&scene, 0);
    uint tile_y = GROUP_ID % tiles / cells_across(&scene, 0);
    int left = tile_x * TILE_WIDTH, top = tile_y * TILE_HEIGHT;
    uint own_x = left + LID % TILE_WIDTH, own_y = top + LID / TILE_WIDTH;
    float centre_x = centre(scene.x, own_x), centre_y = centre(scene.y, own_y);
    if (LID < TILE_WIDTH) centres_x[LID] = centre_x;
    if (LID % TILE_WIDTH == 0) centres_y[LID / TILE_WIDTH] = centre_y;
    for (uint word = 0; word < GROUP / 32; word++) covers[word * GROUP + LID] = 0;

    ulong lowest = 0;
    for (uint done = 0; done < k; done += KEEP) {
        ulong best[KEEP];
        UNROLL for (uint i = 0; i < KEEP; i++) best[i] = NONE64;
        worst[LID] = NONE64;
        uint first_cell = cloud * cloud_cells;
        for (uint level = 0; level < levels; first_cell += cells_in_level(&scene, level++)) {
            uint cell = first_cell + (tile_y >> level) * cells_across(&scene, level) + (tile_x >> level);
            long end = starts[cell + 1];
            for (long round = starts[cell]; round < end; round += GROUP) {
                BARRIER();
                if (round + LID < end) {
                    Disc disc;
                    uint point = lists[round + LID];
                    load_disc(&scene, points, radii, point, &disc);
                    Box box = pixel_box(&scene, &disc);
                    ulong fragment = fragment_of(&disc, point);
                    fragments[LID] = fragment;
                    int x0 = max(box.x0 - left, 0), x1 = min(box.x1 - left, TILE_WIDTH - 1);
                    int y1 = min(box.y1 - top, TILE_HEIGHT - 1);
                    for (int y = max(box.y0 - top, 0); y <= y1; y++) {
                        float dy = centres_y[y] - disc.y;
                        for (int x = x0; x <= x1; x++) {
                            float dx = centres_x[x] - disc.x;
                            uint pixel = y * TILE_WIDTH + x;
                            if (dx * dx + dy * dy < disc.radius * disc.radius && fragment < worst[pixel]) {
                                atomic_or(covers + LID / 32 * GROUP + pixel, 1u << LID % 32);
                            }
                        }
                    }
                }
                BARRIER();
                for (uint word = 0, bits = 0;; bits &= bits - 1) {
                    for (; !bits && word < GROUP / 32; word++) {
                        bits = covers[word * GROUP + LID];
                        covers[word * GROUP + LID] = 0;
                    }
                    if (!bits) break;
                    ulong fragment = fragments[(word - 1) * 32 + lowest_bit(bits)];
                    if (fragment >= lowest) keep_least(best, fragment);
                }
                worst[LID] = best[KEEP - 1];
            }
        }
        if (own_x < scene.x.pixels && own_y < scene.y.pixels) {
            ulong at = pixel_index(&scene, cloud, own_x, own_y) * k + done;
            store_fragments(&scene, points, best, centre_x, centre_y, k - done, k % 4 == 0,
                            indices + at, depth + at, distance2 + at);
        }
        bool full = best[KEEP - 1] != NONE64;
        lowest = full ? best[KEEP - 1] + 1 : NONE64;
        // Once no pixel has filled a sweep, the later ones only write padding.
        BARRIER();
        if (group_sum(full && done + KEEP < k, &unfinished) == 0) levels = 0;
    }
}

#define BLEND_ALPHA 0
#define BLEND_NORMALIZED 1
#define BLEND_NEAREST 2

KERNEL composite(__global const uint *indices, __global const float *distance2, uint k,
                 __global const float *radii, float radius, __global const float *features,
                 long row_stride, long column_stride, uint channels, uint blend,
                 __global const float *background, ulong count, __global float *images) {
    FOR_EACH(i, count) {
        ulong pixel = i / channels, first = pixel * k;
        uint channel = (uint)(i - pixel * channels);
        __global const float *feature = features + channel * column_stride;
        if (indices[first] == NONE || blend == BLEND_NEAREST) {
            images[i] = indices[first] == NONE ? background[channel] : feature[indices[first] * row_stride];
            continue;
        }
        float sum = 0, weights = 0, transmitted = 1;
        for (ulong slot = first; slot < first + k && indices[slot] != NONE; slot++) {
            uint point = indices[slot];
            float r = radii ? radii[point] : radius, w = 1.0f - distance2[slot] / (r * r);
            float weighted = feature[point * row_stride] * w;
            sum = sum + (blend == BLEND_ALPHA ? weighted * transmitted : weighted);
            transmitted = transmitted * (1.0f - w);
            weights = weights + w;
        }
        images[i] = canonical(blend == BLEND_ALPHA ? sum : sum / (weights > 1e-4f ? weights : 1e-4f));
    }
}
