// Blends the features of each pixel's points, nearest first.

#include "abi_rasterize.h"
#include "real.h"

// Any index that is no point's ends a pixel, since the caller may own the fragments.
KERNEL composite(GLOBAL const uint *indices, GLOBAL const float *distance2, uint k,
                 OPTIONAL GLOBAL const float *radii, float radius, uint points, GLOBAL const float *features,
                 long row_stride, long column_stride, uint channels, Blend blend,
                 GLOBAL const float *background, ulong count, GLOBAL float *images) {
    FOR_EACH(i, count) {
        ulong pixel = i / channels, first = pixel * k;
        uint channel = (uint)(i - pixel * channels);
        GLOBAL const float *feature = features + channel * column_stride;
        if (indices[first] >= points || blend == BLEND_NEAREST) {
            images[i] = indices[first] >= points ? background[channel] : feature[indices[first] * row_stride];
            continue;
        }
        float sum = 0, weights = 0, transmitted = 1;
        for (ulong slot = first; slot < first + k && indices[slot] < points; slot++) {
            uint point = indices[slot];
            float r = radii ? radii[point] : radius, w = 1.0f - distance2[slot] / (r * r);
            float weighted = feature[point * row_stride] * w;
            sum = sum + (blend == BLEND_ALPHA ? weighted * transmitted : weighted);
            transmitted = transmitted * (1.0f - w);
            weights = weights + w;
        }
        images[i] = canonical(blend == BLEND_ALPHA ? sum : sum / (weights > 1e-4f ? weights : 1e-4f));
    }
}
