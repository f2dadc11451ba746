//! Grouping points by cell: through a hash table for a detector's input, else by sorting.

mod hashed;
mod reduce;
mod sorted;

use pointmill_core::DType::{I32, I64};
use pointmill_core::exhaustive::Rule;
use pointmill_core::{AnyElement, DroppedCounts, PaddedJob, PaddedVoxels, Result, VoxelizeJob};

pub use reduce::reduce;
pub use sorted::lists;

use crate::Module::Voxelize;
use crate::backend::Path;
use crate::call::{Array, Call, NONE, NULL};
use crate::grid::{GriddedPoints, count_left_out};
use crate::primitives::Marks;

/// Beyond this many points the hash table leaves the cache, and sorting wins.
const MOST_HASHED_POINTS: usize = 8 << 20;
/// A point may be passed along a whole row of a voxel, so rows must be short.
const MOST_HASHED_SLOTS: usize = 64;

/// Voxels whose points are in rows of equal length, padded with `NONE`.
struct Slots {
    count: usize,
    members: Array,
    coords: Array,
    batch_splits: Array,
    point_to_voxel: Array,
}

fn grid_of<'a>(call: &'a Call<'a>, job: &'a VoxelizeJob<'_>) -> Result<GriddedPoints<'a>> {
    GriddedPoints::new(call, job.points(), job.grid(), job.batch(), Rule::First)
}

pub fn padded(call: &Call<'_>, job: &PaddedJob<'_>) -> Result<PaddedVoxels<AnyElement>> {
    let (groups, cap) = (job.groups(), job.slots());
    let mut grid = grid_of(call, groups)?;
    let hashed = groups.first_seen()
        && match call.forced {
            Some(path) => path == Path::Hashed,
            None => grid.count <= MOST_HASHED_POINTS && cap <= MOST_HASHED_SLOTS,
        };
    let Slots { count, members, coords, batch_splits, point_to_voxel } = match hashed {
        true => hashed::slots(call, groups, &grid, cap)?,
        false => sorted::slots(call, groups, &mut grid, cap)?,
    };

    let points = &grid.points;
    let shape = [count, cap, points.columns];
    let (voxels, counts) = (call.array(points.element_size, &shape)?, call.array(4, &[count])?);
    let words = points.element_size / 4;
    call.launch(
        Voxelize,
        "voxelize_pad",
        call.looping(count * cap),
        &[
            &points.memory,
            &(points.row_stride * words as i64),
            &(points.column_stride * words as i64),
            &((points.columns * words) as u32),
            &words.ilog2(),
            &u32::from(points.has_pieces_of(16)),
            &members,
            &((count * cap) as u64),
            &(cap as u32),
            &voxels,
            &counts,
            call.report()?,
        ],
    )?;
    Ok(job.result(
        voxels.shaped(groups.points().dtype(), &shape),
        coords.shaped(I32, &[count, grid.axes]),
        counts.shaped(I32, &[count]),
        batch_splits.shaped(I64, &[grid.clouds + 1]),
        point_to_voxel.shaped(I32, &[grid.count]),
        capped_counts(call, grid.count, None)?,
    ))
}

/// The dropped counts of a call that reported its `selected` points and, unless they are given,
/// its `stored` ones.
fn capped_counts(call: &Call<'_>, points: usize, stored: Option<usize>) -> Result<DroppedCounts> {
    call.dropped(move |report, dropped| {
        count_left_out(report, dropped);
        let selected = report.selected as usize;
        dropped.over_voxel_cap = points - dropped.total() - selected;
        dropped.over_point_cap = selected - stored.unwrap_or(report.stored as usize);
    })
}

/// Where each cloud's voxels begin once `max_voxels` applies. Reports their number.
///
/// `splits` count cells or, with the marks of the cells' first points, points.
fn cap_clouds(
    call: &Call<'_>,
    job: &VoxelizeJob<'_>,
    splits: &Option<Array>,
    firsts: Option<&Marks>,
) -> Result<Array> {
    let clouds = job.batch().clouds();
    let capped = call.array(8, &[clouds + 1])?;
    let marks =
        firsts.map(|marks| [&marks.bits, &marks.tile_starts].map(|array| Some(array.clone())));
    let [bits, tile_starts] = marks.as_ref().map_or([NULL; 2], <[_; 2]>::each_ref);
    call.launch(
        Voxelize,
        "voxelize_cap_clouds",
        1,
        &[
            splits,
            &(clouds as u32),
            &(job.points().shape()[0] as u32),
            bits,
            tile_starts,
            &job.max_voxels().map_or(NONE, |cap| cap as u32),
            &capped,
            call.report()?,
        ],
    )?;
    Ok(capped)
}
