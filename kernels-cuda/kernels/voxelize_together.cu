// Padded voxels in one launch whose blocks wait for one another between steps like those of
// `voxelize/hashed.rs`. A detector's sweep is so small that launches would be most of its time.
//
// Variants: F64, THREE_AXES, BY_KEY

#include "mailbox.cuh"
#include "numbering.cuh"

// There is room for `room` voxels. It posts their number and the fault, or without a mailbox pads all the room.
KERNEL_OF(TOGETHER_THREADS, TOGETHER_RESIDENT)
voxelize_together(Grid grid, Padding padding, const real *points, OPTIONAL const long *batch, uint share,
                  uint most_voxels, uint room, Flag reversed, uint *table, uint2 *bitmap, uint *block_counts,
                  uint *members, uint *voxels, int *coords, uint *counts, long *batch_splits,
                  uint *point_to_voxel, OPTIONAL uint4 *status, uint status_vectors, SCALAR(LeftOut, left_out),
                  SCALAR(uint, fault), SCALAR(uint, selected_points), SCALAR(uint, stored_points),
                  OPTIONAL ulong *mailbox) {
    SHARED Scan::TempStorage scan;
    SHARED uint block_starts[TOGETHER_THREADS + 1], sum;
    SHARED uint cloud_firsts[TOGETHER_THREADS + 1], cloud_starts[TOGETHER_THREADS + 1];
    auto all = cooperative_groups::this_grid();
    uint own = BLOCK * TOGETHER_THREADS + THREAD, step = BLOCKS * TOGETHER_THREADS, cap = padding.cap;
    cuda::std::conditional_t<BY_KEY, ByKey, FirstSeen> numbering{{grid, points, batch, share, table, bitmap, block_starts}};

    for (uint i = own; i < status_vectors; i += step) status[i] = make_uint4(0, 0, 0, 0);
    numbering.clear(own, step);
    Point ahead = load_point(&grid, points, own);
    all.sync();

    // Until the last step, `point_to_voxel` holds the name of each point's cell.
    uint causes = 0;
    for (uint i = own; i - LANE < grid.points; i += step) {
        Cell cell;
        uint cause = locate(&grid, &ahead, &cell);
        ahead = load_point(&grid, points, i + step);
        uint entered = numbering.enter(i, cell, i < grid.points && cause == KEPT);
        if (i >= grid.points) break;
        point_to_voxel[i] = entered;
        if (overflows(&grid, cause)) note_fault(fault, i);
        causes += cause;
    }
    count_left_out(left_out, causes, &sum);
    all.sync();

    uint total = numbering.count(point_to_voxel, scan);
    for (uint i = own; 4 * i < room * cap; i += step) ((uint4 *)members)[i] = make_uint4(NONE, NONE, NONE, NONE);
    if (THREAD == 0) block_counts[BLOCK] = total;
    all.sync();

    // Every block works out for itself where each block's and each cloud's voxels begin.
    Scan(scan).ExclusiveSum(THREAD < BLOCKS ? block_counts[THREAD] : 0, block_starts[THREAD], total);
    BARRIER();
    if (THREAD < grid.clouds) cloud_firsts[THREAD] = THREAD ? numbering.before_cloud(THREAD, total) : 0;
    if (THREAD == 0) cloud_firsts[grid.clouds] = total;
    BARRIER();
    uint kept = THREAD < grid.clouds ? min(cloud_firsts[THREAD + 1] - cloud_firsts[THREAD], most_voxels) : 0;
    Scan(scan).ExclusiveSum(kept, cloud_starts[THREAD], total);
    if (own < grid.clouds) batch_splits[own] = cloud_starts[own];
    if (own == 0) batch_splits[grid.clouds] = total;
    if (own < 2 && mailbox) post(mailbox, own, own ? *fault : total);
    BARRIER();
    uint selected = 0;
    for (uint i = own, next = i < grid.points ? point_to_voxel[i] : NONE; i - LANE < grid.points; i += step) {
        uint name = next;
        next = i + step < grid.points ? point_to_voxel[i + step] : NONE;
        uint streak = LANE - leader_of(__shfl_up_sync(WHOLE_WARP, name, 1) == name);
        if (name == NONE) continue;
        uint cloud = row_of(batch, grid.clouds, i, grid.points);
        uint number = numbering.names_below(name) - cloud_firsts[cloud], voxel = cloud_starts[cloud] + number;
        point_to_voxel[i] = number < most_voxels ? voxel : NONE;
        if (number >= most_voxels) continue;
        selected++;
        numbering.join(members + voxel * cap, cap, i, name, streak);
    }
    add_block_sum(selected_points, selected, &sum);
    all.sync();

    uint rows = mailbox ? total : room;
    uint stored = pad_slots(&padding, (const uint *)points, members, own, step, rows * cap, voxels, counts);
    for (uint voxel = own; voxel < rows; voxel += step) {
        Cell cell;
        locate_index(&grid, points, members[voxel * cap], &cell);
        FOR_AXES(axis, &grid) {
            coords[(ulong)voxel * grid.axes + column_of(&grid, axis, reversed)] = voxel < total ? coordinate(&grid, &cell, axis) : -1;
        }
    }
    add_block_sum(stored_points, stored, &sum);
}
