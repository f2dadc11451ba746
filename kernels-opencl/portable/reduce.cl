// Reduces feature rows over each voxel's points.
//
// A voxel's members form runs of RUN. Its first run is reduced with the voxel. Later runs start at
// least RUN positions apart, so each has a slot to itself, `start / RUN`, and they are reduced in
// parallel beforehand: one crowded voxel does not serialise the call.

#define RUN 256
#define MEAN 0
#define SUM 1
#define MINIMUM 2
#define MAXIMUM 3

#if HAS_F64
typedef double wide;
#else
typedef float wide;     // only minimum and maximum are offered
#endif

typedef struct {
    long row_stride;
    long column_stride;
    uint columns;
    uint voxels;
    uint members;
    uint reduction;
} Reduce;

DEVICE wide identity(uint reduction) {
    return reduction <= SUM ? 0.0f : as_float(reduction == MINIMUM ? 0x7f800000u : 0xff800000u);
}

DEVICE wide combine(uint reduction, wide result, wide value) {
    if (reduction <= SUM) return result + value;
    bool less = value < result || (value == result && signbit(value));
    bool greater = value > result || (value == result && !signbit(value));
    return isnan(value) || (reduction == MINIMUM ? less : greater) ? value : result;
}

DEVICE wide reduce_run(const Reduce *job, __global const real *features, __global const uint *points,
                       uint column, uint start, uint end) {
    wide result = identity(job->reduction);
    features += column * job->column_stride;
    for (uint i = start; i < min(end, start + RUN); i++) {
        result = combine(job->reduction, result, features[points[i] * job->row_stride]);
    }
    return result;
}

KERNEL reduce_later_runs(Reduce job, __global const real *features, __global const uint *points,
                         __global const long *splits, ulong count, __global wide *slots) {
    FOR_EACH(i, count) {
        uint position = (uint)(i / job.columns) * RUN;
        uint voxel = row_of(splits, job.voxels, position, job.members);
        uint first = (uint)splits[voxel], end = (uint)splits[voxel + 1];
        uint start = position + first % RUN;
        if (start == first || start >= end) continue;
        slots[i] = reduce_run(&job, features, points, (uint)(i % job.columns), start, end);
    }
}

KERNEL reduce_voxels(Reduce job, __global const real *features, __global const uint *points,
                     __global const long *splits, __global const wide *slots, ulong count,
                     __global real *rows) {
    FOR_EACH(i, count) {
        uint voxel = (uint)(i / job.columns), column = (uint)(i % job.columns);
        uint first = (uint)splits[voxel], end = (uint)splits[voxel + 1];
        wide result = reduce_run(&job, features, points, column, first, end);
        for (uint start = first + RUN; start < end; start += RUN) {
            result = combine(job.reduction, result, slots[(ulong)(start / RUN) * job.columns + column]);
        }
        if (job.reduction == MEAN) result = result / (wide)(end - first);
        rows[i] = canonical((real)result);
    }
}
