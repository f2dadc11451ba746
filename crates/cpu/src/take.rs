//! Copies of the rows that indices name, and the check of a caller's indices.

use std::ops::Range;

use pointmill_core::{Buffer, DType, Element, Error, GatherJob, Index, Result, View};

use crate::copy::{Flat, Packed, by_size};
use crate::cpu::Cpu;
use crate::simd::LOOKAHEAD;

/// The rows that `indices` name, which must exist. A row is a stretch of the last axis.
pub fn take_rows(cpu: &Cpu, rows: &View<'_>, indices: &[i32], shape: &[usize]) -> Result<Buffer> {
    take_rows_or(cpu, rows, indices, shape, 0)
}

/// The same, where -1 gives elements with the bits `fill`.
pub fn take_rows_or(
    cpu: &Cpu,
    rows: &View<'_>,
    indices: &[i32],
    shape: &[usize],
    fill: u64,
) -> Result<Buffer> {
    by_size!(rows.dtype(), take_rows_as(cpu, rows, indices, shape, fill))
}

fn take_rows_as<T: Element>(
    cpu: &Cpu,
    rows: &View<'_>,
    indices: &[i32],
    shape: &[usize],
    fill: u64,
) -> Result<Buffer> {
    let fill: T = bytemuck::pod_read_unaligned(&fill.to_le_bytes()[..size_of::<T>()]);
    let (from, width) = (Flat::<T>::of(rows)?, shape[shape.len() - 1]);
    let taken = cpu.fill_rows(indices.len(), width, |row, into| {
        if let Some(&later) = indices.get(row + LOOKAHEAD) {
            from.prefetch_one(later.max(0) as usize * width);
        }
        match indices[row] {
            -1 => into.fill(fill),
            index => from.copy(index as usize * width, into),
        }
    })?;
    Ok(taken.into_buffer_of(rows.dtype(), shape))
}

/// A caller's i32 or i64 indices in row-major order, or the `error` for the position and the value of
/// the first that is not in `allowed`.
pub fn checked_indices<'a>(
    cpu: &Cpu,
    indices: &View<'a>,
    allowed: Range<i64>,
    error: impl FnOnce(usize, i64) -> Error,
) -> Result<Packed<'a, i32>> {
    fn first_bad<I: Index>(cpu: &Cpu, given: &[I], allowed: Range<i64>) -> Option<(usize, i64)> {
        let is_bad = |position: usize| !allowed.contains(&given[position].into());
        let position = cpu.find_first(given.len(), is_bad)?;
        Some((position, given[position].into()))
    }
    let refuse = |(position, value)| Err(error(position, value));
    if indices.dtype() == DType::I32 {
        let given = Packed::<i32>::of(cpu, indices)?;
        return first_bad(cpu, &given, allowed).map_or(Ok(given), refuse);
    }
    let given = &*Packed::<i64>::of(cpu, indices)?;
    let narrowed =
        || cpu.tabulate(given.len(), |position| given[position] as i32).map(Packed::Made);
    first_bad(cpu, given, allowed).map_or_else(narrowed, refuse)
}

pub fn gather(cpu: &Cpu, job: &GatherJob<'_>) -> Result<Buffer> {
    let (rows, width) = (job.rows().shape()[0], job.rows().shape()[1]);
    let allowed = job.least_index().into()..rows as i64;
    let error = |position, value| job.bad_index(position, value);
    let indices = checked_indices(cpu, job.indices(), allowed, error)?;
    take_rows_or(cpu, job.rows(), &indices, &[indices.len(), width], job.fill().unwrap_or(0))
}
