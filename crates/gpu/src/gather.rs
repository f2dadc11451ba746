//! Taking rows by their indices.

use pointmill_core::{Buffer, DType, Error, GatherJob, Result, View};
use pointmill_kernels::launch::Untyped;
use pointmill_kernels::memory::{CheckIndices, Gather};

use crate::array::Array;
use crate::call::Call;
use crate::staging::Matrix;
use crate::status::{Scalar, Status, first_fault};

/// The rows `indices[..count]`.
///
/// # Safety
/// There are that many indices, and each is that of a row.
pub unsafe fn gather<T>(
    call: &Call,
    rows: &Matrix<T>,
    indices: &Array<u32>,
    count: usize,
) -> Result<Array<T>> {
    // SAFETY: the caller promises the same.
    unsafe { gather_or(call, rows, indices, count, 0) }
}

/// As [`gather`], where the index `NONE` gives elements with the bits `fill`.
///
/// # Safety
/// The same, but for that index.
pub(crate) unsafe fn gather_or<T>(
    call: &Call,
    rows: &Matrix<T>,
    indices: &Array<u32>,
    count: usize,
    fill: u64,
) -> Result<Array<T>> {
    let to = call.sized(rows.element_size, &[count, rows.columns])?;
    let wider = |&size: &usize| size > rows.element_size && rows.has_vectors_of(size);
    let size = [8, 4, 2].into_iter().find(wider).unwrap_or(rows.element_size);
    let joined = size / rows.element_size;
    let columns = rows.columns / joined;
    let kernel = Gather {
        rows: &rows.memory.cast(),
        row_stride: rows.row_stride / joined as i64,
        column_stride: rows.column_stride,
        columns: columns as u32,
        size: size as u32,
        indices,
        filler: (0..joined).fold(0, |bits, n| bits | fill << (8 * rows.element_size * n)),
        count: (count * columns) as u64,
        to: &to.cast(),
    };
    // SAFETY: `to` has a row for each index, and the caller vouches for those.
    unsafe { call.launch(call.looping(count * columns), &kernel) }?;
    Ok(to)
}

/// A caller's i32 or i64 indices, and what checking them has found.
pub(crate) struct Indices {
    /// The call's scalars after the check.
    pub status: Status,
    given: Array<Untyped>,
    narrowed: Option<Array<u32>>,
    fault: Scalar<u32>,
    has_none: Scalar<u32>,
}

impl Indices {
    /// Waits to learn whether each is from `least` up to `limit`.
    pub fn check(call: &Call, view: &View<'_>, least: i32, limit: usize) -> Result<Self> {
        let (given, fault, has_none) = (call.packed(view)?, call.scalar()?, call.scalar()?);
        let narrowed = call.optional(view.dtype() == DType::I64, &[view.len()])?;
        let kernel = CheckIndices {
            indices: &given,
            count: view.len() as u32,
            least,
            limit: limit as u32,
            narrow: narrowed.as_deref(),
            fault: &fault,
            has_none: &has_none,
        };
        // SAFETY: it reads the indices at their own size.
        unsafe { call.launch(call.looping(view.len()), &kernel) }?;
        Ok(Self { status: fault.status()?, given, narrowed, fault, has_none })
    }

    /// Whether any is -1.
    pub fn has_none(&self) -> bool {
        self.status.get(&self.has_none) != 0
    }

    /// The indices in 32 bits, or the `error` for the position and the value of the first bad one.
    pub fn or_else(
        self,
        call: &Call,
        error: impl FnOnce(usize, i64) -> Error,
    ) -> Result<Array<u32>> {
        let Some(position) = first_fault(self.status.get(&self.fault)) else {
            return Ok(self.narrowed.unwrap_or_else(|| self.given.cast()));
        };
        let wide = self.narrowed.is_some();
        // SAFETY: a fault is the position of an index.
        let bits = unsafe { call.fetch(&self.given, position, if wide { 8 } else { 4 }) }?.value;
        Err(error(position, if wide { bits as i64 } else { (bits as i32).into() }))
    }
}

/// Gathers by a caller's indices, which it checks first.
pub fn checked(call: &Call, job: &GatherJob<'_>) -> Result<Buffer> {
    let (rows, count) = (call.matrix::<u8>(job.rows())?, job.indices().len());
    let indices = Indices::check(call, job.indices(), job.least_index(), job.rows().shape()[0])?
        .or_else(call, |position, value| job.bad_index(position, value))?;
    // SAFETY: there are `count` indices, and none is at fault.
    let gathered = unsafe { gather_or(call, &rows, &indices, count, job.fill().unwrap_or(0)) }?;
    Ok(gathered.shaped(job.rows().dtype(), &[count, rows.columns]))
}
