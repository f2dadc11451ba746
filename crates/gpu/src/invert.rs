//! Inverting neighbour lists is a stable sort of the entries by target.

use pointmill_core::{AnyElement, DType, Dropped, InvertJob, Inverted, Result, Rows};

use crate::Module::Invert;
use crate::call::{Array, Call, first_fault};
use crate::sort::{Payload, Records};
use crate::staging::Matrix;

pub fn invert(call: &Call<'_>, job: &InvertJob<'_>) -> Result<Inverted<AnyElement, AnyElement>> {
    let (entries, targets, dtype) = (job.indices().len(), job.num_targets(), job.indices().dtype());
    let indices = call.packed(job.indices())?;
    let attributes = job.attributes().map(|view| {
        Ok(Matrix::row_major(call.packed(view)?, job.attribute_width(), view.dtype().size()))
    });
    let attributes = attributes.transpose()?;
    let (splits, rows) = match job.rows() {
        Rows::Width(width) => (None, Payload::Quotient(*width as u32)),
        Rows::Splits(view) => {
            let splits = call.packed(view)?;
            let rows = entry_rows(call, job, &splits)?;
            (Some(splits), Payload::Values(rows))
        }
    };
    // One word of attributes travels with its entry. More are fetched by position afterwards.
    let travels = |attributes: &&Matrix| {
        attributes.columns * attributes.element_size == 4
            && (attributes.columns == 1 || attributes.has_pieces_of(4))
            && !job.wants_permutation()
    };
    let travelling = attributes.as_ref().filter(travels).map(|matrix| matrix.memory.clone());
    let by_position = travelling.is_none() && (attributes.is_some() || job.wants_permutation());
    let sorted = call.sort_into_lists(Records {
        count: entries,
        keys: if dtype == DType::I64 { narrow(call, &indices, entries)? } else { indices.clone() },
        limit: targets as u32,
        first: rows,
        second: travelling.map(Payload::Values).or(by_position.then_some(Payload::Position)),
    })?;

    let report = call.read_report()?;
    if let Some((position, splits)) = first_fault(report.bad_split).zip(splits) {
        let found = call.fetch(&splits, position, 8)?;
        return Err(job.bad_split(position, found.before as i64, found.value as i64));
    }
    let kept = report.sorted as usize;
    if kept < entries {
        check_dropped_entries(call, job, &indices)?;
    }
    let moved = match (attributes, &sorted.second) {
        (Some(all), Some(positions)) if by_position => Some(call.gather(&all, positions, kept)?),
        (Some(_), travelled) => travelled.clone(),
        (None, _) => None,
    };
    let rows = if dtype == DType::I64 { widen(call, &sorted.first, kept)? } else { sorted.first };
    let mut dropped = Dropped::default();
    dropped.padding = entries - kept;
    let permutation = sorted.second.filter(|_| job.wants_permutation());
    Ok(job.result(
        rows.shaped(dtype, &[kept]),
        sorted.splits.shaped(DType::I64, &[targets + 1]),
        (moved.zip(job.attributes()))
            .map(|(moved, view)| moved.shaped(view.dtype(), &[kept, job.attribute_width()])),
        permutation.map(|positions| positions.shaped(DType::I32, &[kept])),
        dropped.into(),
    ))
}

/// The row of each entry. Malformed splits are reported, and give rows that are never used.
fn entry_rows(call: &Call<'_>, job: &InvertJob<'_>, splits: &Array) -> Result<Array> {
    let (rows, entries) = (job.row_count(), job.indices().len());
    let entry_rows = call.array(4, &[entries])?;
    call.launch(
        Invert,
        "invert_rows",
        call.looping(entries.div_ceil(4).max(rows + 1)),
        &[splits, &(rows as u32), &(entries as u32), &entry_rows, call.report()?],
    )?;
    Ok(entry_rows)
}

fn narrow(call: &Call<'_>, indices: &Array, count: usize) -> Result<Array> {
    let keys = call.array(4, &[count])?;
    call.launch(Invert, "invert_narrow", call.looping(count), &[indices, &(count as u32), &keys])?;
    Ok(keys)
}

fn widen(call: &Call<'_>, rows: &Array, count: usize) -> Result<Array> {
    let wide = call.array(8, &[count])?;
    call.launch(Invert, "invert_widen", call.looping(count), &[rows, &(count as u32), &wide])?;
    Ok(wide)
}

fn check_dropped_entries(call: &Call<'_>, job: &InvertJob<'_>, indices: &Array) -> Result<()> {
    let (entries, size) = (job.indices().len(), job.indices().dtype().size());
    call.launch(
        Invert,
        "invert_check",
        call.looping(entries),
        &[
            indices,
            &u32::from(size == 8),
            &(entries as u32),
            &(job.num_targets() as u32),
            &u32::from(job.padding().is_some()),
            &job.padding().unwrap_or(0),
            call.report()?,
        ],
    )?;
    let Some(position) = first_fault(call.read_report()?.bad) else { return Ok(()) };
    let bits = call.fetch(indices, position, size)?.value;
    Err(job.bad_index(position, if size == 8 { bits as i64 } else { (bits as i32).into() }))
}
