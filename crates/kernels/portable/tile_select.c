// Rasterizing for any K and radius: each block selects from the lists for one tile of pixels.
//
// Variants: DEEP

#include "coverage.h"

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

// Stores each pixel's `best` fragments from slot `done` on. Eight at a time pass through shared memory
// to two neighbouring threads, which then write whole sectors.
DEVICE void store_fragments(const Tile *tile, uint cloud, const ulong *best, uint done, uint k,
                            GLOBAL uint *indices, GLOBAL uint *depth, GLOBAL uint *distance2) {
    IN_SHARED Workspace *shared = tile->shared;
    UNROLL for (uint eight = 0; eight < KEEP; eight += 8) {
        BARRIER();
        UNROLL for (uint i = 0; i < 8; i++) shared->room.leaving[i * THREADS + THREAD] = best[eight + i];
        BARRIER();
        for (uint pixel = THREAD / 2; pixel < THREADS; pixel += THREADS / 2) {
            uint x = pixel % TILE_WIDTH, y = pixel / TILE_WIDTH, own = THREAD % 2 * 4, slot = done + eight + own;
            if (slot >= k || tile->left + x >= tile->scene->x.pixels || tile->top + y >= tile->scene->y.pixels) continue;
            uint4 f[4];
            UNROLL for (uint n = 0; n < 4; n++) {
                ulong fragment = slot + n < k ? shared->room.leaving[(own + n) * THREADS + pixel] : NONE64;
                f[n] = describe(tile->scene, tile->points, fragment, shared->centres_x[x], shared->centres_y[y]);
            }
            ulong at = pixel_index(tile->scene, cloud, tile->left + x, tile->top + y) * k + slot;
            store_words(indices + at, make_uint4(f[0].x, f[1].x, f[2].x, f[3].x), k - slot, k);
            store_words(depth + at, make_uint4(f[0].y, f[1].y, f[2].y, f[3].y), k - slot, k);
            store_words(distance2 + at, make_uint4(f[0].z, f[1].z, f[2].z, f[3].z), k - slot, k);
        }
    }
}

// Takes the `length` points of a list into each pixel's best fragments from `lowest` up.
DEVICE void sweep_list(const Tile *tile, GLOBAL const uint *list, uint length, ulong lowest, ulong *best) {
    for (uint done = 0; done < length; done += BATCH) {
        Walk walk;
        cover_tile(tile, list + done, min(length - done, (uint)BATCH), &walk);
        if (lowest == 0 && best[0] == NONE64) {
            UNROLL for (uint k = 0; k < KEEP; k++) best[k] = next_fragment(tile, &walk);
        } else {
            for (ulong next; (next = next_fragment(tile, &walk)) < best[KEEP - 1];) {
                if (next >= lowest) keep_least(best, next);
            }
        }
    }
}

// Moves `lowest` past a sweep's fragments, and says whether any pixel may have more of them.
DEVICE bool end_sweep(const Tile *tile, const ulong *best, ulong *lowest) {
    bool full = best[KEEP - 1] != NONE64;
    *lowest = full ? best[KEEP - 1] + 1 : NONE64;
    BARRIER();
    return block_sum(full, &tile->shared->sum) != 0;
}

#define FILTER_WORDS (4 * THREADS)

DEVICE uint filter_bit(uint point) {
    return mul_hi(point * 0x9e3779b1u, 32u * FILTER_WORDS);
}

// A crowded tile would keep one block busy while the rest idle. So a block first cuts each chunk of
// its list down to the points that some pixel would keep from that chunk, and a few that share their
// bit of a hashed filter. They go to the same list of `thinned`.
KERNEL_FOR(DEEP ? 3 : 5)
rasterize_thin(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
               uint cloud_cells, GLOBAL Listing *listings, GLOBAL const uint2 *chunks,
               SCALAR(const uint, chunk_count), GLOBAL const uint *lists, uint k,
               GLOBAL uint *thinned) {
    SHARED Workspace shared;
    SHARED uint filter[FILTER_WORDS], base;
    if (BLOCK >= *AT(chunk_count)) return;
    uint2 chunk = chunks[BLOCK];
    GLOBAL Listing *listing = listings + chunk.x;
    uint length = min(listing->length - chunk.y, (uint)CHUNK), kept = 0, total;
    Tile tile = enter_tile(&scene, points, radii, &shared, chunk.x % cloud_cells);
    for (uint word = THREAD; word < FILTER_WORDS; word += THREADS) filter[word] = 0;
    lists += 4ul * listing->start + chunk.y;
    ulong lowest = 0, best[KEEP];
    bool more = true;
    for (uint done = 0; done < k && more; done += KEEP) {
        UNROLL for (uint i = 0; i < KEEP; i++) best[i] = NONE64;
        sweep_list(&tile, lists, length, lowest, best);
        UNROLL for (uint i = 0; i < KEEP; i++) {
            uint bit = filter_bit((uint)best[i]);
            if (done + i < k && best[i] != NONE64) atomic_or(filter + bit / 32, 1u << bit % 32);
        }
        more = end_sweep(&tile, best, &lowest);
    }
    for (uint round = 0; round * THREADS + THREAD < length; round++) {
        uint bit = filter_bit(lists[round * THREADS + THREAD]);
        kept |= (filter[bit / 32] >> bit % 32 & 1) << round;
    }
    uint before = block_scan(popcount(kept), shared.scratch, &total);
    if (THREAD == 0) base = atomic_add(&listing->thinned, total);
    BARRIER();
    thinned += 4ul * listing->start + base + before;
    for (; kept; kept &= kept - 1) *thinned++ = lists[lowest_bit(kept) * THREADS + THREAD];
}

// One block for each tile. Only the first `levels` levels have points.
KERNEL_FOR(DEEP ? 3 : 4)
rasterize_select(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                 uint levels, uint cloud_cells, GLOBAL const Listing *listings,
                 GLOBAL const uint *lists, GLOBAL const uint *thinned, uint k,
                 GLOBAL uint *indices, GLOBAL uint *depth, GLOBAL uint *distance2) {
    SHARED Workspace shared;
    uint tiles = cells_in_level(&scene, 0), cloud = BLOCK / tiles;
    Tile tile = enter_tile(&scene, points, radii, &shared, BLOCK % tiles);
    uint tile_x = tile.left / TILE_WIDTH, tile_y = tile.top / TILE_HEIGHT;
    ulong lowest = 0, best[KEEP];
    for (uint done = 0; done < k; done += KEEP) {
        UNROLL for (uint i = 0; i < KEEP; i++) best[i] = NONE64;
        uint first_cell = cloud * cloud_cells;
        for (uint level = 0; level < levels; first_cell += cells_in_level(&scene, level++)) {
            uint cell = first_cell + (tile_y >> level) * cells_across(&scene, level) + (tile_x >> level);
            uint4 listing = *(GLOBAL const uint4 *)(listings + cell);
            bool crowded = level == 0 && listing.x > CHUNK;
            sweep_list(&tile, (crowded ? thinned : lists) + 4ul * listing.y, crowded ? listing.z : listing.x, lowest, best);
        }
        store_fragments(&tile, cloud, best, done, k, indices, depth, distance2);
        if (done + KEEP >= k) break;
        // Once no pixel has filled a sweep, the later ones only write padding.
        if (!end_sweep(&tile, best, &lowest)) levels = 0;
    }
}
