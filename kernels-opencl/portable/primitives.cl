// Fill, copy, gather, scan, and the kernels on runs of equal sorted keys.

// Allocations are padded to whole 16-byte blocks.
KERNEL fill(__global uint4 *blocks, ulong count, uint value) {
    FOR_EACH(i, count) blocks[i] = make_uint4(value, value, value, value);
}

DEVICE void copy_element(__global const uchar *from, long source, __global uchar *to, ulong target,
                         uint size) {
    if (size == 4) ((__global uint *)to)[target] = ((__global const uint *)from)[source];
    else if (size == 8) ((__global ulong *)to)[target] = ((__global const ulong *)from)[source];
    else if (size == 2) ((__global ushort *)to)[target] = ((__global const ushort *)from)[source];
    else to[target] = from[source];
}

typedef struct {
    ulong shape[4];
    long strides[4];
} Layout;

KERNEL pack(__global const uchar *from, Layout layout, ulong count, uint size, __global uchar *to) {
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

KERNEL gather(__global const uchar *rows, long row_stride, long column_stride, uint columns,
              uint size, __global const uint *indices, ulong count, __global uchar *to) {
    FOR_EACH(i, count) {
        ulong row = i / columns;
        long source = indices[row] * row_stride + (long)(i - row * columns) * column_stride;
        copy_element(rows, source, to, i, size);
    }
}

KERNEL check_indices(__global const uint *indices, uint count, uint limit, __global Report *report) {
    FOR_EACH(i, count) if (indices[i] >= limit) report_first(&report->bad, (uint)i);
}

// Fetches an offending element for the error message.
KERNEL report_element(__global const uchar *array, ulong position, uint size,
                      __global Report *report) {
    if (LID != 0) return;
    copy_element(array, position, (__global uchar *)&report->value, 0, size);
    if (position) copy_element(array, position - 1, (__global uchar *)&report->before, 0, size);
}

// The scan takes several arrays of `count` values, each cut into `chunks` chunks of one group.
KERNEL scan_sums(__global const uint *values, uint count, uint chunks, uint chunk_size,
                 __global ulong *sums) {
    SHARED ulong scratch[SCAN_SCRATCH];
    values += (ulong)(GROUP_ID / chunks) * count;
    uint first = GROUP_ID % chunks * chunk_size, end = min(first + chunk_size, count);
    ulong sum = 0, total;
    for (uint i = first + LID; i < end; i += GROUP) sum += values[i];
    group_scan64(sum, scratch, &total);
    if (LID == 0) sums[GROUP_ID] = total;
}

// Gives `count + 1` starts for each array. `sums` is not read if there is one chunk.
KERNEL scan_starts(__global const uint *values, uint count, uint chunks, uint chunk_size,
                   __global const ulong *sums, __global ulong *starts, __global Report *report) {
    SHARED ulong scratch[SCAN_SCRATCH];
    uint array = GROUP_ID / chunks, chunk = GROUP_ID % chunks;
    values += (ulong)array * count;
    starts += (ulong)array * (count + 1);
    ulong earlier = 0, base;
    for (uint i = LID; i < chunk; i += GROUP) earlier += sums[array * chunks + i];
    group_scan64(earlier, scratch, &base);

    uint end = min((chunk + 1) * chunk_size, count);
    for (uint tile = chunk * chunk_size; tile < end; tile += GROUP * ITEMS) {
        uint first = tile + LID * ITEMS, own[ITEMS];
        ulong sum = 0, total;
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            own[k] = first + k < end ? values[first + k] : 0;
            sum += own[k];
        }
        ulong start = base + group_scan64(sum, scratch, &total);
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            if (first + k < end) starts[first + k] = start;
            start += own[k];
        }
        base += total;
    }
    if (LID == 0 && chunk == chunks - 1) {
        starts[count] = base;
        report->totals[array] = base;
    }
}

// Marks the elements other than NONE among every `stride`th word.
KERNEL mark_present(__global const uint *words, uint stride, uint count, __global uint2 *marks,
                    __global uint *tile_counts) {
    SHARED uint scratch[MARK_SCRATCH];
    uint flags = 0;
    UNROLL for (uint k = 0; k < MARK_ITEMS; k++) {
        uint i = MARK_ITEM(k);
        flags |= (uint)((i < count ? words[(ulong)i * stride] : NONE) != NONE) << k;
    }
    store_marks(flags, marks, tile_counts, scratch);
}

