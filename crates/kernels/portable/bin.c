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
DEVICE uint2 touched_bins(Axis axis, uint size, float inverse, float position, float radius) {
    float low = position - radius, high = position + radius;
    // Ends that lie on the image, and well away from the bins' edges, need no test.
    float from = pixel_at(axis, low) + 0.5f, to = pixel_at(axis, high) + 0.5f;
    const float margin = 0.0625f;
    uint lowest = (uint)(fmax(from - margin, 0.0f) * inverse), highest = (uint)(fmax(to + margin, 0.0f) * inverse);
    bool clear = lowest == (uint)(fmax(from + margin, 0.0f) * inverse) && highest == (uint)(fmax(to - margin, 0.0f) * inverse);
    if (clear && from > margin && to < (float)axis.pixels) return make_uint2(lowest, highest + 1 - lowest);
    uint bins = bin_count(axis, size);
    uint first = min((uint)(pixel_at(axis, low) + 1.0f) / size, bins);
    while (first > 0 && low <= bin_high(axis, size, first - 1)) first--;
    while (first < bins && !(low <= bin_high(axis, size, first))) first++;
    uint end = min((uint)(pixel_at(axis, high) + 1.0f) / size + 1, bins);
    while (end > 0 && !(bin_low(axis, size, end - 1) < high)) end--;
    while (end < bins && bin_low(axis, size, end) < high) end++;
    return make_uint2(first, max(end, first) - first);
}

// Gives each point the records before it in its block, and its first bin and the bins in one of its rows.
// `inverse` is 1 / size. `sums` gets two arrays: the low and the high word of each block's number of records.
KERNEL bin_measure(Scene scene, GLOBAL const float *points, OPTIONAL GLOBAL const float *radii,
                   OPTIONAL GLOBAL const long *batch, uint size, float inverse, uint bins_x, uint bins_y,
                   GLOBAL uint *offsets, GLOBAL uint2 *boxes, GLOBAL uint *sums, SCALAR(LeftOut, left_out)) {
    SHARED uint sum;
    SHARED ulong scratch[SCAN_SCRATCH];
    uint i = BLOCK * THREADS + THREAD, cause = KEPT, count = 0;
    Disc disc;
    if (i < scene.points && (cause = load_disc(&scene, points, radii, i, &disc)) == KEPT) {
        uint2 x = touched_bins(scene.x, size, inverse, disc.x, disc.radius);
        uint2 y = touched_bins(scene.y, size, inverse, disc.y, disc.radius);
        boxes[i] = make_uint2((row_of(batch, scene.clouds, i, scene.points) * bins_y + y.x) * bins_x + x.x, x.y);
        count = x.y * y.y;
    }
    ulong total;
    offsets[i] = (uint)block_scan64(count, scratch, &total);
    if (THREAD < 2) sums[THREAD * BLOCKS + BLOCK] = (uint)(total >> 32 * THREAD);
    count_left_out(AT(left_out), cause, &sum);
}

// A block shares its points' records out among its threads.
KERNEL bin_records(GLOBAL const long *starts, GLOBAL const uint *offsets, GLOBAL const uint2 *boxes,
                   uint bins_x, GLOBAL uint *keys, GLOBAL uint *owners) {
    SHARED uint before[THREADS];
    before[THREAD] = offsets[BLOCK * THREADS + THREAD];
    uint first = (uint)starts[BLOCK], total = (uint)starts[BLOCK + 1] - first;
    BARRIER();
    for (uint n = THREAD; n < total; n += THREADS) {
        uint owner = owner_of(before, n), place = n - before[owner], point = BLOCK * THREADS + owner;
        uint2 box = boxes[point];
        keys[first + n] = box.x + place / box.y * bins_x + place % box.y;
        owners[first + n] = point;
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
