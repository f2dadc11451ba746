// Filling, copying and gathering elements of any type.

#include "common.h"

// Allocations are padded to whole 16-byte vectors. It also zeroes a call's status block.
KERNEL fill(GLOBAL void *to, ulong vectors, uint value, OPTIONAL GLOBAL uint4 *status, uint status_vectors) {
    FOR_EACH(i, status_vectors) status[i] = make_uint4(0, 0, 0, 0);
    FOR_EACH(i, vectors) ((GLOBAL uint4 *)to)[i] = make_uint4(value, value, value, value);
}

DEVICE void copy_element(GLOBAL const void *from, long source, GLOBAL void *to, ulong target,
                         uint size) {
    if (size == 4) ((GLOBAL uint *)to)[target] = ((GLOBAL const uint *)from)[source];
    else if (size == 8) ((GLOBAL ulong *)to)[target] = ((GLOBAL const ulong *)from)[source];
    else if (size == 2) ((GLOBAL ushort *)to)[target] = ((GLOBAL const ushort *)from)[source];
    else ((GLOBAL uchar *)to)[target] = ((GLOBAL const uchar *)from)[source];
}

KERNEL pack(GLOBAL const void *from, Layout layout, ulong count, uint size, GLOBAL void *to) {
    FOR_EACH(i, count) {
        ulong rest = i;
        long source = 0;
        UNROLL for (int axis = 3; axis >= 0; axis--) {
            ulong next = rest / layout.shape[axis];
            source += (long)(rest - next * layout.shape[axis]) * layout.strides[axis];
            rest = next;
        }
        copy_element(from, source, to, i, size);
    }
}

KERNEL gather(GLOBAL const void *rows, long row_stride, long column_stride, uint columns, uint size,
              GLOBAL const uint *indices, ulong count, GLOBAL void *to) {
    FOR_EACH(i, count) {
        ulong row = i / columns;
        long source = indices[row] * row_stride + (long)(i - row * columns) * column_stride;
        copy_element(rows, source, to, i, size);
    }
}

KERNEL check_indices(GLOBAL const uint *indices, uint count, uint limit, SCALAR(uint, fault)) {
    FOR_EACH(i, count) if (indices[i] >= limit) note_fault(AT(fault), (uint)i);
}

// Fetches an offending element for the error message.
KERNEL fetch_element(GLOBAL const void *array, ulong position, uint size,
                     SCALAR(Fetched, fetched)) {
    if (THREAD != 0) return;
    copy_element(array, position, &AT(fetched)->value, 0, size);
    if (position) copy_element(array, position - 1, &AT(fetched)->before, 0, size);
}
