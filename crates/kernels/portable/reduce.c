// Reduces feature rows over lists of their indices.
//
// A list's members form runs of SUM_RUN. Its first run is reduced with the list. Later runs start at
// least SUM_RUN positions apart, so each has a slot to itself, `start / SUM_RUN`, and they are reduced
// in parallel beforehand: one long list does not serialise the call.
//
// A partial result is the bits of an f64 sum, or else the greatest of some keys. Both begin as 0.

#include "abi_reduce.h"
#include "numbers.h"
#include "rows.h"

DEVICE bool adds(const Reduce *job) {
    return job->reduction == REDUCTION_MEAN || job->reduction == REDUCTION_SUM;
}

// A minimum is the greatest of keys in the opposite order, in which NaN is still the greatest.
DEVICE ulong opposite(const Reduce *job, Number type, ulong bits) {
    return job->reduction != REDUCTION_MIN ? bits : bits ^ (type.fraction_bits ? sign_bit(type) : all_bits(type));
}

DEVICE ulong combine(const Reduce *job, ulong result, ulong next) {
#if HAS_F64
    if (adds(job)) return as_ulong(as_double(result) + as_double(next));
#endif
    return max(result, next);
}

DEVICE ulong fold(const Reduce *job, Number type, GLOBAL const void *features, GLOBAL const uint *members,
                  uint column, uint start, uint end) {
    ulong result = 0;
    long first = column * job->column_stride;
#if HAS_F64
    if (adds(job)) {
        double sum = 0;
        for (uint i = start; i < end; i++) sum += widened(type, load_bits(features, first + members[i] * job->row_stride, type.size));
        return as_ulong(sum);
    }
#endif
    for (uint i = start; i < end; i++) {
        ulong bits = load_bits(features, first + members[i] * job->row_stride, type.size);
        result = max(result, key_of(type, opposite(job, type, bits)));
    }
    return result;
}

// The usual type gets loops of its own.
DEVICE ulong reduce_run(const Reduce *job, GLOBAL const void *features, GLOBAL const uint *members, uint column,
                        uint start, uint end) {
    Number f32 = {4, 23, 1};
    end = min(end, start + SUM_RUN);
    if (job->number.fraction_bits == 23) return fold(job, f32, features, members, column, start, end);
    return fold(job, job->number, features, members, column, start, end);
}

KERNEL reduce_later_runs(Reduce job, GLOBAL const void *features, GLOBAL const uint *members,
                         GLOBAL const long *splits, ulong count, GLOBAL ulong *partials) {
    FOR_EACH(i, count) {
        uint position = (uint)(i / job.columns) * SUM_RUN;
        uint list = row_of(splits, job.lists, position, job.members);
        uint first = (uint)splits[list], end = (uint)splits[list + 1];
        uint start = position + first % SUM_RUN;
        if (start == first || start >= end) continue;
        partials[i] = reduce_run(&job, features, members, (uint)(i % job.columns), start, end);
    }
}

KERNEL reduce_lists(Reduce job, GLOBAL const void *features, GLOBAL const uint *members,
                    GLOBAL const long *splits, GLOBAL const ulong *partials, ulong count, GLOBAL void *rows) {
    FOR_EACH(i, count) {
        uint list = (uint)(i / job.columns), column = (uint)(i % job.columns);
        uint first = (uint)splits[list], end = (uint)splits[list + 1];
        ulong result = 0;
        if (first < end && job.reduction == REDUCTION_FIRST) {
            result = load_bits(features, members[first] * job.row_stride + column * job.column_stride, job.number.size);
        } else if (first < end) {
            result = reduce_run(&job, features, members, column, first, end);
            for (uint start = first + SUM_RUN; start < end; start += SUM_RUN) {
                result = combine(&job, result, partials[(ulong)(start / SUM_RUN) * job.columns + column]);
            }
            if (!adds(&job)) result = canonical_bits(job.number, opposite(&job, job.number, bits_of_key(job.number, result)));
#if HAS_F64
            if (job.reduction == REDUCTION_MEAN) result = as_ulong(as_double(result) / (double)(end - first));
            if (adds(&job)) result = narrowed(job.number, as_double(result));
#endif
        }
        store_bits(rows, i, job.number.size, result);
    }
}
