// Which of a batch of discs cover each pixel of a tile.
//
// The batch is sorted by fragment, and each pixel gets a bit for each disc in that order, so its
// nearest fragments are its first bits. A disc flips its bit at both ends of each row that it covers,
// and a running exclusive or fills the rows in. The work then follows a disc's height, not its area.

#pragma once
#include "pyramid.h"

#define BATCH_EACH 2
#define BATCH (BATCH_EACH * THREADS)
// A row has one more word, for the discs that reach its end.
#define ROW_PITCH (TILE_WIDTH + 1)
#define PLANE_PITCH (TILE_HEIGHT * ROW_PITCH)

// What a block keeps while it works on one tile of pixels.
typedef struct {
    ulong fragments[BATCH];
    union {
        uint covers[BATCH / 32 * PLANE_PITCH];
        ulong leaving[8 * THREADS];
    } room;
    // First, because the compiler reads it in whole vectors, which must not take in the last bin.
    uint scratch[SCAN_SCRATCH], bins[THREADS + 1];
    float centres_x[TILE_WIDTH], centres_y[TILE_HEIGHT];
    uint least[2], most[2], sum;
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
    return tile;
}

// The least and the greatest of one word of the batch's fragments.
DEVICE uint2 range_of(IN_SHARED Workspace *shared, const ulong *own, uint word) {
    uint least = NONE, most = 0;
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) {
        least = min(least, (uint)(own[k] >> 32 * word));
        most = max(most, own[k] == NONE64 ? 0 : (uint)(own[k] >> 32 * word));
    }
    block_extremes(least, most, shared->least + word, shared->most + word);
    BARRIER();
    return make_uint2(shared->least[word], shared->most[word]);
}

// Sorts each thread's `own` fragments, of which NONE64 is none, into `fragments`, and gives their
// ranks. It deals them into bins by depth or, if all have the same, by index, and compares those of
// each bin.
DEVICE void sort_batch(IN_SHARED Workspace *shared, const ulong *own, uint *ranks) {
    uint2 range = range_of(shared, own, 1);
    uint shift = range.x == range.y ? 0 : 32, bins[BATCH_EACH], total;
    if (shift == 0) range = range_of(shared, own, 0);
    float scale = (float)THREADS / ((float)(range.y - range.x) + 1.0f);
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) {
        if (own[k] == NONE64) continue;
        bins[k] = min((uint)((float)((uint)(own[k] >> shift) - range.x) * scale), THREADS - 1u);
        ranks[k] = atomic_inc(shared->bins + bins[k]);
    }
    BARRIER();
    uint start = block_scan(shared->bins[THREAD], shared->scratch, &total);
    shared->bins[THREAD] = start;
    if (THREAD == 0) shared->bins[THREADS] = total;
    BARRIER();
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) {
        if (own[k] != NONE64) shared->fragments[shared->bins[bins[k]] + ranks[k]] = own[k];
    }
    BARRIER();
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) {
        if (own[k] == NONE64) continue;
        ranks[k] = shared->bins[bins[k]];
        for (uint i = ranks[k], end = shared->bins[bins[k] + 1]; i < end; i++) ranks[k] += shared->fragments[i] < own[k];
    }
    BARRIER();
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) if (own[k] != NONE64) shared->fragments[ranks[k]] = own[k];
}

DEVICE bool covers_column(const Tile *tile, const Disc *disc, float dy2, int x) {
    float dx = tile->shared->centres_x[x] - disc->x;
    return dx * dx + dy2 < disc->radius * disc->radius;
}

