// What invert needs around its sort by target.

#include "rows.h"

DEVICE long load_index(GLOBAL const void *indices, Flag wide, ulong i) {
    return wide ? ((GLOBAL const long *)indices)[i] : ((GLOBAL const int *)indices)[i];
}

// Checks the splits, and gives each entry its row. Nothing is addressed with a split's value.
KERNEL invert_rows(GLOBAL const long *splits, uint rows, uint entries, GLOBAL uint *entry_rows,
                   SCALAR(uint, fault)) {
    FOR_EACH(i, (ulong)rows + 1) if (is_bad_split(splits, i, rows, entries)) note_fault(AT(fault), (uint)i);
    FOR_EACH(vector, (entries + 3) / 4) {
        uint first = (uint)vector * 4, row[4];
        row[0] = row_of(splits, rows, first, entries);
        bool one_row = rows <= 1 || splits[row[0] + 1] > first + 3;
        UNROLL for (uint k = 1; k < 4; k++) {
            row[k] = one_row ? row[0] : row_near(splits, rows, first + k, row[k - 1]);
        }
        ((GLOBAL uint4 *)entry_rows)[vector] = make_uint4(row[0], row[1], row[2], row[3]);
    }
}

KERNEL invert_narrow(GLOBAL const ulong *indices, uint entries, GLOBAL uint *keys) {
    FOR_EACH(i, entries) keys[i] = indices[i] < NONE ? (uint)indices[i] : NONE;
}

KERNEL invert_widen(GLOBAL const uint *rows, uint entries, GLOBAL long *wide) {
    FOR_EACH(i, entries) wide[i] = rows[i];
}

// Runs only if the sort dropped entries: all of those must be padding.
KERNEL invert_check(GLOBAL const void *indices, Flag wide, uint entries, uint targets,
                    Flag has_padding, long padding, SCALAR(uint, fault)) {
    FOR_EACH(i, entries) {
        long index = load_index(indices, wide, i);
        if ((ulong)index >= targets && !(has_padding && index == padding)) {
            note_fault(AT(fault), (uint)i);
        }
    }
}
