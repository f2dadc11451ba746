// The gradients of the points that were drawn.

#define LANES 3
#include "discs.h"
#include "sums.h"

// Each point has a list of its `pixels`. An entry's gradients are at its place in `positions`, if any.
KERNEL rasterize_gradients(Sums sums, GLOBAL const long *splits, GLOBAL double *partials, Axis x, Axis y,
                           GLOBAL const float *points, Strides strides, GLOBAL const uint *pixels,
                           OPTIONAL GLOBAL const uint *positions, OPTIONAL GLOBAL const float *depth,
                           OPTIONAL GLOBAL const float *distance2, GLOBAL float *totals) {
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, splits, i, &run)) continue;
        float here[3];
        load_lanes(points, strides, run.list, 0, here);
        for (uint entry = run.first; entry < run.end; entry++) {
            uint slot = positions ? positions[entry] : entry, pixel = pixels[entry], line = pixel / x.pixels;
            if (depth) run.sum[2] += depth[slot];
            if (!distance2) continue;
            uint row = line < y.pixels ? line : line % y.pixels, column = pixel - line * x.pixels;
            run.sum[0] += (2 * distance2[slot]) * (here[0] - centre(x, x.pixels - 1 - column));
            run.sum[1] += (2 * distance2[slot]) * (here[1] - centre(y, y.pixels - 1 - row));
        }
        if (end_run(&sums, &run, partials)) store_sums(&sums, &run, totals);
    }
}
