// Binning discs: one record for each point and bin, in the points' order, for a stable sort.

#include "discs.h"
#include "rows.h"

DEVICE float bin_low(Axis axis, uint size, uint bin) {
    return centre(axis, bin * size) - axis.half_span / (float)axis.pixels;
}

DEVICE float bin_high(Axis axis, uint size, uint bin) {
    return centre(axis, (bin + 1) * size - 1) + axis.half_span / (float)axis.pixels;
}

DEVICE uint bin_count(Axis axis, uint size) {
    return (axis.pixels + size - 1) / size;
}

// The first bin and the number of bins. Both ends of the bins ascend, so stepping from an estimate
// until the exact test turns finds them.
DEVICE uint2 touched_bins(Axis axis, uint size, float position, float radius) {
    float low = position - radius, high = position + radius;
    uint bins = bin_count(axis, size);
    uint first = min((uint)(pixel_at(axis, low) + 1.0f) / size, bins);
    while (first > 0 && low <= bin_high(axis, size, first - 1)) first--;
    while (first < bins && !(low <= bin_high(axis, size, first))) first++;
    uint end = min((uint)(pixel_at(axis, high) + 1.0f) / size + 1, bins);
    while (end > 0 && !(bin_low(axis, size, end - 1) < high)) end--;
    while (end < bins && bin_low(axis, size, end) < high) end++;
    return make_uint2(first, max(end, first) - first);
}

// Gives each point its number of bins, and its first bin and the bins in one of its rows.
KERNEL bin_measure(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                   OPTIONAL GLOBAL const long *batch, uint size, GLOBAL uint *counts,
                   GLOBAL uint2 *boxes, SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    uint i = BLOCK * THREADS + THREAD, cause = KEPT;
    if (i < scene.points) {
        Disc disc;
        uint count = 0;
        cause = load_disc(&scene, points, radii, i, &disc);
        if (cause == KEPT) {
            uint2 x = touched_bins(scene.x, size, disc.x, disc.radius);
            uint2 y = touched_bins(scene.y, size, disc.y, disc.radius);
            uint row = row_of(batch, scene.clouds, i, scene.points) * bin_count(scene.y, size) + y.x;
            boxes[i] = make_uint2(row * bin_count(scene.x, size) + x.x, x.y);
            count = x.y * y.y;
        }
        counts[i] = count;
    }
    count_left_out(AT(left_out), cause, &sum);
}

// One thread for each record, so that a huge disc is shared out.
KERNEL bin_records(GLOBAL const long *starts, GLOBAL const uint2 *boxes, uint points, uint records,
                   uint bins_x, GLOBAL uint *keys, GLOBAL uint *owners) {
    FOR_EACH(i, records) {
        uint point = row_of(starts, points, (uint)i, records), place = (uint)i - (uint)starts[point];
        uint2 box = boxes[point];
        keys[i] = box.x + place / box.y * bins_x + place % box.y;
        owners[i] = point;
    }
}

KERNEL bin_fullest(GLOBAL const long *splits, uint bins, SCALAR(uint, most)) {
    uint fullest = 0;
    FOR_EACH(bin, bins) fullest = max(fullest, (uint)(splits[bin + 1] - splits[bin]));
    if (fullest > load_relaxed(AT(most))) atomic_max(AT(most), fullest);
}

KERNEL bin_pad(GLOBAL const uint *points, GLOBAL const long *splits, uint slots, ulong count,
               GLOBAL uint *padded) {
    FOR_EACH(i, count) {
        ulong bin = i / slots;
        long source = splits[bin] + (long)(i - bin * slots);
        padded[i] = source < splits[bin + 1] ? points[source] : NONE;
    }
}
