// Rasterizing for any K and radius: points are listed in a pyramid of cells, and each group selects
// for one tile of pixels. A cell of level 0 is a tile, and each level doubles its sides. A point is
// listed at the first level where it touches at most 2 x 2 cells, so the lists hold at most four
// entries a point however large the discs are.

#define TILE_WIDTH 16
#define TILE_HEIGHT (GROUP / 16)

DEVICE uint cells_across(const Scene *scene, uint level) {
    return ((scene->x.pixels - 1) / TILE_WIDTH >> level) + 1;
}

DEVICE uint cells_in_level(const Scene *scene, uint level) {
    return cells_across(scene, level) * (((scene->y.pixels - 1) / TILE_HEIGHT >> level) + 1);
}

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
// A group pools its entries for up to GROUP cells, so that a crowded cell gets one atomic from it.
KERNEL rasterize_list(Scene scene, __global const float *points, __global const float *radii,
                      __global const long *batch, uint cloud_cells, __global uint *counts,
                      __global const long *starts, __global uint *lists, __global Report *report) {
    SHARED uint sum, pooled_cells[GROUP], pooled[GROUP];
    uint i = GROUP_ID * GROUP + LID, cause = KEPT, cells[4] = {NONE, NONE, NONE, NONE}, places[4];
    pooled_cells[LID] = NONE;
    pooled[LID] = 0;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        find_cells(&scene, &disc, row_of(batch, scene.clouds, i, scene.points) * cloud_cells, cells);
    }
    BARRIER();
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint cell = cells[corner], pool = mul_hi(cell * 0x9e3779b1u, (uint)GROUP);
        places[corner] = NONE;
        if (cell == NONE) continue;
        uint owner = atomic_cmpxchg(pooled_cells + pool, NONE, cell);
        if (owner == NONE || owner == cell) places[corner] = atomic_inc(pooled + pool);
        else if (lists) lists[starts[cell] + atomic_dec(counts + cell) - 1] = i;
        else atomic_inc(counts + cell);
    }
    BARRIER();
    uint own = pooled[LID];
    if (own && lists) pooled[LID] = atomic_add(counts + pooled_cells[LID], 0 - own) - own;
    else if (own) atomic_add(counts + pooled_cells[LID], own);
    BARRIER();
    UNROLL for (uint corner = 0; corner < 4; corner++) {
        uint cell = cells[corner], pool = mul_hi(cell * 0x9e3779b1u, (uint)GROUP);
        if (lists && places[corner] != NONE) lists[starts[cell] + pooled[pool] + places[corner]] = i;
    }
    report_left_out(report, lists ? KEPT : cause, &sum);
}

// A pixel keeps KEEP fragments in registers. A greater K takes several sweeps of the lists.
DEVICE void keep_least(ulong *best, ulong fragment) {
    UNROLL for (uint k = KEEP - 1; k > 0; k--) {
        best[k] = fragment < best[k - 1] ? best[k - 1] : fragment < best[k] ? fragment : best[k];
    }
    best[0] = fragment < best[0] ? fragment : best[0];
}

// Stores the first `count` of four words, in the widest pieces that pixels of `k` words are aligned to.
DEVICE void store_words(__global uint *into, uint4 words, uint count, uint k) {
    if (k % 4 == 0) {
        *(__global uint4 *)into = words;
    } else if (k % 2 == 0) {
        *(__global ulong *)into = (ulong)words.y << 32 | words.x;
        if (count > 2) *(__global ulong *)(into + 2) = (ulong)words.w << 32 | words.z;
    } else {
        into[0] = words.x;
        if (count > 1) into[1] = words.y;
        if (count > 2) into[2] = words.z;
        if (count > 3) into[3] = words.w;
    }
}

