//! Inverting neighbour lists is a stable sort of the entries by target. See `invert.c`.

use pointmill_core::{AnyElement, DType, Dropped, InvertJob, Inverted, Result, Rows};
use pointmill_kernels::invert::{InvertCheck, InvertNarrow, InvertRows, InvertWiden};
use pointmill_kernels::launch::Untyped;

use crate::array::Array;
use crate::call::Call;
use crate::gather::gather;
use crate::lists::{self, sort_into_lists};
use crate::primitives::{Lists, Payload, Primitives, Records};
use crate::staging::Matrix;
use crate::status::{Scalar, first_fault};

/// A job's entries on the device.
pub struct Entries {
    /// How many there are.
    pub count: usize,
    /// Each one's target. Those of `limit` or more are dropped.
    pub targets: Array<u32>,
    /// The number of targets.
    pub limit: u32,
    /// The number of rows.
    pub rows: usize,
    /// Where each row begins, unchecked.
    pub splits: Option<Array<i64>>,
    /// The length of every row, if there are no splits.
    pub width: u32,
    /// The fault for the first wrong split.
    pub bad_split: Scalar<u32>,
    /// What travels with each entry beside its row.
    pub second: Option<Payload>,
}

impl Entries {
    /// Whether they seem to be spread well enough for a block to finish each bucket of `low_bits`.
    pub fn are_even(&self, call: &Call, low_bits: u32) -> Result<bool> {
        let count = self.count;
        // SAFETY: each entry has a target.
        unsafe { lists::is_even(call, &self.targets, count, self.limit, low_bits) }
    }

    /// Each target's rows and second payloads, by a sort whose buckets are known to be `even` or not.
    pub fn sort(self, call: &dyn Primitives, even: Option<bool>) -> Result<Lists> {
        let first = match &self.splits {
            Some(splits) => Payload::Values(self.entry_rows(call, splits)?),
            None => Payload::Quotient(self.width),
        };
        let Self { count, targets: keys, limit, second, .. } = self;
        // SAFETY: each column has a word for each entry.
        unsafe { sort_into_lists(call, Records { count, keys, limit, first, second }, even) }
    }

    /// The row of each entry. Malformed splits give rows that are never used.
    fn entry_rows(&self, call: &Call, splits: &Array<i64>) -> Result<Array<u32>> {
        let entry_rows = call.array(&[self.count])?;
        let blocks = call.looping(self.count.div_ceil(4).max(self.rows + 1));
        let (rows, entries, fault) = (self.rows as u32, self.count as u32, &self.bad_split);
        // SAFETY: there are `rows + 1` splits, and nothing is addressed with their values.
        unsafe {
            call.launch(
                blocks,
                &InvertRows { splits, rows, entries, entry_rows: &entry_rows, fault },
            )
        }?;
        Ok(entry_rows)
    }
}

/// A call on a backend that can group entries by their targets.
///
/// # Safety
/// `group` gives what [`Entries::sort`] would.
pub unsafe trait Grouping: Primitives {
    /// Each target's rows and second payloads.
    fn group(&self, entries: Entries) -> Result<Lists>;
}

/// The whole operation.
pub fn invert(
    call: &dyn Grouping,
    job: &InvertJob<'_>,
) -> Result<Inverted<AnyElement, AnyElement>> {
    let (entries, targets, dtype) = (job.indices().len(), job.num_targets(), job.indices().dtype());
    let (indices, bad_split) = (call.packed(job.indices())?, call.scalar()?);
    let attributes = job.attributes().map(|view| {
        Ok(Matrix::row_major(call.packed(view)?, job.attribute_width(), view.dtype().size()))
    });
    let attributes = attributes.transpose()?;
    let (splits, width) = match job.rows() {
        Rows::Width(width) => (None, *width as u32),
        Rows::Splits(view) => (Some(call.packed(view)?), 0),
    };
    // One word of attributes travels with its entry. More are fetched by position afterwards.
    let travels = |attributes: &&Matrix<u32>| {
        attributes.columns * attributes.element_size == 4
            && (attributes.columns == 1 || attributes.has_vectors_of(4))
            && !job.wants_permutation()
    };
    let travelling = attributes.as_ref().filter(travels).map(|matrix| matrix.memory.clone());
    let by_position = travelling.is_none() && (attributes.is_some() || job.wants_permutation());
    let lists = call.group(Entries {
        count: entries,
        targets: if dtype == DType::I64 {
            narrow(call, &indices.cast(), entries)?
        } else {
            indices.cast()
        },
        limit: targets as u32,
        rows: job.row_count(),
        splits: splits.clone(),
        width,
        bad_split: bad_split.clone(),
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
