// The gradients of the points that were drawn.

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
        GLOBAL const float *gradient = run.column == 2 ? depth : distance2;
        Axis axis = run.column == 0 ? x : y;
        float here;
        load_lanes(points, strides, run.list, run.column, &here);
        for (uint entry = run.first; gradient && entry < run.end; entry++) {
            float given = gradient[positions ? positions[entry] : entry];
            uint line = pixels[entry] / (run.column == 0 ? 1 : x.pixels) % axis.pixels;
            run.sum[0] += run.column == 2 ? given : (2 * given) * (here - centre(axis, axis.pixels - 1 - line));
        }
        if (end_run(&sums, &run, partials)) store_sums(&sums, &run, totals);
    }
}