DEVICE void store_fragments(const Scene *scene, __global const float *points, const ulong *best,
                            float x, float y, uint count, uint k, __global uint *indices,
                            __global uint *depth, __global uint *distance2) {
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

// What a group keeps while it works on one tile of pixels.
typedef struct {
    ulong fragments[GROUP];
    ulong worst[GROUP];         // each pixel wants only fragments below this
    uint covers[GROUP / 32 * GROUP];
    float centres_x[TILE_WIDTH], centres_y[TILE_HEIGHT];
    uint sum;
} Workspace;

typedef struct {
    const Scene *scene;
    __global const float *points, *radii;
    __local Workspace *shared;
    int left, top;
} Tile;

DEVICE Tile enter_tile(const Scene *scene, __global const float *points, __global const float *radii,
                       __local Workspace *shared, uint number) {
    uint across = cells_across(scene, 0);
    Tile tile = {scene, points, radii, shared, (int)(number % across * TILE_WIDTH),
                 (int)(number / across * TILE_HEIGHT)};
    if (LID < TILE_WIDTH) shared->centres_x[LID] = centre(scene->x, tile.left + LID);
    if (LID < TILE_HEIGHT) shared->centres_y[LID] = centre(scene->y, tile.top + LID);
    for (uint word = 0; word < GROUP / 32; word++) shared->covers[word * GROUP + LID] = 0;
    return tile;
}

// Whether a point covers a pixel that wants it. If `marking`, it sets its bit in each such pixel.
DEVICE bool offer_point(const Tile *tile, uint point, bool marking) {
    __local Workspace *shared = tile->shared;
    Disc disc;
    load_disc(tile->scene, tile->points, tile->radii, point, &disc);
    Box box = pixel_box(tile->scene, &disc);
    ulong fragment = fragment_of(&disc, point);
    if (marking) shared->fragments[LID] = fragment;
    int x0 = max(box.x0 - tile->left, 0), x1 = min(box.x1 - tile->left, TILE_WIDTH - 1);
    int y0 = max(box.y0 - tile->top, 0), y1 = min(box.y1 - tile->top, TILE_HEIGHT - 1);
    bool wanted = false;
    for (int y = y0; y <= y1; y++) {
        float dy = shared->centres_y[y] - disc.y;
        for (int x = x0; x <= x1; x++) {
            float dx = shared->centres_x[x] - disc.x;
            uint pixel = y * TILE_WIDTH + x;
            if (dx * dx + dy * dy < disc.radius * disc.radius && fragment < shared->worst[pixel]) {
                if (marking) atomic_or(shared->covers + LID / 32 * GROUP + pixel, 1u << LID % 32);
                wanted = true;
            }
        }
    }
    return wanted;
}

DEVICE void begin_sweep(const Tile *tile, ulong *best) {
    UNROLL for (uint i = 0; i < KEEP; i++) best[i] = NONE64;
    tile->shared->worst[LID] = NONE64;
}

// Takes up to GROUP listed points into each pixel's best fragments from `lowest` up. A work-item first
// takes one point and sets its bit in the pixels that it covers, then takes one pixel and visits that
// pixel's bits, so the work follows the pixels covered.
DEVICE void sweep_round(const Tile *tile, __global const uint *list, uint count, ulong lowest,
                        ulong *best) {
    __local Workspace *shared = tile->shared;
    BARRIER();
    if (LID < count) offer_point(tile, list[LID], true);
    BARRIER();
    // One flat loop keeps neighbours in step, and a nested one crashes PoCL 5's compiler.
    uint words = 0;
    UNROLL for (uint word = 0; word < GROUP / 32; word++) {
        words |= (uint)(shared->covers[word * GROUP + LID] != 0) << word;
    }
    while (words) {
        uint word = lowest_bit(words), bits = shared->covers[word * GROUP + LID];
        uint rest = bits & (bits - 1);
        shared->covers[word * GROUP + LID] = rest;
        words &= rest ? words : words - 1;
        ulong fragment = shared->fragments[word * 32 + lowest_bit(bits)];
        keep_least(best, fragment >= lowest ? fragment : NONE64);
    }
    shared->worst[LID] = best[KEEP - 1];
}

// Moves `lowest` past a sweep's fragments, and says whether any pixel may have more of them.
DEVICE bool end_sweep(const Tile *tile, const ulong *best, ulong *lowest) {
    bool full = best[KEEP - 1] != NONE64;
    *lowest = full ? best[KEEP - 1] + 1 : NONE64;
    BARRIER();
    return group_sum(full, &tile->shared->sum) != 0;
}

// A crowded tile would keep one group busy while the rest idle. So each chunk of the lists that lies
// within one tile's list is first cut down to the points that some pixel would keep from that chunk.
#define CHUNK (32 * GROUP)

KERNEL rasterize_thin(Scene scene, __global const float *points, __global const float *radii,
                      uint cells, uint cloud_cells, __global const long *starts,
                      __global uint *lists, uint k, __global uint *lengths) {
    SHARED Workspace shared;
    SHARED uint scratch[SCAN_SCRATCH];
    long first = (long)GROUP_ID * CHUNK;
    uint cell = first < starts[cells] ? row_near(starts, cells, first, 0) : 0;
    if (starts[cell + 1] < first + CHUNK || cell % cloud_cells >= cells_in_level(&scene, 0)) {
        if (LID == 0) lengths[GROUP_ID] = CHUNK;
        return;
    }
    Tile tile = enter_tile(&scene, points, radii, &shared, cell % cloud_cells);
    lists += first;
    ulong lowest = 0, best[KEEP];
    bool more = true;
    for (uint done = 0; done < k && more; done += KEEP) {
        begin_sweep(&tile, best);
        for (uint i = 0; i < CHUNK; i += GROUP) sweep_round(&tile, lists + i, GROUP, lowest, best);
        more = end_sweep(&tile, best, &lowest);
    }
    shared.worst[LID] = lowest;
    uint length = 0;
    for (uint i = LID; i < CHUNK; i += GROUP) {
        uint point = lists[i], total;
        GLOBAL_BARRIER();
        bool wanted = offer_point(&tile, point, false);
        uint place = length + group_scan((uint)wanted, scratch, &total);
        if (wanted) lists[place] = point;
        length += total;
    }
    if (LID == 0) lengths[GROUP_ID] = length;
}

// One group for each tile.
KERNEL rasterize_select(Scene scene, __global const float *points, __global const float *radii,
                        uint levels, uint cloud_cells, __global const long *starts,
                        __global const uint *lists, __global const uint *lengths, uint k,
                        __global uint *indices, __global uint *depth, __global uint *distance2) {
    SHARED Workspace shared;
    uint tiles = cells_in_level(&scene, 0), cloud = GROUP_ID / tiles;
    Tile tile = enter_tile(&scene, points, radii, &shared, GROUP_ID % tiles);
    uint tile_x = tile.left / TILE_WIDTH, tile_y = tile.top / TILE_HEIGHT;
    uint own_x = tile.left + LID % TILE_WIDTH, own_y = tile.top + LID / TILE_WIDTH;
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
                next = next + GROUP < last ? next + GROUP : chunk_end;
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
