// Blends the features of each pixel's points, nearest first.

#include "layers.h"

// A thread takes four channels of a pixel, and there is one even if there are no channels. An index
// that is no point's is skipped, and is a fault unless it is NONE.
KERNEL composite(Blending job, GLOBAL const uint *indices, GLOBAL const float *distance2,
                 OPTIONAL GLOBAL const float *radii, OPTIONAL GLOBAL const float *opacity,
                 GLOBAL const float *features, GLOBAL const float *background, uint groups, GLOBAL float *images,
                 OPTIONAL GLOBAL float *coverage, SCALAR(uint, fault)) {
    FOR_EACH(i, job.pixels * groups) {
        ulong pixel = groups == 1 ? i : i / groups, first = pixel * job.k;
        uint channel = (uint)(i - pixel * groups) * 4, lanes = min(job.channels - channel, 4u), nearest = NONE;
        GLOBAL const float *own = features + channel * job.column_stride;
        float sums[4] = {0, 0, 0, 0}, total = 0, transmitted = 1;
        // The loads of four slots are on their way at once.
        for (uint done = 0; done < job.k; done += 4) {
            uint points[4];
            float distances[4], values[4][4];
            UNROLL for (uint n = 0; n < 4; n++) points[n] = done + n < job.k ? indices[first + done + n] : NONE;
            if (job.is_trusted && points[0] >= job.points) break;
            UNROLL for (uint n = 0; n < 4; n++) {
                bool is_used = points[n] < job.points;
                distances[n] = is_used ? distance2[first + done + n] : 0;
                UNROLL for (uint k = 0; k < 4; k++) {
                    bool is_read = is_used && k < lanes && job.blend != BLEND_NEAREST;
                    values[n][k] = is_read ? own[points[n] * job.row_stride + k * job.column_stride] : 0;
                }
            }
            UNROLL for (uint n = 0; n < 4; n++) {
                if (points[n] >= job.points) {
                    if (points[n] != NONE) note_fault(AT(fault), (uint)first + done + n);
                    continue;
                }
                nearest = nearest == NONE ? points[n] : nearest;
                float weight = layer_of(&job, radii, opacity, points[n], distances[n]).weight;
                UNROLL for (uint k = 0; k < 4; k++) sums[k] += (values[n][k] * weight) * (fades(&job) ? transmitted : 1);
                transmitted *= 1.0f - weight;
                total += weight;
            }
        }
        if (coverage && channel == 0) coverage[pixel] = canonical(1.0f - transmitted);
        UNROLL for (uint k = 0; k < 4; k++) {
            if (k >= lanes) continue;
            images[pixel * job.channels + channel + k] =
                job.blend == BLEND_OVER ? canonical(sums[k] + transmitted * background[channel + k])
                : nearest == NONE ? background[channel + k]
                : job.blend == BLEND_NEAREST ? own[nearest * job.row_stride + k * job.column_stride]
                : canonical(job.blend == BLEND_ALPHA ? sums[k] : sums[k] / divisor_of(total));
        }
    }
}
