// Listing the bricks that a frame can change: the stored ones that are in view, and any that a
// reading's band meets. They meet in a hash table that lasts for this frame only, so the volume itself
// needs no index, and a frame that fails has changed nothing.

#include "sighting.h"

// An entry of the table is four words: a brick's x, y and z, and its slot in the volume or NONE. The
// list holds the places of the entries, and has room for half of them.
typedef struct {
    GLOBAL uint *entries;
    GLOBAL uint *list;
    GLOBAL FrameReport *report;
    uint size;
} Table;

// Once this is so, the host starts again with a larger table.
DEVICE bool is_overfull(const Table *table) {
    return load_relaxed(&table->report->listed) > table->size / 2;
}

// Finds the first pixel that would update a sample of this brick that is out of range.
DEVICE void check_range(const Shot *shot, GLOBAL const void *depth, GLOBAL FrameReport *report, int x, int y, int z) {
    if (max(abs(x), max(abs(y), abs(z))) < MOST_SAMPLE_INDEX / 8) return;
    for (int sample = 0; sample < 512; sample++) {
        int i = 8 * x + sample % 8, j = 8 * y + sample / 8 % 8, k = 8 * z + sample / 64;
        if (max(abs(i), max(abs(j), abs(k))) <= MOST_SAMPLE_INDEX) continue;
        uint pixel = pixel_of(shot, i, j, k);
        if (fabs(clearance(shot, depth, pixel, i, j, k)) <= shot->truncation) note_fault(&report->out_of_range, pixel);
    }
}

// Returns the place of a brick's entry, or NONE if the table is overfull. A key is claimed one word at
// a time, by whoever agrees with the words before, which needs neither wide atomics nor waiting.
DEVICE uint enter(const Shot *shot, GLOBAL const void *depth, const Table *table, int x, int y, int z) {
    uint key[3] = {(uint)(x + BRICK_BIAS), (uint)(y + BRICK_BIAS), (uint)(z + BRICK_BIAS)}, hash = 0;
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        hash = (hash ^ key[axis]) * 0x9e3779b1u;
        hash ^= hash >> 15;
    }
    for (uint probe = 0; probe < table->size; probe++) {
        if (probe % 16 == 15 && is_overfull(table)) break;
        uint place = (hash + probe) & (table->size - 1), found[3];
        GLOBAL uint *entry = table->entries + 4 * (ulong)place;
        UNROLL for (uint axis = 0; axis < 3; axis++) found[axis] = load_relaxed(entry + axis);
        bool same = true;
        UNROLL for (uint axis = 0; axis < 3; axis++) {
            if (same && found[axis] == NONE) found[axis] = atomic_cmpxchg(entry + axis, NONE, key[axis]);
            same = same && (found[axis] == NONE || found[axis] == key[axis]);
        }
        if (!same) continue;
        if (found[2] == NONE) {
            uint position = atomic_inc(&table->report->listed);
            if (position < table->size / 2) table->list[position] = place;
            check_range(shot, depth, table->report, x, y, z);
        }
        return place;
    }
    return NONE;
}

// Each thread's box of bricks, with both ends included.
typedef struct {
    int low[3][THREADS];
    int high[3][THREADS];
} Boxes;

// The cells of a band across (0) or down (1).
DEVICE uint cells_along(const Shot *shot, const Rays *rays, uint axis, float d) {
    return 1 + (uint)truncated((d + shot->truncation) * rays->widening[axis]);
}

// Sets this thread's box to the bricks that one cell of a band meets, and counts them.
DEVICE uint box_cell(const Shot *shot, const Rays *rays, uint column, uint row, float d, uint cell, uint piece,
                     IN_SHARED Boxes *boxes) {
    uint columns = cells_along(shot, rays, 0, d), rows = cells_along(shot, rays, 1, d);
    float half_a = 0.5f / (float)columns, half_b = 0.5f / (float)rows;
    float a = ((float)column - shot->principal[0]) + ((float)(2 * (cell % columns) + 1) * half_a - 0.5f);
    float b = ((float)row - shot->principal[1]) + ((float)(2 * (cell / columns) + 1) * half_b - 0.5f);
    float start = d - shot->truncation, step = 2 * shot->truncation / (float)rays->pieces;
    float from = fmax(start + (float)piece * step, 0.0f), to = start + (float)(piece + 1) * step;
    float margin = rays->margin[0] + rays->margin[1] * (d + shot->truncation);
    uint count = d > 0 && to >= 0;
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        float middle = rays->forward[axis] + a * rays->right[axis] + b * rays->down[axis];
        float spread = half_a * fabs(rays->right[axis]) + half_b * fabs(rays->down[axis]);
        float low = fmin(from * (middle - spread), to * (middle - spread)) - margin;
        float high = fmax(from * (middle + spread), to * (middle + spread)) + margin;
        int first = truncated(ceil(rays->eye[axis] + low)) >> 3, last = truncated(floor(rays->eye[axis] + high)) >> 3;
        count *= (uint)(last + 1 - first);
        boxes->low[axis][THREAD] = count ? first : BRICK_BIAS;
        boxes->high[axis][THREAD] = last;
    }
    return count;
}

// Whether the box of the thread to the left of `owner`, or above it, holds the box from `low` to `high`.
// Most bricks are met by many pixels, and this leaves each to about one thread of the tile.
DEVICE bool is_anothers(IN_SHARED const Boxes *boxes, uint owner, const int *low, const int *high) {
    bool left = owner >= 1, above = owner >= BAND_TILE_WIDTH;
    uint before = left ? owner - 1 : 0, over = above ? owner - BAND_TILE_WIDTH : 0;
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        left = left && boxes->low[axis][before] <= low[axis] && high[axis] <= boxes->high[axis][before];
        above = above && boxes->low[axis][over] <= low[axis] && high[axis] <= boxes->high[axis][over];
    }
    return left || above;
}

