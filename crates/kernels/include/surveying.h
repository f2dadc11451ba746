// Finding and counting the surface in one tile of a volume's bits.

#pragma once
#include "counting.h"
#include "signs.h"

// Which of the 32 words from `first` may have a cell with corners on both sides.
DEVICE uint near_a_change(const Volume *volume, GLOBAL const uint4 *summaries, uint first) {
    ulong some_inside = 0, some_outside = 0;
    uint last = (volume->words - 1) / 32;
    UNROLL for (uint row = 0; row < 4; row++) {
        uint word = first + (uint)(step_to_row(volume, row) / 32);
        uint4 low = summaries[min(word / 32, last)], high = summaries[min(word / 32 + 1, last)];
        some_inside |= ((ulong)high.x << 32 | low.x) >> word % 32;
        some_outside |= ((ulong)high.y << 32 | low.y) >> word % 32;
    }
    return (uint)((some_inside | some_inside >> 1) & (some_outside | some_outside >> 1));
}

// For each axis, the samples of `word` that have a neighbour before them, and after them.
DEVICE void neighbour_masks(const Volume *volume, uint word, uint *has_before, uint *has_after) {
    uint at[3];
    grid_position(volume, (ulong)word * 32, at);
    UNROLL for (uint axis = 0; axis < 3; axis++) has_before[axis] = has_after[axis] = 0;
    for (uint bit = 0; bit < 32 && at[2] < volume->nz;) {
        uint rest = volume->nx - at[0], length = min(rest, 32 - bit);
        uint run = NONE >> (32 - length) << bit;
        has_before[0] |= at[0] == 0 ? run & run << 1 : run;
        has_after[0] |= length == rest ? run & run >> 1 : run;
        has_before[1] |= at[1] > 0 ? run : 0;
        has_after[1] |= at[1] + 1 < volume->ny ? run : 0;
        has_before[2] |= at[2] > 0 ? run : 0;
        has_after[2] |= at[2] + 1 < volume->nz ? run : 0;
        bit += length;
        to_next_row(volume, at);
    }
}

// Bit `i + 1` of `spoilt[y + 2z]` says that the cell that far back from sample `i` has an unobserved
// corner, and bit `i` that the cell before it has.
DEVICE void find_spoilt_cells(const Volume *volume, const Signs *signs, uint word, ulong *spoilt) {
    for (int z = -1; z <= 1; z++) {
        UNROLL for (int y = -1; y <= 1; y++) {
            long offset = y * (long)volume->nx + z * (long)volume->plane;
            ulong before = unobserved_word(volume, signs, word + (uint)((offset - 1) >> 5)) >> ((offset - 1) & 31) & 1;
            ulong row = unobserved_from(volume, signs, word, offset) << 1 | before;
            UNROLL for (int back = 0; back < 4; back++) {
                bool touches = y != (back & 1 ? 1 : -1) && z != (back & 2 ? 1 : -1);
                spoilt[back] |= touches ? row | row >> 1 : 0;
            }
        }
    }
}

DEVICE uint count_faces(Corners corners, uint cells) {
    uint x[4], y[4], z[4], rest;
    UNROLL for (uint i = 0; i < 4; i++) {
        x[i] = (uint)(corners.row[i] ^ corners.row[i] >> 1);
        y[i] = (uint)((corners.row[i & 2] ^ corners.row[i | 1]) >> i % 2);
        z[i] = (uint)((corners.row[i / 2] ^ corners.row[i / 2 + 2]) >> i % 2);
    }
    uint faces = count_simple_faces(x, y, z, cells, &rest);
    for (; rest; rest &= rest - 1) faces += (uint)(CASES[case_of(corners, lowest_bit(rest))] >> 60);
    return faces;
}

DEVICE uint with_mixed_corners(Corners corners) {
    ulong every = corners.row[0] & corners.row[1] & corners.row[2] & corners.row[3];
    ulong some = corners.row[0] | corners.row[1] | corners.row[2] | corners.row[3];
    return (uint)((some | some >> 1) & ~(every & every >> 1));
}

