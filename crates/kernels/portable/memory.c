// Filling, copying and gathering elements of any type.

#include "numbers.h"

// Allocations are padded to whole 16-byte vectors. It also zeroes a call's status block.
KERNEL fill(GLOBAL void *to, ulong vectors, uint value, OPTIONAL GLOBAL uint4 *status, uint status_vectors) {
    FOR_EACH(i, status_vectors) status[i] = make_uint4(0, 0, 0, 0);
    FOR_EACH(i, vectors) ((GLOBAL uint4 *)to)[i] = make_uint4(value, value, value, value);
}

DEVICE void copy_element(GLOBAL const void *from, long source, GLOBAL void *to, ulong target,
                         uint size) {
    store_bits(to, target, size, load_bits(from, source, size));
}

// An array of five axes has the last four in `layout`.
KERNEL pack(GLOBAL const void *from, Layout layout, long outer_stride, ulong count, uint size, GLOBAL void *to) {
    FOR_EACH(i, count) {
        ulong rest = i;
        long source = 0;
        UNROLL for (int axis = 3; axis >= 0; axis--) {
            ulong next = rest / layout.shape[axis];
            source += (long)(rest - next * layout.shape[axis]) * layout.strides[axis];
            rest = next;
        }
        copy_element(from, source + (long)rest * outer_stride, to, i, size);
    }
}

// The index NONE gives a row of `filler`.
KERNEL gather(GLOBAL const void *rows, long row_stride, long column_stride, uint columns, uint size,
              GLOBAL const uint *indices, ulong filler, ulong count, GLOBAL void *to) {
    FOR_EACH(i, count) {
        ulong row = i / columns;
        long source = indices[row] * row_stride + (long)(i - row * columns) * column_stride;
        store_bits(to, i, size, indices[row] == NONE ? filler : load_bits(rows, source, size));
    }
}

// Each index must be from `least` up to `limit`. They have 64 bits if there is room to narrow them.
KERNEL check_indices(GLOBAL const void *indices, uint count, int least, uint limit, OPTIONAL GLOBAL uint *narrow,
                     SCALAR(uint, fault), SCALAR(uint, has_none)) {
    FOR_EACH(i, count) {
        long index = narrow ? ((GLOBAL const long *)indices)[i] : ((GLOBAL const int *)indices)[i];
        if (index < least || index >= limit) note_fault(AT(fault), (uint)i);
        if (index == -1) raise_to(AT(has_none), 1);
        if (narrow) narrow[i] = (uint)index;
    }
}

// Fetches an offending element for the error message.
KERNEL fetch_element(GLOBAL const void *array, ulong position, uint size,
                     SCALAR(Fetched, fetched)) {
    if (THREAD != 0) return;
    copy_element(array, position, &AT(fetched)->value, 0, size);
    if (position) copy_element(array, position - 1, &AT(fetched)->before, 0, size);
}

// The word that is at fault, if one is, for a call that does not wait to learn that.
KERNEL fetch_fault(GLOBAL const uint *words, SCALAR(const uint, fault), SCALAR(uint, word)) {
    if (THREAD == 0 && *AT(fault)) *AT(word) = words[~*AT(fault)];
}
