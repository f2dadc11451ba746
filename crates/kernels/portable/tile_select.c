// Rasterizing for any K and radius: each block selects from the lists for one tile of pixels.
//
// Variants: DEEP

#include "pyramid.h"
#include "rows.h"

#define KEEP (DEEP ? 2 * SWEEP_FRAGMENTS : SWEEP_FRAGMENTS)

// A pixel keeps KEEP fragments in registers. A greater K takes several sweeps of the lists.
DEVICE void keep_least(ulong *best, ulong fragment) {
    UNROLL for (uint k = KEEP - 1; k > 0; k--) {
        best[k] = fragment < best[k - 1] ? best[k - 1] : fragment < best[k] ? fragment : best[k];
    }
    best[0] = fragment < best[0] ? fragment : best[0];
}

// Stores the first `count` of four words, in the widest pieces that pixels of `k` words are aligned to.
DEVICE void store_words(GLOBAL uint *into, uint4 words, uint count, uint k) {
    if (k % 4 == 0) {
        *(GLOBAL uint4 *)into = words;
    } else if (k % 2 == 0) {
        *(GLOBAL ulong *)into = (ulong)words.y << 32 | words.x;
        if (count > 2) *(GLOBAL ulong *)(into + 2) = (ulong)words.w << 32 | words.z;
    } else {
        into[0] = words.x;
        if (count > 1) into[1] = words.y;
        if (count > 2) into[2] = words.z;
        if (count > 3) into[3] = words.w;
    }
}

DEVICE void store_fragments(const Scene *scene, GLOBAL const float *points, const ulong *best,
                            float x, float y, uint count, uint k, GLOBAL uint *indices,
                            GLOBAL uint *depth, GLOBAL uint *distance2) {
    UNROLL for (uint i = 0; i < KEEP; i += 4) {
        if (i >= count) break;
        uint4 f[4];
        UNROLL for (uint n = 0; n < 4; n++) {
            f[n] = describe(scene, points, i + n < count ? best[i + n] : NONE64, x, y);
        }
        store_words(indices + i, make_uint4(f[0].x, f[1].x, f[2].x, f[3].x), count - i, k);
        store_words(depth + i, make_uint4(f[0].y, f[1].y, f[2].y, f[3].y), count - i, k);
        store_words(distance2 + i, make_uint4(f[0].z, f[1].z, f[2].z, f[3].z), count - i, k);
    }
}

// What a block keeps while it works on one tile of pixels.
typedef struct {
    ulong fragments[THREADS];
    ulong worst[THREADS];         // each pixel wants only fragments below this
    uint covers[THREADS / 32 * THREADS];
    float centres_x[TILE_WIDTH], centres_y[TILE_HEIGHT];
    uint sum;
} Workspace;

typedef struct {
    const Scene *scene;
    GLOBAL const float *points, *radii;
    IN_SHARED Workspace *shared;
    int left, top;
} Tile;

DEVICE Tile enter_tile(const Scene *scene, GLOBAL const float *points, GLOBAL const float *radii,
                       IN_SHARED Workspace *shared, uint number) {
    uint across = cells_across(scene, 0);
    Tile tile = {scene, points, radii, shared, (int)(number % across * TILE_WIDTH),
                 (int)(number / across * TILE_HEIGHT)};
    if (THREAD < TILE_WIDTH) shared->centres_x[THREAD] = centre(scene->x, tile.left + THREAD);
    if (THREAD < TILE_HEIGHT) shared->centres_y[THREAD] = centre(scene->y, tile.top + THREAD);
    for (uint word = 0; word < THREADS / 32; word++) shared->covers[word * THREADS + THREAD] = 0;
    return tile;
}

// Whether a point covers a pixel that wants it. If `recording`, it sets its bit in each such pixel.
DEVICE bool test_point(const Tile *tile, uint point, bool recording) {
    IN_SHARED Workspace *shared = tile->shared;
    Disc disc;
    load_disc(tile->scene, tile->points, tile->radii, point, &disc);
    Box box = pixel_box(tile->scene, &disc);
    ulong fragment = fragment_of(&disc, point);
    if (recording) shared->fragments[THREAD] = fragment;
    int x0 = max(box.x0 - tile->left, 0), x1 = min(box.x1 - tile->left, TILE_WIDTH - 1);
    int y0 = max(box.y0 - tile->top, 0), y1 = min(box.y1 - tile->top, TILE_HEIGHT - 1);
    bool wanted = false;
    for (int y = y0; y <= y1; y++) {
        float dy = shared->centres_y[y] - disc.y;
        for (int x = x0; x <= x1; x++) {
            float dx = shared->centres_x[x] - disc.x;
            uint pixel = y * TILE_WIDTH + x;
            if (dx * dx + dy * dy < disc.radius * disc.radius && fragment < shared->worst[pixel]) {
                if (recording) atomic_or(shared->covers + THREAD / 32 * THREADS + pixel, 1u << THREAD % 32);
                wanted = true;
            }
        }
    }
    return wanted;
}

DEVICE void begin_sweep(const Tile *tile, ulong *best) {
    UNROLL for (uint i = 0; i < KEEP; i++) best[i] = NONE64;
    tile->shared->worst[THREAD] = NONE64;
}