// Queues and ranks the tile's words that the threads flag in `near`, and returns their number.
DEVICE uint queue_words(uint near, IN_SHARED ushort *queue, GLOBAL uint *ranks, IN_SHARED uint *scratch) {
    uint queued, place = block_scan(popcount(near), scratch, &queued);
    ranks[THREAD] = place << 16 | near;
    for (; near; near &= near - 1) queue[place++] = THREAD * TILE_WORDS_EACH + lowest_bit(near);
    BARRIER();
    return queued;
}

// What the surface has in one word: its edges with vertices along each axis, and its cells with faces.
typedef struct {
    uint along[3], cells, faces;
} Crossings;

// The cells with no unobserved corner, and the edges that have one among the four around them, none or one step back.
DEVICE void find_whole(const Volume *volume, const Signs *signs, uint word, Crossings *found) {
    uint has_before[3], has_after[3];
    neighbour_masks(volume, word, has_before, has_after);
    ulong spoilt[4] = {0, 0, 0, 0};
    find_spoilt_cells(volume, signs, word, spoilt);
    UNROLL for (uint back = 0; back < 7; back++) {
        uint whole = ~(uint)(spoilt[back / 2] >> (1 - back % 2));
        UNROLL for (uint axis = 0; axis < 3; axis++) {
            whole &= back >> axis & 1 ? has_before[axis] : has_after[axis];
        }
        if (back == 0) found->cells = whole;
        UNROLL for (uint axis = 0; axis < 3; axis++) found->along[axis] |= back >> axis & 1 ? 0 : whole;
    }
}

DEVICE void find_crossings(const Volume *volume, const Signs *signs, bool has_unobserved, uint word,
                           Crossings *found) {
    Corners corners = corners_of(volume, signs->inside, word);
    uint mixed = with_mixed_corners(corners), has_before[3];
    if (!mixed) return;
    if (has_unobserved) {
        find_whole(volume, signs, word, found);
    } else {
        neighbour_masks(volume, word, has_before, found->along);
        found->cells = found->along[0] & found->along[1] & found->along[2];
    }
    found->cells &= mixed;
    found->along[0] &= (uint)(corners.row[0] ^ corners.row[0] >> 1);
    found->along[1] &= (uint)(corners.row[0] ^ corners.row[1]);
    found->along[2] &= (uint)(corners.row[0] ^ corners.row[2]);
    found->faces = count_faces(corners, found->cells);
}

// Counts have 16 bits each for vertices, faces and cells.
DEVICE uint weight_of(ulong counts) {
    return (ushort)counts + (ushort)(counts >> 32);
}

typedef struct {
    // Where each chunk begins and the last ends, as the tile's slots, vertices, faces and cells before that.
    uint4 heads[TILE_WORDS_EACH * 4 * 32 / CHUNK_WEIGHT_EACH + 1];
    ulong scratch[SCAN_SCRATCH];
    uint flags[THREADS], small_scratch[SCAN_SCRATCH], first_chunk;
    ushort queue[SURFACE_TILE];
} CountSpace;

// Adds the `parts` of the tile whose first slot is `tile` to the chunks. `end` follows their heads.
DEVICE void list_chunks(uint tile, uint parts, uint4 end, IN_SHARED CountSpace *space, GLOBAL uint4 *chunks,
                        GLOBAL uint *chunk_count) {
    if (THREAD == 0) space->heads[parts] = end;
    if (THREAD == 0 && parts) space->first_chunk = atomic_add(chunk_count, parts);
    BARRIER();
    for (uint part = THREAD; part < parts; part += THREADS) {
        uint4 head = space->heads[part], next = space->heads[part + 1];
        // The slots that are cut off here lie in later rounds, and are empty.
        uint slots = min(next.x - head.x, (uint)THREADS);
        chunks[space->first_chunk + part] = make_uint4(tile + head.x, slots | (next.y - head.y) << 16, head.z, head.w);
    }
}

