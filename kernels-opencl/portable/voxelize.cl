// The steps of voxelize that do not depend on the points' type.

// Decodes the cells of runs of sorted keys: of the runs `sources`, or of all.
KERNEL voxelize_coords(Grid grid, __global const uint *keys, __global const long *run_starts,
                       __global const uint *sources, uint count, uint reversed,
                       __global int *coords) {
    FOR_EACH(voxel, count) {
        __global const uint *key = keys + run_starts[sources ? sources[voxel] : voxel];
        ulong pending = *key;
        uint filled = grid.first_word_bits;
        UNROLL for (uint axis = 0; axis < 8; axis++) {
            if (axis >= grid.axes) break;
            uint bits = grid.bits[axis], column = reversed ? grid.axes - 1 - axis : axis;
            uint offset;
            if (grid.linear) {
                offset = (uint)pending % (grid.last[axis] + 1);
                pending = (uint)pending / (grid.last[axis] + 1);
            } else {
                if (filled < bits) {
                    key += grid.points;
                    pending |= (ulong)*key << filled;
                    filled += 32;
                }
                offset = (uint)(pending & ((1ul << bits) - 1));
                pending >>= bits;
                filled -= bits;
            }
            coords[voxel * grid.axes + column] = (int)(offset + (uint)grid.low[axis]);
        }
    }
}

KERNEL voxelize_first_points(__global const uint *points, __global const long *run_starts,
                             uint count, __global uint *first_points) {
    FOR_EACH(run, count) first_points[run] = points[run_starts[run]];
}

// One group caps each cloud's cells. Cloud `b` begins at cell `splits[b]` or, given the marks of the
// cells' first points, at the first cell of point `splits[b]`. One cloud needs no splits then.
KERNEL voxelize_cap_clouds(__global const long *splits, uint clouds, uint points,
                           __global const uint2 *marks, __global const long *tile_starts, uint cap,
                           __global long *capped, __global Report *report) {
    SHARED uint scratch[SCAN_SCRATCH];
    uint base = 0;
    for (uint first = 0; first < clouds; first += GROUP) {
        uint cloud = first + LID, cells = 0, total;
        if (cloud < clouds) {
            uint begin = splits ? (uint)splits[cloud] : 0;
            uint end = splits ? (uint)splits[cloud + 1] : points;
            cells = marks ? marks_before(marks, tile_starts, end) -
                                marks_before(marks, tile_starts, begin)
                          : end - begin;
        }
        uint start = base + group_scan(min(cells, cap), scratch, &total);
        if (cloud < clouds) capped[cloud] = start;
        base += total;
    }
    if (LID == 0) {
        capped[clouds] = base;
        report->totals[0] = base;
    }
}

// Finds the run behind each kept voxel. `order` lists the runs as first seen; without it they stay.
KERNEL voxelize_select(__global const long *run_starts, __global const uint *order,
                       __global const long *cloud_runs, __global const long *capped, uint clouds,
                       uint count, uint cap, __global uint *sources, __global uint *run_to_voxel,
                       __global uint *counts, __global Report *report) {
    SHARED uint sum;
    uint selected = 0;
    FOR_EACH(voxel, count) {
        uint cloud = row_of(capped, clouds, (uint)voxel, count);
        uint place = (uint)(cloud_runs[cloud] - capped[cloud]) + (uint)voxel;
        uint run = order ? order[place] : place;
        uint members = (uint)(run_starts[run + 1] - run_starts[run]);
        sources[voxel] = run;
        run_to_voxel[run] = (uint)voxel;
        counts[voxel] = min(members, cap);
        selected += members;
    }
    report_sum(&report->selected, selected, &sum);
}

// Moves the sorted points into their voxels: lists that begin at `row_splits`, or rows of `cap`.
KERNEL voxelize_place(__global const uint2 *marks, __global const long *tile_starts,
                      __global const long *run_starts, __global const uint *points, uint records,
                      __global const uint *run_to_voxel, __global const long *row_splits, uint cap,
                      __global uint *members, __global uint *point_to_voxel) {
    FOR_EACH(i, records) {
        uint run = marks_before(marks, tile_starts, (uint)i + 1) - 1, voxel = run_to_voxel[run];
        if (voxel == NONE) continue;
        uint place = (uint)i - (uint)run_starts[run], point = points[i];
        if (point_to_voxel) point_to_voxel[point] = voxel;
        if (place < cap) members[(row_splits ? row_splits[voxel] : (long)voxel * cap) + place] = point;
    }
}

