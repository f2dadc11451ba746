//! Taking rows by their indices.

use pointmill_core::{Buffer, GatherJob, Result};
use pointmill_kernels::memory::{CheckIndices, Gather};

use crate::array::Array;
use crate::call::Call;
use crate::staging::Matrix;
use crate::status::first_fault;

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
        count: (count * columns) as u64,
        to: &to.cast(),
    };
    // SAFETY: `to` has a row for each index, and the caller vouches for those.
    unsafe { call.launch(call.looping(count * columns), &kernel) }?;
    Ok(to)
}

/// Gathers by a caller's indices, which it checks first.
pub fn checked(call: &Call, job: &GatherJob<'_>) -> Result<Buffer> {
    let (rows, indices) = (call.matrix::<u8>(job.rows())?, &call.packed(job.indices())?);
    let (count, limit, fault) =
        (job.indices().len(), job.rows().shape()[0] as u32, &call.scalar()?);
    // SAFETY: there are `count` indices, and rows are read only once none is at fault.
    let gathered = unsafe {
        let kernel = CheckIndices { indices, count: count as u32, limit, fault };
        call.launch(call.looping(count), &kernel)?;
        if let Some(position) = first_fault(fault.read()?) {
            return Err(job.bad_index(position, call.fetch(indices, position, 4)?.value as i32));
        }
        gather(call, &rows, indices, count)?
    };
    Ok(gathered.shaped(job.rows().dtype(), &[count, rows.columns]))
}