// Fills in what `edges.h` describes for the tile `number`. `tile_counts` has three arrays of `tiles`: vertices,
// faces and cells. `has_unobserved` must be true if any sample next to the tile is.
DEVICE void count_tile(const Volume *volume, const Signs *signs, bool has_unobserved, uint number, uint tiles,
                       GLOBAL uint *ranks, GLOBAL uint4 *edges, GLOBAL ushort *listed, GLOBAL uint *active,
                       GLOBAL uint4 *chunks, GLOBAL uint *chunk_count, GLOBAL uint *tile_counts,
                       IN_SHARED CountSpace *space) {
    IN_SHARED uint *flags = space->flags, *small_scratch = space->small_scratch;
    IN_SHARED ushort *queue = space->queue;
    uint tile = number * SURFACE_TILE, own = THREAD * TILE_WORDS_EACH, near = 0;
    if (tile + own < volume->words) {
        uint words = min(volume->words - tile - own, (uint)TILE_WORDS_EACH);
        near = near_a_change(volume, signs->summaries, tile + own) & NONE >> (32 - words);
    }
    flags[THREAD] = 0;
    uint queued = queue_words(near, queue, ranks + number * THREADS, small_scratch);
    // Around a thin surface half of these have no change, and would leave the chunks half empty.
    if (queued > THREADS && queued < SURFACE_TILE / 2) {
        for (uint n = THREAD; n < queued; n += THREADS) {
            bool mixed = with_mixed_corners(corners_of(volume, signs->inside, tile + queue[n]));
            if (mixed) atomic_or(flags + queue[n] / TILE_WORDS_EACH, 1u << queue[n] % TILE_WORDS_EACH);
        }
        BARRIER();
        queued = queue_words(flags[THREAD], queue, ranks + number * THREADS, small_scratch);
    }
    uint vertices = 0, faces = 0, cells = 0, parts = 0;
    for (uint round = 0; round < queued; round += THREADS) {
        Crossings found = {{0, 0, 0}, 0, 0};
        uint slot = tile + round, word = round + THREAD < queued ? tile + queue[round + THREAD] : NONE;
        if (word != NONE) find_crossings(volume, signs, has_unobserved, word, &found);
        uint own_vertices = popcount(found.along[0]) + popcount(found.along[1]) + popcount(found.along[2]);
        ulong sums, counts = (own_vertices | found.faces << 16) | (ulong)popcount(found.cells) << 32;
        ulong before = block_scan64(counts, space->scratch, &sums);
        if (word != NONE) {
            edges[slot + THREAD] = make_uint4(found.along[0], found.along[1], found.along[2], vertices + (ushort)before);
            listed[slot + THREAD] = word - tile;
            active[slot + THREAD] = found.cells;
        }
        // A word that passes a multiple of CHUNK_WEIGHT begins a chunk, so flat parts get more blocks.
        uint part = (weight_of(before) + CHUNK_WEIGHT - 1) / CHUNK_WEIGHT;
        if (part * CHUNK_WEIGHT < weight_of(before + counts)) {
            space->heads[parts + part] = make_uint4(round + THREAD, vertices + (ushort)before,
                                                    faces + (ushort)(before >> 16), cells + (ushort)(before >> 32));
        }
        parts += (weight_of(sums) + CHUNK_WEIGHT - 1) / CHUNK_WEIGHT;
        vertices += (ushort)sums;
        faces += (ushort)(sums >> 16);
        cells += (ushort)(sums >> 32);
    }
    list_chunks(tile, parts, make_uint4(queued, vertices, faces, cells), space, chunks, chunk_count);
    if (THREAD < 3) tile_counts[THREAD * tiles + number] = THREAD == 0 ? vertices : THREAD == 1 ? faces : cells;
}
