//! Sampling from points that are sorted by cell.

use pointmill_core::{Result, SampleJob, Samples};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::grid::{CellIndex, Member, cloud_starts};
use crate::memory::Array;
use crate::sort::{Key, Record};

pub fn sample<K: Key>(
    cpu: &Cpu,
    job: &SampleJob<'_>,
    cells: &CellIndex<'_, K, u64>,
) -> Result<Samples> {
    cpu.paths.record("sample.sort");
    let (count, members) = (cells.groups().count(), cells.groups().members());
    let least = |records: &[Record<K, u64>]| {
        records.iter().fold(u64::MAX, |least, record| least.min(record.value()))
    };
    let winners = cpu.tabulate(count, |cell| {
        let winner = match members(cell) {
            few if few.len() <= cpu.tuning.crowd => least(few),
            many => many.par_chunks(cpu.tuning.most_chunk).map(least).reduce(|| u64::MAX, u64::min),
        };
        winner.point() as i32
    })?;
    let splits = cloud_starts(cpu, job.batch(), count, |n| winners[n] as u32)?;
    let coords = job.wants_coords().then(|| cells.coords(cpu, count, members, false));
    let counts = job.wants_counts().then(|| cpu.tabulate(count, |n| members(n).len() as i32));
    let labels = job.wants_point_to_cell().then(|| cells.point_labels(cpu, count, members));
    // SAFETY: the cells are those of kept points, so they lie in the grid.
    Ok(unsafe {
        job.result(
            winners.into_vector(),
            splits.into_vector(),
            coords.transpose()?,
            counts.transpose()?.map(Array::into_vector),
            labels.transpose()?,
            cells.dropped().into(),
        )
    })
}
