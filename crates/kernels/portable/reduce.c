// Reduces feature rows over lists of their indices.
//
// A list's members form runs of SUM_RUN. Its first run is reduced with the list. Later runs start at
// least SUM_RUN positions apart, so each has a slot to itself, `start / SUM_RUN`, and they are reduced
// in parallel beforehand: one long list does not serialise the call.
//
// A partial result is the bits of an f64 sum, or else the greatest of some keys. Both begin as 0.
// The variant VECTORS gives a thread four f32 columns.
//
// Variants: VECTORS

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

#define LANES (VECTORS ? 4 : 1)
// The members whose rows are on their way at once.
#define DEPTH (VECTORS ? 4 : 2)

typedef struct {
    ulong value[LANES];
    uint holder[LANES];     // the first member that has that key
} Partial;

DEVICE Number type_of(const Reduce *job) {
    Number f32 = {4, 23, 1};
    return VECTORS ? f32 : job->number;
}

DEVICE void load_row(const Reduce *job, Number type, GLOBAL const void *features, uint member, uint column, ulong *bits) {
    long first = member * job->row_stride + column * job->column_stride;
#if VECTORS
    uint4 four = *(GLOBAL const uint4 *)((GLOBAL const uint *)features + first);
    bits[0] = four.x, bits[1] = four.y, bits[2] = four.z, bits[3] = four.w;
#else
    bits[0] = load_bits(features, first, type.size);
#endif
}

DEVICE void combine(bool is_sum, Partial *partial, uint lane, ulong value, uint holder) {
#if HAS_F64
    if (is_sum) partial->value[lane] = as_ulong(as_double(partial->value[lane]) + as_double(value));
#endif
    if (!is_sum && value > partial->value[lane]) partial->value[lane] = value, partial->holder[lane] = holder;
}

DEVICE void fold(const Reduce *job, Number type, bool is_sum, GLOBAL const void *features, GLOBAL const uint *members,
                 uint column, uint start, uint end, Partial *partial) {
    UNROLL for (uint k = 0; k < LANES; k++) partial->value[k] = 0, partial->holder[k] = members[start];
    for (uint i = start; i < end; i += DEPTH) {
        uint member[DEPTH];
        ulong bits[DEPTH][LANES];
        UNROLL for (uint n = 0; n < DEPTH; n++) member[n] = members[min(i + n, end - 1)];
        UNROLL for (uint n = 0; n < DEPTH; n++) load_row(job, type, features, member[n], column, bits[n]);
        UNROLL for (uint n = 0; n < DEPTH; n++) {
            if (i + n >= end) break;
            UNROLL for (uint k = 0; k < LANES; k++) {
                ulong value = key_of(type, opposite(job, type, bits[n][k]));
#if HAS_F64
                if (is_sum) value = as_ulong(widened(type, bits[n][k]));
#endif
                combine(is_sum, partial, k, value, member[n]);
            }
        }
    }
}

// Sums, and the usual type, get loops of their own.
DEVICE void reduce_run(const Reduce *job, GLOBAL const void *features, GLOBAL const uint *members, uint column,
                       uint start, uint end, Partial *partial) {
    Number f32 = {4, 23, 1};
    end = min(end, start + SUM_RUN);
    if (type_of(job).fraction_bits != 23) fold(job, job->number, adds(job), features, members, column, start, end, partial);
    else if (adds(job)) fold(job, f32, true, features, members, column, start, end, partial);
    else fold(job, f32, false, features, members, column, start, end, partial);
}

KERNEL reduce_later_runs(Reduce job, GLOBAL const void *features, GLOBAL const uint *members,
                         GLOBAL const long *splits, ulong count, GLOBAL ulong *partials,
                         OPTIONAL GLOBAL uint *partial_holders) {
    FOR_EACH(i, count) {
        uint groups = job.columns / LANES, position = (uint)(i / groups) * SUM_RUN;
        uint list = row_of(splits, job.lists, position, job.members);
        uint first = (uint)splits[list], end = (uint)splits[list + 1];
        uint start = position + first % SUM_RUN;
        if (start == first || start >= end) continue;
        Partial partial;
        reduce_run(&job, features, members, (uint)(i % groups) * LANES, start, end, &partial);
        UNROLL for (uint k = 0; k < LANES; k++) {
            partials[i * LANES + k] = partial.value[k];
            if (partial_holders) partial_holders[i * LANES + k] = partial.holder[k];
        }
    }
}

DEVICE ulong finished(const Reduce *job, ulong value, uint members) {
    Number type = type_of(job);
#if HAS_F64
    if (job->reduction == REDUCTION_MEAN) return narrowed(type, as_double(value) / (double)members);
    if (job->reduction == REDUCTION_SUM) return narrowed(type, as_double(value));
#endif
    return canonical_bits(type, opposite(job, type, bits_of_key(type, value)));
}

// Given `partial_holders`, each of `rows` is instead the member that holds the extreme.
KERNEL reduce_lists(Reduce job, GLOBAL const void *features, GLOBAL const uint *members,
                    GLOBAL const long *splits, GLOBAL const ulong *partials,
                    OPTIONAL GLOBAL const uint *partial_holders, ulong count, GLOBAL void *rows) {
    FOR_EACH(i, count) {
        uint groups = job.columns / LANES, list = (uint)(i / groups), column = (uint)(i - (ulong)list * groups) * LANES;
        uint first = (uint)splits[list], end = (uint)splits[list + 1];
        ulong bits[LANES] = {0};
        if (first < end && job.reduction == REDUCTION_FIRST) {
            load_row(&job, type_of(&job), features, members[first], column, bits);
        } else if (first < end) {
            Partial partial;
            reduce_run(&job, features, members, column, first, end, &partial);
            for (uint start = first + SUM_RUN; start < end; start += SUM_RUN) {
                ulong at = (ulong)(start / SUM_RUN) * job.columns + column;
                UNROLL for (uint k = 0; k < LANES; k++) {
                    combine(adds(&job), &partial, k, partials[at + k], partial_holders ? partial_holders[at + k] : 0);
                }
            }
            UNROLL for (uint k = 0; k < LANES; k++) {
                bits[k] = partial_holders ? partial.holder[k] : finished(&job, partial.value[k], end - first);
            }
        }
#if VECTORS
        ((GLOBAL uint4 *)rows)[i] = make_uint4((uint)bits[0], (uint)bits[1], (uint)bits[2], (uint)bits[3]);
#else
        store_bits(rows, i, partial_holders ? 4 : job.number.size, bits[0]);
#endif
    }
}
