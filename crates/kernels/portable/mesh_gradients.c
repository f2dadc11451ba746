// The gradients of the samples at both ends of each vertex's edge, and of the level.
//
// Variants: F64

#include "abi_gradients.h"
#include "numbers.h"
#include "real.h"

// The axis along which `ends` are neighbours, or NONE.
DEVICE uint axis_of(const Crossings *job, GLOBAL const long *ends, long *offset) {
    ulong rest = (ulong)ends[0], step = 1;
    uint found = NONE;
    *offset = 0;
    UNROLL for (uint axis = 0; axis < 3; axis++) {
        if (job->extent[axis] == 0) return NONE;
        uint at = (uint)(rest % job->extent[axis]);
        if ((ulong)ends[1] - (ulong)ends[0] == step && at + 1 < job->extent[axis]) found = axis;
        *offset += at * job->strides[axis];
        rest /= job->extent[axis];
        step *= job->extent[axis];
    }
    return rest == 0 ? found : NONE;
}

DEVICE float sample_of(Number type, GLOBAL const void *samples, long offset) {
    ulong bits = load_bits(samples, offset, type.size);
    if (type.fraction_bits) return (float)widened(type, bits);
    return (float)(type.is_signed ? (long)(bits ^ sign_bit(type)) - (long)sign_bit(type) : (long)bits);
}

// Checks each edge, and gives its axis, the terms of its two samples, and that of the level.
KERNEL edge_terms(Crossings job, GLOBAL const void *samples, GLOBAL const long *edges, GLOBAL const real *gradient,
                  GLOBAL uchar *axes, GLOBAL float *terms, GLOBAL float *of_level, SCALAR(uint, fault)) {
    FOR_EACH(i, job.vertices) {
        GLOBAL const long *ends = edges + 2 * i;
        long offset;
        uint axis = axis_of(&job, ends, &offset);
        if (axis == NONE || (i > 0 && (ends[-2] > ends[0] || (ends[-2] == ends[0] && ends[-1] >= ends[1])))) {
            note_fault(AT(fault), (uint)i);
            continue;
        }
        real along[3];
        UNROLL for (uint n = 0; n < 3; n++) {
            ulong direction = axis == 0 ? job.directions[n] : axis == 1 ? job.directions[3 + n] : job.directions[6 + n];
            along[n] = real_from_bits(direction) * gradient[3 * i + n];
        }
        long stride = axis == 0 ? job.strides[0] : axis == 1 ? job.strides[1] : job.strides[2];
        float a = sample_of(job.number, samples, offset), b = sample_of(job.number, samples, offset + stride);
        float t = (job.level - a) / (b - a), slope = (float)((along[0] + along[1]) + along[2]) / (b - a);
        bool moves = t >= 0 && t <= 1;
        axes[i] = (uchar)axis;
        terms[2 * i] = moves ? slope * (t - 1) : 0;
        terms[2 * i + 1] = moves ? -(slope * t) : 0;
        of_level[i] = moves ? slope : 0;
    }
}

// No two edges along one axis share their lower ends, or their upper ones.
KERNEL add_edge_terms(GLOBAL const long *edges, GLOBAL const uchar *axes, GLOBAL const float *terms, uint vertices,
                      uint axis, uint end, GLOBAL float *totals) {
    FOR_EACH(i, vertices) {
        if (axes[i] != axis) continue;
        float sum = totals[edges[2 * i + end]] + terms[2 * i + end];
        totals[edges[2 * i + end]] = isnan(sum) ? as_float(0x7fc00000u) : sum;
    }
}
