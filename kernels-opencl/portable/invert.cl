// What invert needs around its sort by target.

DEVICE long load_index(__global const int *indices, uint wide, ulong i) {
    return wide ? ((__global const long *)indices)[i] : indices[i];
}

// Checks the splits, and gives each entry its row. Nothing is addressed with a split's value.
KERNEL invert_rows(__global const long *splits, uint rows, uint entries, __global uint4 *entry_rows,
                   __global Report *report) {
    FOR_EACH(i, (ulong)rows + 1) {
        long split = splits[i];
        bool ordered = i == 0 ? split == 0 : split >= splits[i - 1];
        if (!ordered || split > entries || (i == rows && split != entries)) {
            report_first(&report->bad_split, (uint)i);
        }
    }
    FOR_EACH(block, (entries + 3) / 4) {
        uint first = (uint)block * 4, row[4];
        row[0] = row_of(splits, rows, first, entries);
        bool one_row = rows <= 1 || splits[row[0] + 1] > first + 3;
        UNROLL for (uint k = 1; k < 4; k++) {
            row[k] = one_row ? row[0] : row_near(splits, rows, first + k, row[k - 1]);
        }
        entry_rows[block] = make_uint4(row[0], row[1], row[2], row[3]);
    }
}

KERNEL invert_narrow(__global const ulong *indices, uint entries, __global uint *keys) {
    FOR_EACH(i, entries) keys[i] = indices[i] < NONE ? (uint)indices[i] : NONE;
}

KERNEL invert_widen(__global const uint *rows, uint entries, __global long *wide) {
    FOR_EACH(i, entries) wide[i] = rows[i];
}

// Runs only if the sort dropped entries: all of those must be padding.
KERNEL invert_check(__global const int *indices, uint wide, uint entries, uint targets,
                    uint has_padding, long padding, __global Report *report) {
    FOR_EACH(i, entries) {
        long index = load_index(indices, wide, i);
        if ((ulong)index >= targets && !(has_padding && index == padding)) {
            report_first(&report->bad, (uint)i);
        }
    }
}