// A row's covered pixels are consecutive. Each end is sought from where it was in the row before.
DEVICE void flip_ends(const Tile *tile, const Disc *disc, uint rank) {
    IN_SHARED Workspace *shared = tile->shared;
    Box box = pixel_box(tile->scene, disc);
    int x0 = max(box.x0 - tile->left, 0), x1 = min(box.x1 - tile->left, TILE_WIDTH - 1);
    int y0 = max(box.y0 - tile->top, 0), y1 = min(box.y1 - tile->top, TILE_HEIGHT - 1);
    if (x0 > x1) return;
    // If a row has any covered pixel, that of the column nearest to the disc is one.
    int nearest = min(max((int)floor(pixel_at(tile->scene->x, disc->x)) - tile->left, x0), x1);
    if (nearest < x1 && fabs(shared->centres_x[nearest + 1] - disc->x) < fabs(shared->centres_x[nearest] - disc->x)) {
        nearest++;
    }
    int first = nearest, last = nearest;
    for (int y = y0; y <= y1; y++) {
        float dy = shared->centres_y[y] - disc->y, dy2 = dy * dy;
        if (!covers_column(tile, disc, dy2, nearest)) continue;
        // Rows widen up to the disc's middle, and narrow after it.
        while (first > x0 && covers_column(tile, disc, dy2, first - 1)) first--;
        while (last < x1 && covers_column(tile, disc, dy2, last + 1)) last++;
        while (dy > 0 && !covers_column(tile, disc, dy2, first)) first++;
        while (dy > 0 && !covers_column(tile, disc, dy2, last)) last--;
        IN_SHARED uint *row = shared->room.covers + rank / 32 * PLANE_PITCH + y * ROW_PITCH;
        atomic_xor(row + first, 1u << rank % 32);
        atomic_xor(row + last + 1, 1u << rank % 32);
    }
}

// A pixel's way through its bits.
typedef struct {
    IN_SHARED const uint *covers;
    uint words, word, bits;
} Walk;

// Covers the tile with the first `count` points of `list`, at most BATCH, and begins each pixel's walk.
DEVICE void cover_tile(const Tile *tile, GLOBAL const uint *list, uint count, Walk *walk) {
    IN_SHARED Workspace *shared = tile->shared;
    Disc discs[BATCH_EACH];
    ulong own[BATCH_EACH];
    uint ranks[BATCH_EACH], words = (count + 31) / 32;
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) {
        uint point = list[min(k * THREADS + THREAD, count - 1)];
        read_disc(tile->scene, tile->points, tile->radii, point, discs + k);
        own[k] = k * THREADS + THREAD < count ? fragment_of(discs + k, point) : NONE64;
    }
    BARRIER();
    for (uint i = THREAD; i < words * PLANE_PITCH; i += THREADS) shared->room.covers[i] = 0;
    shared->bins[THREAD] = 0;
    if (THREAD < 2) shared->least[THREAD] = NONE, shared->most[THREAD] = 0;
    BARRIER();
    sort_batch(shared, own, ranks);
    UNROLL for (uint k = 0; k < BATCH_EACH; k++) if (own[k] != NONE64) flip_ends(tile, discs + k, ranks[k]);
    BARRIER();
    if (THREAD < words * TILE_HEIGHT) {
        uint bits = 0;
        UNROLL for (uint x = 0; x < TILE_WIDTH; x++) {
            bits ^= shared->room.covers[THREAD * ROW_PITCH + x];
            shared->room.covers[THREAD * ROW_PITCH + x] = bits;
        }
    }
    BARRIER();
    walk->covers = shared->room.covers + THREAD / TILE_WIDTH * ROW_PITCH + THREAD % TILE_WIDTH;
    walk->words = walk->word = walk->bits = 0;
    for (uint word = 0; word < words; word++) walk->words |= (uint)(walk->covers[word * PLANE_PITCH] != 0) << word;
}

// The pixel's next fragment, or NONE64.
DEVICE ulong next_fragment(const Tile *tile, Walk *walk) {
    if (!walk->bits) {
        if (!walk->words) return NONE64;
        walk->word = lowest_bit(walk->words);
        walk->words &= walk->words - 1;
        walk->bits = walk->covers[walk->word * PLANE_PITCH];
    }
    uint rank = walk->word * 32 + lowest_bit(walk->bits);
    walk->bits &= walk->bits - 1;
    return tile->shared->fragments[rank];
}
