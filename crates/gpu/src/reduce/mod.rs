//! One row of features for each list. See `reduce.c`.

mod mode;

use pointmill_core::exhaustive::Reduction;
use pointmill_core::{Buffer, DType, ReduceJob, Result, SUM_RUN, View};
use pointmill_kernels::abi::{self, Number, Reduce};
use pointmill_kernels::launch::Untyped;
use pointmill_kernels::reduce::{ReduceLaterRuns, ReduceLists};

use crate::array::Array;
use crate::call::Call;
use crate::links::{Checked, Members};
use crate::primitives::Primitives;
use crate::staging::Matrix;

const _: () = assert!(SUM_RUN == abi::SUM_RUN as usize);

/// A type as kernels know it.
pub(crate) fn number_of(dtype: DType) -> Number {
    let (size, is_signed) = (dtype.size() as u32, dtype.is_signed().into());
    Number { size, fraction_bits: dtype.fraction_bits(), is_signed }
}

/// Features on the device, and lists of their rows.
struct Listed<'a> {
    job: Reduce,
    features: Matrix<Untyped>,
    members: &'a Members,
}

impl<'a> Listed<'a> {
    fn new(call: &Call, view: &View<'_>, members: &'a Members) -> Result<Self> {
        let features = call.matrix(view)?;
        let job = Reduce {
            row_stride: features.row_stride,
            column_stride: features.column_stride,
            number: number_of(view.dtype()),
            columns: features.columns as u32,
            lists: members.lists as u32,
            members: members.count as u32,
            ..Reduce::default()
        };
        Ok(Self { job, features, members })
    }

    /// A row for each list: of the features' type, or of the members that hold its extremes.
    ///
    /// # Safety
    /// Each member has features.
    unsafe fn fold<T>(
        &self,
        call: &Call,
        reduction: abi::Reduction,
        holders: bool,
    ) -> Result<Array<T>> {
        let (job, columns) = (Reduce { reduction, ..self.job }, self.features.columns);
        let (Members { indices: members, splits, lists, .. }, features) =
            (self.members, &self.features.memory);
        let vectors = job.number.fraction_bits == 23 && self.features.has_vectors_of(16);
        let groups = if vectors { columns / 4 } else { columns };
        let has_runs = reduction != abi::Reduction::First && self.members.count > SUM_RUN;
        let runs = if has_runs { self.members.count.div_ceil(SUM_RUN) } else { 0 };
        let (partials, held) =
            (&call.array(&[runs, columns])?, call.optional(holders, &[runs, columns])?);
        let rows =
            call.sized(if holders { 4 } else { self.features.element_size }, &[*lists, columns])?;
        let (partial_holders, count) = (held.as_deref(), (runs * groups) as u64);
        let later = ReduceLaterRuns {
            vectors,
            job,
            features,
            members,
            splits,
            count,
            partials,
            partial_holders,
        };
        let count = (lists * groups) as u64;
        let whole = ReduceLists {
            vectors,
            job,
            features,
            members,
            splits,
            partials,
            partial_holders,
            count,
            rows: &rows,
        };
        // SAFETY: the caller promises the members, and each run has a partial.
        unsafe {
            call.launch(call.looping(runs * groups), &later)?;
            call.launch(call.looping(lists * groups), &whole)?;
        }
        Ok(rows.cast())
    }
}

/// The whole operation. It may `begin` many calls.
pub fn reduce<P: Primitives>(begin: impl Fn() -> P, job: &ReduceJob<'_>) -> Result<Buffer> {
    let (call, dtype) = (&begin(), job.features().dtype());
    call.is_f64(job.features(), "f64 features")?;
    if matches!(job.reduction(), Reduction::Mean | Reduction::Sum) {
        call.require_f64("sums and means")?;
    }
    let members = &Checked::new(call, job.links())?.members(call)?;
    let listed = Listed::new(call, job.features(), members)?;
    let shape = [members.lists, listed.features.columns];
    let reduction = match job.reduction() {
        Reduction::Mean => abi::Reduction::Mean,
        Reduction::Sum => abi::Reduction::Sum,
        Reduction::Min => abi::Reduction::Min,
        Reduction::Max => abi::Reduction::Max,
        Reduction::First => abi::Reduction::First,
        Reduction::Mode => {
            let rows = call.sized(dtype.size(), &shape)?;
            // SAFETY: the lists have been checked, and there is a row for each.
            unsafe { mode::write(begin, listed.job, &listed.features.memory, members, &rows) }?;
            return Ok(rows.shaped(dtype, &shape));
        }
    };
    // SAFETY: the lists have been checked.
    Ok(unsafe { listed.fold::<Untyped>(call, reduction, false) }?.shaped(dtype, &shape))
}

/// For each column of each list, the first member that holds its `extreme`.
///
/// # Safety
/// Each member has features.
pub(crate) unsafe fn holders(
    call: &Call,
    features: &View<'_>,
    members: &Members,
    extreme: abi::Reduction,
) -> Result<Array<u32>> {
    // SAFETY: the caller promises the same.
    unsafe { Listed::new(call, features, members)?.fold(call, extreme, true) }
}
