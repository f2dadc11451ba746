// The gradients of world points and of their cameras.
//
// Variants: F64

#include "cameras.h"
#include "sums.h"

typedef struct {
    Seen seen;
    real given[3];      // the gradient of the projected point
    real posed[3];      // that of the point in the camera's frame
} Pull;

// Says whether the row has any gradient. One that has none may not be finite.
DEVICE bool pull_back(const Projection *job, GLOBAL const Camera *camera, GLOBAL const real *points, uint point,
                      GLOBAL const float *gradient, uint row, Pull *pull) {
    UNROLL for (uint axis = 0; axis < 3; axis++) pull->given[axis] = gradient[3ul * row + axis];
    see(job, camera, points, point, &pull->seen);
    UNROLL for (uint axis = 0; axis < 2; axis++) {
        real scaled = pull->given[axis] * real_from_bits(camera->scale[axis]);
        pull->posed[axis] = camera->perspective ? scaled / pull->seen.posed[2] : scaled;
    }
    real outward = pull->posed[0] * pull->seen.across[0] + pull->posed[1] * pull->seen.across[1];
    pull->posed[2] = camera->perspective ? pull->given[2] - outward : pull->given[2];
    return pull->given[0] != 0 || pull->given[1] != 0 || pull->given[2] != 0;
}

DEVICE real element(const real *values, uint axis) {
    return axis == 0 ? values[0] : axis == 1 ? values[1] : values[2];
}

// Each point has a list of the cameras that see it.
KERNEL point_gradients(Sums sums, GLOBAL double *partials, Projection job, GLOBAL const Camera *cameras,
                       GLOBAL const long *splits, GLOBAL const real *points, GLOBAL const float *gradient,
                       GLOBAL real *totals) {
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, 0, i, &run)) continue;
        for (uint entry = run.first; entry < run.end; entry++) {
            uint number = job.shares_points ? entry - run.list * sums.width : row_of(splits, job.cameras, run.list, job.rows);
            uint row = job.shares_points ? number * job.points + run.list : run.list;
            Pull pull;
            if (!pull_back(&job, cameras + number, points, run.list, gradient, row, &pull)) continue;
            GLOBAL const ulong *m = cameras[number].pose + run.column;
            run.sum[0] += (real_from_bits(m[0]) * pull.posed[0] + real_from_bits(m[4]) * pull.posed[1]) +
                          real_from_bits(m[8]) * pull.posed[2];
        }
        if (end_run(&sums, &run, partials)) store_sums(&sums, &run, totals);
    }
}

// Each camera has a list of its rows, and 16 columns: its pose, then fx, fy, cx and cy.
KERNEL camera_gradients(Sums sums, GLOBAL double *partials, Projection job, GLOBAL const Camera *cameras,
                        GLOBAL const long *splits, GLOBAL const real *points, GLOBAL const float *gradient,
                        GLOBAL real *poses, GLOBAL real *intrinsics) {
    FOR_EACH_RUN(i, sums) {
        Run run;
        if (!begin_run(&sums, splits, i, &run)) continue;
        GLOBAL const Camera *camera = cameras + run.list;
        uint line = run.column / 4, place = run.column % 4;
        for (uint row = run.first; row < run.end; row++) {
            Pull pull;
            bool has_any = pull_back(&job, camera, points, point_of(&job, run.list, row), gradient, row, &pull);
            real of_pose = element(pull.posed, line) * (place < 3 ? element(pull.seen.world, place) : 1);
            real of_lens = element(pull.given, place % 2) * (place == 0 ? pull.seen.across[0] : place == 1 ? pull.seen.across[1] : 1);
            run.sum[0] += !has_any ? 0 : line < 3 ? of_pose : of_lens * real_from_bits(camera->per_pixel);
        }
        if (!end_run(&sums, &run, partials)) continue;
        real total = canonical((real)run.sum[0]);
        if (line < 3) poses[12ul * run.list + run.column] = total;
        else intrinsics[4ul * run.list + place] = total;
    }
}
