// Updating the bricks that `fusion_find.c` has listed.

#include "sighting.h"

#define BRICKS_A_BLOCK (THREADS / BRICK_ROWS)

// A thread's 8 numbers. A brick that is new has none yet.
DEVICE void load_row(GLOBAL const float *array, ulong row, bool is_new, float *numbers) {
    UNROLL for (uint part = 0; part < 2; part++) {
        uint4 four = is_new ? make_uint4(0, 0, 0, 0) : ((GLOBAL const uint4 *)array)[2 * row + part];
        float *to = numbers + 4 * part;
        to[0] = as_float(four.x), to[1] = as_float(four.y), to[2] = as_float(four.z), to[3] = as_float(four.w);
    }
}

DEVICE void store_row(GLOBAL float *array, ulong row, const float *numbers) {
    UNROLL for (uint part = 0; part < 2; part++) {
        const float *from = numbers + 4 * part;
        ((GLOBAL uint4 *)array)[2 * row + part] = make_uint4(as_uint(from[0]), as_uint(from[1]), as_uint(from[2]), as_uint(from[3]));
    }
}

DEVICE float averaged(float value, float weight, float fresh) {
    return (value * weight + fresh) / (weight + 1);
}

// Bit `i` of `in_band` says whether sample `i` of the row takes the colour of `pixels[i]`.
DEVICE void color_row(const Shot *shot, GLOBAL const uchar *image, const uint *pixels, uint in_band, ulong row,
                      bool is_new, GLOBAL float *colors, GLOBAL float *color_weights) {
    float weight[8], channels[8];
    load_row(color_weights, row, is_new, weight);
    UNROLL for (uint third = 0; third < 3; third++) {
        load_row(colors, 3 * row + third, is_new, channels);
        UNROLL for (uint n = 0; n < 8; n++) {
            uint i = (8 * third + n) / 3, channel = (8 * third + n) % 3;
            if (in_band >> i & 1) channels[n] = averaged(channels[n], weight[i], (float)image[3 * pixels[i] + channel]);
        }
        store_row(colors, 3 * row + third, channels);
    }
    UNROLL for (uint i = 0; i < 8; i++) if (in_band >> i & 1) weight[i] = fmin(weight[i] + 1, shot->max_weight);
    store_row(color_weights, row, weight);
}

// It does nothing if the frame is at fault, or if the table or the volume is too small for it. A new
// brick gets a slot only once one of its samples is seen to be in a band.
KERNEL_FOR(4)
update_bricks(Shot shot, GLOBAL const void *depth, OPTIONAL GLOBAL const uchar *image, GLOBAL const uint4 *entries,
              uint size, GLOBAL const uint *list, uint count, uint capacity, GLOBAL int *coords, GLOBAL float *values,
              GLOBAL float *weights, OPTIONAL GLOBAL float *colors, OPTIONAL GLOBAL float *color_weights,
              SCALAR(FrameReport, report)) {
    SHARED uint is_wanted[BRICKS_A_BLOCK], new_slots[BRICKS_A_BLOCK], sum;
    GLOBAL FrameReport *found = AT(report);
    uint listed = found->listed, updated = 0, brick = THREAD / BRICK_ROWS, own_row = THREAD % BRICK_ROWS;
    if (found->too_far || found->out_of_range || listed > size / 2 || listed - found->stored > capacity - count) listed = 0;
    float deepest = as_float(found->deepest);

    for (uint first = BLOCK * BRICKS_A_BLOCK; first < listed; first += BLOCKS * BRICKS_A_BLOCK) {
        uint4 entry = entries[list[min(first + brick, listed - 1)]];
        int x = (int)entry.x - BRICK_BIAS, y = (int)entry.y - BRICK_BIAS, z = (int)entry.z - BRICK_BIAS;
        bool is_hidden = deepest - extreme(&shot, 2, false, x, y, z) < -shot.truncation;
        uint pixels[8], in_band = 0, in_front = 0;
        float clearances[8];
        if (first + brick < listed && !is_hidden) {
            int j = 8 * y + (int)(own_row % 8), k = 8 * z + (int)(own_row / 8);
            UNROLL for (int i = 0; i < 8; i++) pixels[i] = pixel_of(&shot, 8 * x + i, j, k);
            UNROLL for (int i = 0; i < 8; i++) {
                clearances[i] = clearance(&shot, depth, pixels[i], 8 * x + i, j, k);
                in_band |= (uint)(fabs(clearances[i]) <= shot.truncation) << i;
                in_front |= (uint)(clearances[i] > shot.truncation) << i;
            }
        }

        bool is_new = entry.w == NONE;
        if (own_row == 0) is_wanted[brick] = 0;
        BARRIER();
        if (is_new && in_band) atomic_or(is_wanted + brick, 1u);
        BARRIER();
        if (own_row == 0) new_slots[brick] = is_wanted[brick] ? count + atomic_inc(&found->added) : NONE;
        BARRIER();
        uint slot = is_new ? new_slots[brick] : entry.w;
        if (is_new ? slot == NONE : (in_band | in_front) == 0) continue;
        if (is_new && own_row < 3) coords[3 * (ulong)slot + own_row] = own_row == 0 ? x : own_row == 1 ? y : z;

        ulong row = (ulong)slot * BRICK_ROWS + own_row;
        float value[8], weight[8];
        load_row(values, row, is_new, value);
        load_row(weights, row, is_new, weight);
        uint before = updated;
        UNROLL for (uint i = 0; i < 8; i++) {
            if (!(in_band >> i & 1) && !(in_front >> i & 1 && weight[i] > 0)) continue;
            value[i] = averaged(value[i], weight[i], fmin(clearances[i], shot.truncation) / shot.truncation);
            weight[i] = fmin(weight[i] + 1, shot.max_weight);
            updated++;
        }
        if (is_new || updated != before) store_row(values, row, value), store_row(weights, row, weight);
        if (!image) in_band = 0;
        if (colors && (is_new || in_band)) color_row(&shot, image, pixels, in_band, row, is_new, colors, color_weights);
    }
    uint total = block_sum(updated, &sum);
    if (THREAD == 0) add_wide(found->updated, total);
}

// Moves a volume's array to a larger one.
KERNEL copy_vectors(GLOBAL const uint4 *from, ulong count, GLOBAL uint4 *to) {
    FOR_EACH(i, count) to[i] = from[i];
}