// Lists the marked positions, or the elements there among every `stride`th of `words`.
KERNEL list_marked(__global const uint2 *marks, __global const long *tile_starts,
                   __global const uint *words, uint stride, __global uint *list) {
    uint first = (uint)tile_starts[GROUP_ID], count = (uint)tile_starts[GROUP_ID + 1] - first;
    for (uint n = LID; n < count; n += GROUP) {
        uint position = nth_mark(marks, n);
        list[first + n] = words ? words[(ulong)position * stride] : position;
    }
}

// Sorts the records of each small cloud by counting, for each, the ones that come before it. The first
// word of a key has the cell and the second the cloud. `marks` has the records that are kept.
KERNEL sort_small_clouds(__global const uint *keys, __global const uint *scores, uint count,
                         __global const long *batch, __global const uint2 *marks,
                         __global const long *tile_starts, __global uint *sorted_keys,
                         __global uint *points, __global uint *sorted_scores,
                         __global Report *report) {
    uint i = GROUP_ID * GROUP + LID;
    if (i == 0) report->sorted = marks_before(marks, tile_starts, count);
    if (i >= count || keys[i] == NONE) return;
    uint key = keys[i], cloud = keys[count + i];
    uint first = (uint)batch[cloud], end = (uint)batch[cloud + 1];
    uint place = marks_before(marks, tile_starts, first);
    _Pragma("unroll 8") for (uint j = first; j < end; j++) place += keys[j] < key + (j < i);
    sorted_keys[place] = key;
    sorted_keys[count + place] = cloud;
    points[place] = i;
    if (scores) sorted_scores[place] = scores[i];
}

// Marks the first record of each run of equal keys.
KERNEL mark_runs(__global const uint *keys, uint key_words, uint capacity,
                 __global const Report *report, __global uint2 *marks, __global uint *tile_counts) {
    SHARED uint scratch[MARK_SCRATCH];
    uint count = report->sorted, flags = MARK_ITEM(0) == 0 && count > 0;
    for (uint word = 0; word < key_words && count > 0; word++, keys += capacity) {
        UNROLL for (uint k = 0; k < MARK_ITEMS; k++) {
            uint i = min(MARK_ITEM(k), count - 1);
            flags |= (uint)((keys[i] != keys[i - (i > 0)]) & (MARK_ITEM(k) < count)) << k;
        }
    }
    store_marks(flags, marks, tile_counts, scratch);
}

KERNEL run_splits(__global const uint2 *marks, __global const long *tile_starts, uint records,
                  __global long *splits) {
    uint first = (uint)tile_starts[GROUP_ID], count = (uint)tile_starts[GROUP_ID + 1] - first;
    for (uint n = LID; n < count; n += GROUP) splits[first + n] = nth_mark(marks, n);
    if (LID == 0 && GROUP_ID == GROUPS - 1) splits[first + count] = records;
}

KERNEL label_runs(__global const uint2 *marks, __global const long *tile_starts,
                  __global const uint *points, uint records, __global uint *point_to_run) {
    FOR_EACH(i, records) point_to_run[points[i]] = marks_before(marks, tile_starts, (uint)i + 1) - 1;
}

// Where each value of `key >> shift` from 0 to `last` begins among the sorted records.
KERNEL key_splits(__global const uint *keys, __global const Report *report, uint shift, uint last,
                  __global long *splits) {
    FOR_EACH(key, (ulong)last + 1) {
        uint low = 0, high = report->sorted;
        while (low < high) {
            uint middle = low + (high - low) / 2;
            if (keys[middle] >> shift < key) low = middle + 1; else high = middle;
        }
        splits[key] = low;
    }
}

// Where each cloud begins among `count` cells in key order. Cell `i` has the point
// `points[run_starts[i]]`, or `points[i]` without `run_starts`.
KERNEL cloud_splits(__global const uint *points, __global const long *run_starts, uint count,
                    __global const long *batch, uint clouds, __global long *splits) {
    FOR_EACH(cloud, (ulong)clouds + 1) {
        uint low = cloud == clouds ? count : 0, high = cloud == 0 ? 0 : count;
        while (low < high) {
            uint middle = low + (high - low) / 2;
            uint point = points[run_starts ? run_starts[middle] : middle];
            if (point < batch[cloud]) low = middle + 1; else high = middle;
        }
        splits[cloud] = low;
    }
}