// Takes up to THREADS listed points into each pixel's best fragments from `lowest` up. A thread first
// takes one point and sets its bit in the pixels that it covers, then takes one pixel and visits that
// pixel's bits, so the work follows the pixels covered.
DEVICE void sweep_round(const Tile *tile, GLOBAL const uint *list, uint count, ulong lowest,
                        ulong *best) {
    IN_SHARED Workspace *shared = tile->shared;
    BARRIER();
    if (THREAD < count) test_point(tile, list[THREAD], true);
    BARRIER();
    // One flat loop keeps neighbours in step, and a nested one crashes PoCL 5's compiler.
    uint words = 0;
    UNROLL for (uint word = 0; word < THREADS / 32; word++) {
        words |= (uint)(shared->covers[word * THREADS + THREAD] != 0) << word;
    }
    while (words) {
        uint word = lowest_bit(words), bits = shared->covers[word * THREADS + THREAD];
        uint rest = bits & (bits - 1);
        shared->covers[word * THREADS + THREAD] = rest;
        words &= rest ? words : words - 1;
        ulong fragment = shared->fragments[word * 32 + lowest_bit(bits)];
        keep_least(best, fragment >= lowest ? fragment : NONE64);
    }
    shared->worst[THREAD] = best[KEEP - 1];
}

// Moves `lowest` past a sweep's fragments, and says whether any pixel may have more of them.
DEVICE bool end_sweep(const Tile *tile, const ulong *best, ulong *lowest) {
    bool full = best[KEEP - 1] != NONE64;
    *lowest = full ? best[KEEP - 1] + 1 : NONE64;
    BARRIER();
    return block_sum(full, &tile->shared->sum) != 0;
}

// A crowded tile would keep one block busy while the rest idle. So each chunk of the lists that lies
// within one tile's list is first cut down to the points that some pixel would keep from that chunk.
KERNEL rasterize_thin(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                      uint cells, uint cloud_cells, GLOBAL const long *starts, GLOBAL uint *lists,
                      uint k, GLOBAL uint *lengths) {
    SHARED Workspace shared;
    SHARED uint scratch[SCAN_SCRATCH];
    long first = (long)BLOCK * CHUNK;
    uint cell = first < starts[cells] ? row_near(starts, cells, first, 0) : 0;
    if (starts[cell + 1] < first + CHUNK || cell % cloud_cells >= cells_in_level(&scene, 0)) {
        if (THREAD == 0) lengths[BLOCK] = CHUNK;
        return;
    }
    Tile tile = enter_tile(&scene, points, radii, &shared, cell % cloud_cells);
    lists += first;
    ulong lowest = 0, best[KEEP];
    bool more = true;
    for (uint done = 0; done < k && more; done += KEEP) {
        begin_sweep(&tile, best);
        for (uint i = 0; i < CHUNK; i += THREADS) sweep_round(&tile, lists + i, THREADS, lowest, best);
        more = end_sweep(&tile, best, &lowest);
    }
    shared.worst[THREAD] = lowest;
    uint length = 0;
    for (uint i = THREAD; i < CHUNK; i += THREADS) {
        uint point = lists[i], total;
        GLOBAL_BARRIER();
        bool wanted = test_point(&tile, point, false);
        uint place = length + block_scan((uint)wanted, scratch, &total);
        if (wanted) lists[place] = point;
        length += total;
    }
    if (THREAD == 0) lengths[BLOCK] = length;
}

// One block for each tile.
KERNEL rasterize_select(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                        uint levels, uint cloud_cells, GLOBAL const long *starts,
                        GLOBAL const uint *lists, GLOBAL const uint *lengths, uint k,
                        GLOBAL uint *indices, GLOBAL uint *depth, GLOBAL uint *distance2) {
    SHARED Workspace shared;
    uint tiles = cells_in_level(&scene, 0), cloud = BLOCK / tiles;
    Tile tile = enter_tile(&scene, points, radii, &shared, BLOCK % tiles);
    uint tile_x = tile.left / TILE_WIDTH, tile_y = tile.top / TILE_HEIGHT;
    uint own_x = tile.left + THREAD % TILE_WIDTH, own_y = tile.top + THREAD / TILE_WIDTH;
    ulong lowest = 0, best[KEEP];
    for (uint done = 0; done < k; done += KEEP) {
        begin_sweep(&tile, best);
        uint first_cell = cloud * cloud_cells;
        for (uint level = 0; level < levels; first_cell += cells_in_level(&scene, level++)) {
            uint cell = first_cell + (tile_y >> level) * cells_across(&scene, level) + (tile_x >> level);
            for (long next = starts[cell], end = starts[cell + 1]; next < end;) {
                long chunk = next / CHUNK, chunk_end = (chunk + 1) * CHUNK;
                long last = chunk_end <= end ? chunk * CHUNK + lengths[chunk] : end;
                sweep_round(&tile, lists + next, (uint)(last - next), lowest, best);
                next = next + THREADS < last ? next + THREADS : chunk_end;
            }
        }
        if (own_x < scene.x.pixels && own_y < scene.y.pixels) {
            ulong at = pixel_index(&scene, cloud, own_x, own_y) * k + done;
            store_fragments(&scene, points, best, centre(scene.x, own_x), centre(scene.y, own_y),
                            k - done, k, indices + at, depth + at, distance2 + at);
        }
        // Once no pixel has filled a sweep, the later ones only write padding.
        if (!end_sweep(&tile, best, &lowest)) levels = 0;
    }
}
