// What each slot of each pixel adds to the gradients of a composite.
//
// Threads read and write neighbouring slots. In between, one thread takes each pixel through its slots
// in shared memory.

#include "layers.h"

#define SLOTS (SLOTS_EACH * THREADS)
// Keeps neighbouring pixels in different banks.
#define PADDED(slot) ((slot) + (slot) / 32)

// `effects` becomes the gradients of the weights. `shares` says which slots are used, and becomes each
// one's share of the pixel. The result is the background's share.
DEVICE float sweep(const Blending *job, uint first, float behind, IN_SHARED const float *weights,
                   IN_SHARED float *effects, IN_SHARED float *shares) {
    float transmitted = 1, total = 0, mixed = 0;
    uint nearest = NONE;
    for (uint slot = first; slot < first + job->k; slot++) {
        float weight = weights[PADDED(slot)];
        if (nearest == NONE && shares[PADDED(slot)] != 0) nearest = slot;
        shares[PADDED(slot)] = transmitted;
        transmitted *= 1.0f - weight;
        total += weight;
        mixed += weight * effects[PADDED(slot)];
    }
    float divisor = divisor_of(total), mean = job->blend == BLEND_NORMALIZED && total > LEAST_TOTAL ? mixed / total : 0;
    // This divides by nothing, so an opaque point still learns what it hides.
    for (uint slot = first + job->k; slot-- > first;) {
        float weight = weights[PADDED(slot)], effect = effects[PADDED(slot)], reaching = shares[PADDED(slot)];
        float fading = fades(job) ? effect : 0, pull = reaching * (fading - behind);
        float share = fades(job) ? weight * reaching : slot == nearest ? 1 : 0;
        behind = weight * fading + (1.0f - weight) * behind;
        if (job->blend == BLEND_NORMALIZED) pull += (effect - mean) / divisor, share = weight / divisor;
        effects[PADDED(slot)] = pull;
        shares[PADDED(slot)] = share;
    }
    return job->blend == BLEND_OVER ? transmitted : nearest == NONE ? 1 : 0;
}

// A block takes as many whole pixels as fit in its slots. The indices have been checked.
KERNEL composite_gradients(Blending job, GLOBAL const uint *indices, GLOBAL const float *distance2,
                           OPTIONAL GLOBAL const float *radii, OPTIONAL GLOBAL const float *opacity,
                           GLOBAL const float *features, GLOBAL const float *background, GLOBAL const float *gradient,
                           OPTIONAL GLOBAL const float *of_coverage, OPTIONAL GLOBAL float *point_shares,
                           OPTIONAL GLOBAL float *of_distance2, OPTIONAL GLOBAL float *of_radius,
                           OPTIONAL GLOBAL float *of_opacity, OPTIONAL GLOBAL float *background_shares) {
    SHARED float weights[PADDED(SLOTS)], effects[PADDED(SLOTS)], shares[PADDED(SLOTS)];
    uint first_pixel = BLOCK * (SLOTS / job.k), pixels = min(SLOTS / job.k, (uint)job.pixels - first_pixel);
    uint first = first_pixel * job.k, slots = pixels * job.k, points[SLOTS_EACH];
    Layer layers[SLOTS_EACH];
    float distances[SLOTS_EACH], own_effects[SLOTS_EACH];
    GLOBAL const float *given[SLOTS_EACH];
    UNROLL for (uint n = 0; n < SLOTS_EACH; n++) {
        uint slot = min(n * THREADS + THREAD, slots - 1);
        points[n] = indices[first + slot];
        distances[n] = distance2[first + slot];
        given[n] = gradient + (ulong)(first_pixel + slot / job.k) * job.channels;
        own_effects[n] = 0;
    }
    // The loads of all its slots are on their way at once.
    for (uint channel = 0; channel < job.channels; channel++) {
        float values[SLOTS_EACH];
        UNROLL for (uint n = 0; n < SLOTS_EACH; n++) {
            values[n] = points[n] != NONE ? features[points[n] * job.row_stride + channel * job.column_stride] : 0;
        }
        UNROLL for (uint n = 0; n < SLOTS_EACH; n++) own_effects[n] += given[n][channel] * values[n];
    }
    UNROLL for (uint n = 0; n < SLOTS_EACH; n++) {
        uint slot = n * THREADS + THREAD;
        bool is_used = points[n] != NONE;
        if (is_used) layers[n] = layer_of(&job, radii, opacity, points[n], distances[n]);
        weights[PADDED(slot)] = is_used ? layers[n].weight : 0;
        effects[PADDED(slot)] = is_used ? own_effects[n] : 0;
        shares[PADDED(slot)] = is_used ? 1 : 0;
    }
    BARRIER();
    for (uint n = THREAD; n < pixels; n += THREADS) {
        ulong pixel = first_pixel + n;
        float behind = 0;
        for (uint channel = 0; job.blend == BLEND_OVER && channel < job.channels; channel++) {
            behind += gradient[pixel * job.channels + channel] * background[channel];
        }
        float share = sweep(&job, n * job.k, behind - (of_coverage ? of_coverage[pixel] : 0), weights, effects, shares);
        if (background_shares) background_shares[pixel] = share;
    }
    BARRIER();
    UNROLL for (uint n = 0; n < SLOTS_EACH; n++) {
        uint slot = n * THREADS + THREAD;
        if (slot >= slots) continue;
        bool is_used = points[n] != NONE, has_rim = is_used && job.has_discs;
        float pull = effects[PADDED(slot)];
        Layer layer = layers[n];
        if (point_shares) point_shares[first + slot] = shares[PADDED(slot)];
        if (of_distance2) of_distance2[first + slot] = has_rim ? canonical(-(pull * layer.opacity) / (layer.radius * layer.radius)) : 0;
        if (of_radius) of_radius[first + slot] = has_rim ? (pull * layer.opacity) * (2 * layer.closeness) / layer.radius : 0;
        if (of_opacity) of_opacity[first + slot] = is_used ? pull * (1.0f - layer.closeness) : 0;
    }
}