KERNEL voxelize_mark_firsts(__global const uint *table, __global const uint *slots, uint points,
                            __global uint2 *marks, __global uint *tile_counts) {
    SHARED uint scratch[MARK_SCRATCH];
    uint slot[MARK_ITEMS], flags = 0;
    UNROLL for (uint k = 0; k < MARK_ITEMS; k++) {
        slot[k] = MARK_ITEM(k) < points ? slots[MARK_ITEM(k)] : NONE;
    }
    UNROLL for (uint k = 0; k < MARK_ITEMS; k++) {
        flags |= (uint)((slot[k] != NONE ? table[slot[k]] : NONE) == MARK_ITEM(k)) << k;
    }
    store_marks(flags, marks, tile_counts, scratch);
}

// Numbers the hashed cells as first seen, and leaves each voxel's lowest points in order in its row
// of `members`. Each place keeps the least index that reaches it and passes the other one on, so the
// row does not depend on who arrives first.
KERNEL voxelize_assign(__global const uint *table, __global const uint *slots, uint points,
                       __global const uint2 *marks, __global const long *tile_starts,
                       __global const long *batch, uint clouds, __global const long *capped,
                       uint cap, __global uint *members, __global uint *point_to_voxel,
                       __global Report *report) {
    SHARED uint sum;
    uint i = GROUP_ID * GROUP + LID, voxel = NONE;
    if (i < points && slots[i] != NONE) {
        uint first = table[slots[i]], cloud = row_of(batch, clouds, i, points);
        uint number = marks_before(marks, tile_starts, first) + (uint)capped[cloud];
        if (batch) number -= marks_before(marks, tile_starts, (uint)batch[cloud]);
        if (number < capped[cloud + 1]) {
            voxel = number;
            __global uint *row = members + (ulong)voxel * cap;
            if (i == first) {
                row[0] = i;
            } else if (cap > 1 && i < peek32(row + cap - 1)) {
                uint moving = i;
                for (uint place = 1; place < cap && moving != NONE; place++) {
                    if (moving > peek32(row + place)) continue;
                    moving = max(moving, atomic_min(row + place, moving));
                }
            }
        }
    }
    if (i < points) point_to_voxel[i] = voxel;
    report_sum(&report->selected, voxel != NONE, &sum);
}

// Copies the members' rows, and counts them. Strides and `row_words` are in 32-bit words, of which
// an element has `1 << element_shift`. `by_blocks` says that rows are whole aligned 16-byte blocks.
KERNEL voxelize_pad(__global const uint *points, long row_stride, long column_stride, uint row_words,
                    uint element_shift, uint by_blocks, __global const uint *members, ulong rows,
                    uint cap, __global uint *voxels, __global uint *counts, __global Report *report) {
    SHARED uint sum;
    uint stored = 0;
    FOR_EACH(row, rows) {
        uint point = members[row];
        bool present = point != NONE;
        __global const uint *from = points + (present ? point : 0) * row_stride;
        __global uint *to = voxels + row * row_words;
        if (by_blocks) {
            for (uint block = 0; block < row_words / 4; block++) {
                ((__global uint4 *)to)[block] =
                    present ? ((__global const uint4 *)from)[block] : make_uint4(0, 0, 0, 0);
            }
        } else {
            for (uint word = 0; word < row_words; word++) {
                long source = (word >> element_shift) * column_stride + (word & element_shift);
                to[word] = present ? from[source] : 0;
            }
        }
        if (!present) continue;
        ulong voxel = row / cap;
        uint count = (uint)(row - voxel * cap) + 1;
        if (count == cap || members[row + 1] == NONE) counts[voxel] = count;
        stored++;
    }
    report_sum(&report->stored, stored, &sum);
}
