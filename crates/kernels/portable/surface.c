// Marching cubes reads the volume once, into two bits a sample, and finds the surface in those.
// Only the words near a change of sign are listed, and all later work is on that list.

#include "bitmap.h"
#include "volume.h"

// Bit 0 says inside, and bit 4 observed.
DEVICE uint classify(const Volume *volume, uint bits, bool weighted, uint weight) {
    float value = signed_sample(volume, bits);
    bool observed = isfinite(value) && (!weighted || as_float(weight) > volume->min_weight);
    return (uint)(value < volume->level) | (uint)observed << 4;
}

DEVICE uint classify_four(const Volume *volume, uint4 values, bool weighted, uint4 weights) {
    return classify(volume, values.x, weighted, weights.x) |
           classify(volume, values.y, weighted, weights.y) << 1 |
           classify(volume, values.z, weighted, weights.z) << 2 |
           classify(volume, values.w, weighted, weights.w) << 3;
}

// The low halves of four bytes, side by side.
DEVICE uint low_nibbles(uint bytes) {
    bytes &= 0x0f0f0f0fu;
    bytes = (bytes | bytes >> 4) & 0x00ff00ffu;
    return (bytes | bytes >> 8) & 0xffffu;
}

// A block makes THREADS words. Threads read four neighbouring samples at a time.
KERNEL mesh_classify(Volume volume, GLOBAL const uint *samples, OPTIONAL GLOBAL const uint *weights,
                     GLOBAL uint *inside, GLOBAL uint *observed, SCALAR(uint, has_unobserved)) {
    SHARED uint staged[2 * THREADS];
    IN_SHARED uchar *fours = (IN_SHARED uchar *)staged;
    GLOBAL const uint4 *vectors = (GLOBAL const uint4 *)samples;
    ulong first = (ulong)BLOCK * THREADS * 8 + THREAD;
    bool whole = volume.aligned && (ulong)(BLOCK + 1) * THREADS * 32 <= volume.samples;
    if (whole && volume.interleaved) {
        UNROLL for (uint k = 0; k < 8; k++) {
            uint4 a = vectors[2 * (first + k * THREADS)], b = vectors[2 * (first + k * THREADS) + 1];
            fours[k * THREADS + THREAD] = classify_four(&volume, make_uint4(a.x, a.z, b.x, b.z), true,
                                                   make_uint4(a.y, a.w, b.y, b.w));
        }
    } else if (whole && weights) {
        UNROLL for (uint k = 0; k < 8; k++) {
            uint4 weight = ((GLOBAL const uint4 *)weights)[first + k * THREADS];
            fours[k * THREADS + THREAD] = classify_four(&volume, vectors[first + k * THREADS], true, weight);
        }
    } else if (whole) {
        uint4 values[8];
        UNROLL for (uint k = 0; k < 8; k++) values[k] = vectors[first + k * THREADS];
        UNROLL for (uint k = 0; k < 8; k++) {
            fours[k * THREADS + THREAD] = classify_four(&volume, values[k], false, values[k]);
        }
    } else {
        for (uint k = 0; k < 8; k++) {
            uint four = 0;
            for (uint i = 0; i < 4; i++) {
                ulong s = 4 * (first + k * THREADS) + i;
                if (s >= volume.samples) {
                    four |= 16u << i;
                    continue;
                }
                uint weight = volume.interleaved ? samples[2 * s + 1] : weights ? weights[s] : 0;
                bool weighted = volume.interleaved || weights;
                four |= classify(&volume, samples[s << volume.interleaved], weighted, weight) << i;
            }
            fours[k * THREADS + THREAD] = four;
        }
    }
    BARRIER();
    uint word = BLOCK * THREADS + THREAD, low = staged[2 * THREAD], high = staged[2 * THREAD + 1];
    if (word >= volume.words) return;
    uint seen = low_nibbles(low >> 4) | low_nibbles(high >> 4) << 16;
    inside[word] = low_nibbles(low) | low_nibbles(high) << 16;
    observed[word] = seen;
    if (seen != NONE && !load_relaxed(AT(has_unobserved))) atomic_or(AT(has_unobserved), 1u);
}

KERNEL mesh_flag_words(Volume volume, GLOBAL const uint *inside, GLOBAL uint2 *bitmap,
                       GLOBAL uint *tile_counts) {
    SHARED uint scratch[BITMAP_SCRATCH];
    uint flags = 0;
    _Pragma("unroll 4") for (uint k = 0; k < (volume.words ? BITMAP_ITEMS : 0); k++) {
        uint mixed = with_mixed_corners(corners_at(&volume, inside, BITMAP_ITEM(k), 0));
        flags |= (uint)((mixed != 0) & (BITMAP_ITEM(k) < volume.words)) << k;
    }
    store_bitmap(flags, bitmap, tile_counts, scratch);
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
        at[0] = 0;
        if (++at[1] == volume->ny) {
            at[1] = 0;
            at[2]++;
        }
    }
}

// For each listed word: its cells that give faces, and its edges that carry vertices along x, y and
// z, with the vertices before them in its tile of THREADS listed words (w). `tile_counts` gets three
// arrays: vertices, faces and cells.
KERNEL mesh_count(Volume volume, GLOBAL const uint *inside, GLOBAL const uint *observed,
                  GLOBAL const uint *listed, uint count, GLOBAL const ushort *cases,
                  SCALAR(const uint, has_unobserved), GLOBAL uint *active, GLOBAL uint4 *edges,
                  GLOBAL uint *tile_counts) {
    SHARED ulong scratch[SCAN_SCRATCH];
    uint i = BLOCK * THREADS + THREAD, cells = 0, faces = 0, along[3] = {0, 0, 0};
    if (i < count) {
        uint word = listed[i], has_before[3], has_after[3];
        neighbour_masks(&volume, word, has_before, has_after);
        Corners corners = corners_at(&volume, inside, word, 0);
        // An edge is used if any of the four cells around it, none or one step back, is whole.
        UNROLL for (uint back = 0; back < 7; back++) {
            uint whole = NONE;
            UNROLL for (uint axis = 0; axis < 3; axis++) {
                whole &= back >> axis & 1 ? has_before[axis] : has_after[axis];
            }
            if (*AT(has_unobserved)) {
                long step = (back & 1) + (back & 2 ? volume.nx : 0) + (back & 4 ? volume.plane : 0);
                whole &= with_all_corners(corners_at(&volume, observed, word, -step));
            }
            if (back == 0) cells = whole & with_mixed_corners(corners);
            UNROLL for (uint axis = 0; axis < 3; axis++) along[axis] |= back >> axis & 1 ? 0 : whole;
        }
        along[0] &= (uint)(corners.row[0] ^ corners.row[0] >> 1);
        along[1] &= (uint)(corners.row[0] ^ corners.row[1]);
        along[2] &= (uint)(corners.row[0] ^ corners.row[2]);
        for (uint rest = cells; rest; rest &= rest - 1) {
            faces += FACE_COUNT(cases, case_of(corners, lowest_bit(rest)));
        }
    }
    uint vertices = popcount(along[0]) + popcount(along[1]) + popcount(along[2]);
    ulong totals, packed = vertices | (ulong)faces << 20 | (ulong)popcount(cells) << 40;
    uint before = (uint)block_scan64(packed, scratch, &totals) & 0xfffff;
    if (i < count) {
        active[i] = cells;
        edges[i] = make_uint4(along[0], along[1], along[2], before);
    }
    if (THREAD < 3) tile_counts[THREAD * BLOCKS + BLOCK] = (uint)(totals >> 20 * THREAD) & 0xfffff;
}
