//! Inverting neighbour lists is a stable sort of the entries by target. See `invert.c`.

use pointmill_core::{AnyElement, DType, Dropped, InvertJob, Inverted, Result, Rows};
use pointmill_kernels::invert::{InvertCheck, InvertNarrow, InvertRows, InvertWiden};
use pointmill_kernels::launch::Untyped;

use crate::array::Array;
use crate::call::Call;
use crate::gather::gather;
use crate::lists::sort_into_lists;
use crate::primitives::{Lists, Payload, Primitives, Records};
use crate::staging::Matrix;
use crate::status::{Scalar, first_fault};

/// The whole operation.
pub fn invert(
    call: &dyn Primitives,
    job: &InvertJob<'_>,
) -> Result<Inverted<AnyElement, AnyElement>> {
    // SAFETY: the records have the columns that this needs, and it groups them so.
    unsafe { invert_with(call, job, |records| sort_into_lists(call, records)) }
}

/// The operation around `group`, which gets records whose columns have their `count`.
///
/// # Safety
/// `group` gives what [`sort_into_lists`] would.
pub unsafe fn invert_with(
    call: &Call,
    job: &InvertJob<'_>,
    group: impl FnOnce(Records) -> Result<Lists>,
) -> Result<Inverted<AnyElement, AnyElement>> {
    let (entries, targets, dtype) = (job.indices().len(), job.num_targets(), job.indices().dtype());
    let (indices, bad_split) = (call.packed(job.indices())?, call.scalar()?);
    let attributes = job.attributes().map(|view| {
        Ok(Matrix::row_major(call.packed(view)?, job.attribute_width(), view.dtype().size()))
    });
    let attributes = attributes.transpose()?;
    let (splits, rows) = match job.rows() {
        Rows::Width(width) => (None, Payload::Quotient(*width as u32)),
        Rows::Splits(view) => {
            let splits = call.packed(view)?;
            let rows = entry_rows(call, job, &splits, &bad_split)?;
            (Some(splits), Payload::Values(rows))
        }
    };
    // One word of attributes travels with its entry. More are fetched by position afterwards.
    let travels = |attributes: &&Matrix<u32>| {
        attributes.columns * attributes.element_size == 4
            && (attributes.columns == 1 || attributes.has_vectors_of(4))
            && !job.wants_permutation()
    };
    let travelling = attributes.as_ref().filter(travels).map(|matrix| matrix.memory.clone());
    let by_position = travelling.is_none() && (attributes.is_some() || job.wants_permutation());
    let lists = group(Records {
        count: entries,
        keys: if dtype == DType::I64 {
            narrow(call, &indices.cast(), entries)?
        } else {
            indices.cast()
        },
        limit: targets as u32,
        first: rows,
        second: travelling.map(Payload::Values).or(by_position.then_some(Payload::Position)),
    })?;

    let status = lists.count.status()?;
    if let Some((position, splits)) = first_fault(status.get(&bad_split)).zip(splits) {
        // SAFETY: a fault is the position of a split.
        let found = unsafe { call.fetch(&splits, position, 8) }?;
        return Err(job.bad_split(position, found.before as i64, found.value as i64));
    }
    let kept = status.get(&lists.count) as usize;
    if kept < entries {
        check_dropped_entries(call, job, &indices)?;
    }
    let moved = match (attributes, &lists.second) {
        (Some(all), Some(positions)) if by_position => {
            // SAFETY: the payloads are the positions of kept entries.
            Some(unsafe { gather(call, &all, positions, kept) }?)
        }
        (Some(_), travelled) => travelled.clone(),
        (None, _) => None,
    };
    let rows =
        if dtype == DType::I64 { widen(call, &lists.first, kept)?.cast() } else { lists.first };
    let mut dropped = Dropped::default();
    dropped.padding = entries - kept;
    let permutation = lists.second.filter(|_| job.wants_permutation());
    Ok(job.result(
        rows.shaped(dtype, &[kept]),
        lists.splits.shaped(DType::I64, &[targets + 1]),
        (moved.zip(job.attributes()))
            .map(|(moved, view)| moved.shaped(view.dtype(), &[kept, job.attribute_width()])),
        permutation.map(|positions| positions.shaped(DType::I32, &[kept])),
        dropped.into(),
    ))
}

/// The row of each entry. Malformed splits are a `fault`, and give rows that are never used.
fn entry_rows(
    call: &Call,
    job: &InvertJob<'_>,
    splits: &Array<i64>,
    fault: &Scalar<u32>,
) -> Result<Array<u32>> {
    let (rows, entries) = (job.row_count(), job.indices().len());
    let entry_rows = call.array(&[entries])?;
    let blocks = call.looping(entries.div_ceil(4).max(rows + 1));
    let (rows, entries) = (rows as u32, entries as u32);
    // SAFETY: there are `rows + 1` splits, and nothing is addressed with their values.
    unsafe {
        call.launch(blocks, &InvertRows { splits, rows, entries, entry_rows: &entry_rows, fault })
    }?;
    Ok(entry_rows)
}

fn narrow(call: &Call, indices: &Array<u64>, count: usize) -> Result<Array<u32>> {
    let keys = call.array(&[count])?;
    let kernel = InvertNarrow { indices, entries: count as u32, keys: &keys };
    // SAFETY: both arrays have `count` elements.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(keys)
}

fn widen(call: &Call, rows: &Array<u32>, count: usize) -> Result<Array<i64>> {
    let wide = call.array(&[count])?;
    let kernel = InvertWiden { rows, entries: count as u32, wide: &wide };
    // SAFETY: both arrays have `count` elements.
    unsafe { call.launch(call.looping(count), &kernel) }?;
    Ok(wide)
}

fn check_dropped_entries(call: &Call, job: &InvertJob<'_>, indices: &Array<Untyped>) -> Result<()> {
    let (entries, size, fault) =
        (job.indices().len(), job.indices().dtype().size(), &call.scalar()?);
    let kernel = InvertCheck {
        indices,
        wide: size == 8,
        entries: entries as u32,
        targets: job.num_targets() as u32,
        has_padding: job.padding().is_some(),
        padding: job.padding().unwrap_or(0),
        fault,
    };
    // SAFETY: it reads the job's indices at their own size.
    unsafe { call.launch(call.looping(entries), &kernel) }?;
    let Some(position) = first_fault(fault.read()?) else { return Ok(()) };
    // SAFETY: a fault is the position of an entry.
    let bits = unsafe { call.fetch(indices, position, size) }?.value;
    Err(job.bad_index(position, if size == 8 { bits as i64 } else { (bits as i32).into() }))
}
