//! Voxels from points that are sorted by cell: choose and order them, then write what was asked for.

use pointmill_core::{
    AnyElement, Buffer, Element, PaddedJob, PaddedVoxels, Result, VoxelizeJob, Voxels,
};

use super::selection::Selection;
use crate::copy::Flat;
use crate::cpu::Cpu;
use crate::grid::CellIndex;
use crate::parallel::for_each_segment;
use crate::sort::Key;

pub fn lists<K: Key>(
    cpu: &Cpu,
    job: &VoxelizeJob<'_>,
    cells: &CellIndex<'_, K, u32>,
) -> Result<Voxels> {
    cpu.paths.record("voxelize.sort");
    let selection = Selection::new(cpu, job, cells.groups())?;
    let (count, members) = (selection.count(), selection.members(cells.groups()));
    let (row_splits, point_indices);
    if selection.is_identity() && job.max_points_per_voxel().is_none() {
        let (starts, records) = (&*cells.groups().starts, &*cells.groups().records);
        row_splits = cpu.tabulate(count + 1, |voxel| i64::from(starts[voxel]))?;
        point_indices = cpu.tabulate(records.len(), |n| records[n].value() as i32)?;
    } else {
        let cap = job.max_points_per_voxel().unwrap_or(usize::MAX);
        let points_in = selection.sizes(cells.groups());
        row_splits = cpu.running_totals(count, |voxel| points_in(voxel).min(cap))?;
        let splits = ndarray::aview1(&row_splits);
        point_indices = cpu.fill_chunks(splits[count] as usize, 1, |range, into| {
            for_each_segment(splits, range.clone(), |voxel, part| {
                let records = &members(voxel)[part.start - splits[voxel] as usize..];
                let into = &mut into[part.start - range.start..part.end - range.start];
                into.iter_mut().zip(records).for_each(|(into, from)| *into = from.value() as i32);
            });
        })?;
    }
    let labels = job.wants_point_to_voxel().then(|| cells.point_labels(cpu, count, members));
    // SAFETY: the lists hold indices of the points, and the splits count them.
    Ok(unsafe {
        job.result(
            cells.coords(cpu, count, members, job.reversed_axes())?,
            point_indices.into_vector(),
            row_splits.into_vector(),
            selection.batch_splits.clone(),
            labels.transpose()?,
            selection.dropped(cpu, job, cells).into(),
        )
    })
}

pub fn padded<K: Key>(
    cpu: &Cpu,
    job: &PaddedJob<'_>,
    cells: &CellIndex<'_, K, u32>,
) -> Result<PaddedVoxels<AnyElement>> {
    cpu.paths.record("voxelize.sort");
    let selection = Selection::new(cpu, job.groups(), cells.groups())?;
    let (count, members) = (selection.count(), selection.members(cells.groups()));
    let voxels = match job.groups().points().dtype().size() {
        4 => pad_rows::<u32, K>(cpu, job, cells, &selection),
        _ => pad_rows::<u64, K>(cpu, job, cells, &selection),
    }?;
    let points_in = selection.sizes(cells.groups());
    let counts = cpu.tabulate(count, |n| points_in(n).min(job.slots()) as i32)?;
    Ok(job.result(
        voxels,
        cells.coords(cpu, count, members, job.groups().reversed_axes())?,
        counts.into_vector(),
        selection.batch_splits.clone(),
        cells.point_labels(cpu, count, members)?,
        selection.dropped(cpu, job.groups(), cells).into(),
    ))
}

fn pad_rows<Bits: Element, K: Key>(
    cpu: &Cpu,
    job: &PaddedJob<'_>,
    cells: &CellIndex<'_, K, u32>,
    selection: &Selection,
) -> Result<Buffer> {
    let points = job.groups().points();
    let (rows, width) = (Flat::<Bits>::of(points)?, points.shape()[1]);
    let (count, members) = (selection.count(), selection.members(cells.groups()));
    let voxel_len = job.slots() * width;
    let voxels = cpu.fill_chunks(count, voxel_len, |voxels, into| {
        into.fill(Bits::zeroed());
        for (voxel, into) in voxels.zip(into.chunks_exact_mut(voxel_len)) {
            for (slot, record) in members(voxel).iter().take(job.slots()).enumerate() {
                rows.copy(record.value() as usize * width, &mut into[slot * width..][..width]);
            }
        }
    })?;
    Ok(voxels.into_buffer_of(points.dtype(), &[count, job.slots(), width]))
}
