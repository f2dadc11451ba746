// Reduces feature rows over each voxel's points.
//
// A voxel's members form runs of SUM_RUN. Its first run is reduced with the voxel. Later runs start at
// least SUM_RUN positions apart, so each has a slot to itself, `start / SUM_RUN`, and they are reduced
// in parallel beforehand: one crowded voxel does not serialise the call.
//
// Variants: F64

#include "real.h"
#include "rows.h"

#if HAS_F64
typedef double wide;
#else
typedef float wide;     // only minimum and maximum are offered
#endif

DEVICE bool adds(Reduction reduction) {
    return reduction == REDUCTION_MEAN || reduction == REDUCTION_SUM;
}

DEVICE wide identity(Reduction reduction) {
    return adds(reduction) ? 0.0f : as_float(reduction == REDUCTION_MIN ? 0x7f800000u : 0xff800000u);
}

DEVICE wide combine(Reduction reduction, wide result, wide value) {
    if (adds(reduction)) return result + value;
    bool less = value < result || (value == result && signbit(value));
    bool greater = value > result || (value == result && !signbit(value));
    return isnan(value) || (reduction == REDUCTION_MIN ? less : greater) ? value : result;
}

DEVICE wide reduce_run(const Reduce *job, GLOBAL const real *features, GLOBAL const uint *points,
                       uint column, uint start, uint end) {
    wide result = identity(job->reduction);
    features += column * job->column_stride;
    for (uint i = start; i < min(end, start + SUM_RUN); i++) {
        result = combine(job->reduction, result, features[points[i] * job->row_stride]);
    }
    return result;
}

KERNEL reduce_later_runs(Reduce job, GLOBAL const real *features, GLOBAL const uint *points,
                         GLOBAL const long *splits, ulong count, GLOBAL void *partials) {
    GLOBAL wide *slots = (GLOBAL wide *)partials;
    FOR_EACH(i, count) {
        uint position = (uint)(i / job.columns) * SUM_RUN;
        uint voxel = row_of(splits, job.voxels, position, job.members);
        uint first = (uint)splits[voxel], end = (uint)splits[voxel + 1];
        uint start = position + first % SUM_RUN;
        if (start == first || start >= end) continue;
        slots[i] = reduce_run(&job, features, points, (uint)(i % job.columns), start, end);
    }
}

KERNEL reduce_voxels(Reduce job, GLOBAL const real *features, GLOBAL const uint *points,
                     GLOBAL const long *splits, GLOBAL const void *partials, ulong count,
                     GLOBAL real *rows) {
    GLOBAL const wide *slots = (GLOBAL const wide *)partials;
    FOR_EACH(i, count) {
        uint voxel = (uint)(i / job.columns), column = (uint)(i % job.columns);
        uint first = (uint)splits[voxel], end = (uint)splits[voxel + 1];
        wide result = reduce_run(&job, features, points, column, first, end);
        for (uint start = first + SUM_RUN; start < end; start += SUM_RUN) {
            result = combine(job.reduction, result, slots[(ulong)(start / SUM_RUN) * job.columns + column]);
        }
        if (job.reduction == REDUCTION_MEAN) result = result / (wide)(end - first);
        rows[i] = canonical((real)result);
    }
}