// Enters brick number `rest` of the box of `owner`.
DEVICE void enter_of_box(const Shot *shot, GLOBAL const void *depth, const Table *table, IN_SHARED const Boxes *boxes,
                         uint owner, uint rest) {
    int brick[3];
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        uint side = (uint)(boxes->high[axis][owner] + 1 - boxes->low[axis][owner]);
        brick[axis] = boxes->low[axis][owner] + (int)(axis == 2 ? rest : rest % side);
        rest /= side;
    }
    if (!is_anothers(boxes, owner, brick, brick)) enter(shot, depth, table, brick[0], brick[1], brick[2]);
}

// A thread for each of the `count` stored bricks, in the first blocks, and then for each pixel.
KERNEL_FOR(5)
find_bricks(Shot shot, Rays rays, GLOBAL const void *depth, GLOBAL const int *coords, uint count,
            GLOBAL uint *entries, uint size, GLOBAL uint *list, SCALAR(FrameReport, report)) {
    SHARED Boxes boxes;
    SHARED ulong scratch[SCAN_SCRATCH];
    SHARED uint cell_starts[THREADS], brick_starts[THREADS], sum, nearest, deepest;
    SHARED float readings[THREADS];
    Table table = {entries, list, AT(report), size};
    uint stored_blocks = (count + THREADS - 1) / THREADS;
    if (BLOCK < stored_blocks) {
        uint slot = BLOCK * THREADS + THREAD, place = NONE;
        GLOBAL const int *at = coords + 3 * (ulong)min(slot, count - 1);
        if (slot < count && !is_out_of_view(&shot, at[0], at[1], at[2])) place = enter(&shot, depth, &table, at[0], at[1], at[2]);
        if (place != NONE) entries[4 * (ulong)place + 3] = slot;
        add_block_sum(&table.report->stored, place != NONE, &sum);
        return;
    }

    uint tile = BLOCK - stored_blocks, tiles_across = (shot.size[0] + BAND_TILE_WIDTH - 1) / BAND_TILE_WIDTH;
    uint left = tile % tiles_across * BAND_TILE_WIDTH, top = tile / tiles_across * (THREADS / BAND_TILE_WIDTH);
    uint column = left + THREAD % BAND_TILE_WIDTH, row = top + THREAD / BAND_TILE_WIDTH, pixel = row * shot.size[0] + column;
    bool in_image = column < shot.size[0] && row < shot.size[1];
    float d = in_image ? measured(&shot, depth, pixel) : 0.0f;
    bool missing = in_image && d == 0, clipped = d > 0 && !is_reading(&shot, d);
    if (!clipped && d > rays.furthest) note_fault(&table.report->too_far, pixel);
    if (clipped || d > rays.furthest) d = 0;
    readings[THREAD] = d;
    if (THREAD == 0) nearest = deepest = 0;

    // A pixel without a reading keeps one empty cell, so that neighbours usually stay neighbours.
    uint cells = d > 0 ? cells_along(&shot, &rays, 0, d) * cells_along(&shot, &rays, 1, d) : 1;
    ulong totals;
    cell_starts[THREAD] = (uint)block_scan64(cells | (ulong)missing << 32 | (ulong)clipped << 48, scratch, &totals);
    block_extremes(0, as_uint(d), &nearest, &deepest);
    uint least = block_sum(d > 0 ? (uint)truncated(rays.volume[0] + rays.volume[1] * d * d) : 0, &sum);
    if (THREAD == 0) {
        if ((ushort)(totals >> 32)) atomic_add(&table.report->missing, (uint)(ushort)(totals >> 32));
        if (totals >> 48) atomic_add(&table.report->clipped, (uint)(totals >> 48));
        atomic_max(&table.report->deepest, deepest);
        add_wide(table.report->least_bricks, least);
    }

    // Each round gives every thread a cell, and then shares out the bricks of all their boxes.
    uint all_cells = (uint)totals, rounds_a_piece = (all_cells + THREADS - 1) / THREADS;
    ulong bricks = 0;
    for (uint round = 0; round < rays.pieces * rounds_a_piece && bricks >> 32 == 0; round++) {
        uint cell = round % rounds_a_piece * THREADS + THREAD;
        uint owner = all_cells == THREADS ? THREAD : owner_of(cell_starts, cell);
        BARRIER();
        uint own = box_cell(&shot, &rays, left + owner % BAND_TILE_WIDTH, top + owner / BAND_TILE_WIDTH,
                            cell < all_cells ? readings[owner] : 0.0f, cell - cell_starts[owner], round / rounds_a_piece, &boxes);
        BARRIER();
        int low[3], high[3];
        UNROLL for (uint axis = 0; axis < 3; axis++) low[axis] = boxes.low[axis][THREAD], high[axis] = boxes.high[axis][THREAD];
        if (is_anothers(&boxes, THREAD, low, high)) own = 0;
        bool gives_up = round > 0 && THREAD == 0 && is_overfull(&table);
        brick_starts[THREAD] = (uint)block_scan64(own | (ulong)gives_up << 32, scratch, &bricks);
        BARRIER();
        for (uint n = THREAD; n < (uint)bricks; n += THREADS) {
            uint box = owner_of(brick_starts, n);
            enter_of_box(&shot, depth, &table, &boxes, box, n - brick_starts[box]);
        }
    }
}
