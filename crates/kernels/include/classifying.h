// Reading samples into the bits of `signs.h`.

#pragma once
#include "signs.h"

// Bit 0 says inside, and bit 4 unobserved.
DEVICE uint classify(const Volume *volume, float value) {
    return (uint)(value < volume->level) | (uint)!isfinite(value) << 4;
}

DEVICE uint classify_four(const Volume *volume, uint a, uint b, uint c, uint d) {
    return classify(volume, signed_sample(volume, a)) | classify(volume, signed_sample(volume, b)) << 1 |
           classify(volume, signed_sample(volume, c)) << 2 | classify(volume, signed_sample(volume, d)) << 3;
}

// The four samples are `width` bits apart in `bits`.
DEVICE uint classify_narrow(const Volume *volume, Format format, ulong bits, uint width) {
    return classify_four(volume, widen(format, (uint)bits), widen(format, (uint)(bits >> width)),
                         widen(format, (uint)(bits >> 2 * width)), widen(format, (uint)(bits >> 3 * width)));
}

DEVICE uint is_light(const Volume *volume, uint weight) {
    return !(as_float(weight) > volume->min_weight);
}

DEVICE uint light_four(const Volume *volume, uint a, uint b, uint c, uint d) {
    return is_light(volume, a) | is_light(volume, b) << 1 | is_light(volume, c) << 2 | is_light(volume, d) << 3;
}

// The low halves of four bytes, side by side.
DEVICE uint low_nibbles(uint bytes) {
    bytes &= 0x0f0f0f0fu;
    bytes = (bytes | bytes >> 4) & 0x00ff00ffu;
    return (bytes | bytes >> 8) & 0xffffu;
}

// Each of these classifies the thread's eight fours of samples, which are THREADS fours apart.
#define FOUR(k) ((ulong)block * THREADS * 8 + (k) * THREADS + THREAD)

DEVICE void classify_paired(const Volume *volume, uint block, GLOBAL const uint4 *pairs, IN_SHARED uchar *fours) {
    UNROLL for (uint k = 0; k < 8; k++) {
        uint4 a = pairs[2 * FOUR(k)], b = pairs[2 * FOUR(k) + 1];
        fours[k * THREADS] = classify_four(volume, a.x, a.z, b.x, b.z) | light_four(volume, a.y, a.w, b.y, b.w) << 4;
    }
}

DEVICE void classify_dense(const Volume *volume, uint block, GLOBAL const void *samples, GLOBAL const uint4 *weights,
                           IN_SHARED uchar *fours) {
    if (volume->format == FORMAT_F32) {
        uint4 v[8];
        UNROLL for (uint k = 0; k < 8; k++) v[k] = ((GLOBAL const uint4 *)samples)[FOUR(k)];
        UNROLL for (uint k = 0; k < 8; k++) fours[k * THREADS] = classify_four(volume, v[k].x, v[k].y, v[k].z, v[k].w);
    } else {
        ulong v[8];
        UNROLL for (uint k = 0; k < 8; k++) {
            v[k] = has_bytes(volume) ? ((GLOBAL const uint *)samples)[FOUR(k)] : ((GLOBAL const ulong *)samples)[FOUR(k)];
        }
        UNROLL for (Format format = FORMAT_U8; format <= FORMAT_BF16; format++) {
            if (format != volume->format) continue;
            UNROLL for (uint k = 0; k < 8; k++) {
                fours[k * THREADS] = classify_narrow(volume, format, v[k], format <= FORMAT_I8 ? 8 : 16);
            }
        }
    }
    if (!weights) return;
    uint4 w[8];
    UNROLL for (uint k = 0; k < 8; k++) w[k] = weights[FOUR(k)];
    UNROLL for (uint k = 0; k < 8; k++) fours[k * THREADS] |= light_four(volume, w[k].x, w[k].y, w[k].z, w[k].w) << 4;
}

DEVICE void classify_strided(const Volume *volume, uint block, GLOBAL const void *samples, GLOBAL const uint *weights,
                             IN_SHARED uchar *fours) {
    for (uint k = 0; k < 8; k++) {
        uint four = 0, at[3];
        grid_position(volume, 4 * FOUR(k), at);
        UNROLL for (uint i = 0; i < 4; i++) {
            if (4 * FOUR(k) + i >= volume->samples) break;
            four |= classify(volume, sample_at(volume, samples, offset_of(volume->strides, at))) << i;
            if (weights) {
                four |= is_light(volume, weights[volume->first_weight + offset_of(volume->weight_strides, at)]) << (4 + i);
            }
            if (++at[0] == volume->nx) to_next_row(volume, at);
        }
        fours[k * THREADS] = four;
    }
}

#define SUMMARY_SCRATCH (3 * THREADS / 32)

// Summarises a word from each thread. A barrier has passed since `scratch` was zeroed.
DEVICE void store_summaries(uint block, uint inside, uint unobserved, bool exists, GLOBAL uint4 *summaries,
                            IN_SHARED uint *scratch) {
    store_ballot(scratch + THREAD / 32 * 3, exists && inside != 0);
    store_ballot(scratch + THREAD / 32 * 3 + 1, exists && inside != NONE);
    store_ballot(scratch + THREAD / 32 * 3 + 2, exists && unobserved != 0);
    BARRIER();
    if (THREAD >= THREADS / 32) return;
    scratch += 3 * THREAD;
    summaries[block * (THREADS / 32) + THREAD] = make_uint4(scratch[0], scratch[1], scratch[2], 0);
}

typedef struct {
    uint staged[2 * THREADS], scratch[SUMMARY_SCRATCH];
} ClassifySpace;

// Makes the THREADS words of number `block`, and their summaries.
DEVICE void classify_words(const Volume *volume, uint block, GLOBAL const void *samples, GLOBAL const uint *weights,
                           GLOBAL uint *inside, GLOBAL uint *unobserved, GLOBAL uint4 *summaries,
                           GLOBAL uint *has_unobserved, IN_SHARED ClassifySpace *space) {
    IN_SHARED uint *staged = space->staged, *scratch = space->scratch;
    IN_SHARED uchar *fours = (IN_SHARED uchar *)staged + THREAD;
    if (THREAD < SUMMARY_SCRATCH) scratch[THREAD] = 0;
    if (volume->packing == PACKING_STRIDED || (ulong)(block + 1) * THREADS * 32 > volume->samples) {
        classify_strided(volume, block, samples, weights, fours);
    } else if (volume->packing == PACKING_PAIRED) {
        classify_paired(volume, block, (GLOBAL const uint4 *)samples, fours);
    } else {
        classify_dense(volume, block, samples, (GLOBAL const uint4 *)weights, fours);
    }
    BARRIER();
    uint word = block * THREADS + THREAD, low = staged[2 * THREAD], high = staged[2 * THREAD + 1];
    uint own = low_nibbles(low) | low_nibbles(high) << 16;
    uint unseen = low_nibbles(low >> 4) | low_nibbles(high >> 4) << 16;
    if (word < volume->words) inside[word] = own;
    if (unseen) unobserved[word] = unseen;
    if (unseen && !load_relaxed(has_unobserved)) atomic_or(has_unobserved, 1u);
    store_summaries(block, own, unseen, word < volume->words, summaries, scratch);
}
