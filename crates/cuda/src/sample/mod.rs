//! Sampling by split and settle, where a grid is too large for one table in the cache.

mod dense;
mod sparse;

use pointmill_core::{Result, SampleJob, Samples};
use pointmill_gpu::sample::{self, Plan};

use crate::call::CudaCall;

pub fn sample(call: &CudaCall, job: &SampleJob<'_>) -> Result<Samples> {
    let (mut on, sizes) = sample::measure(call, job)?;
    let shared = sample::plan(sizes, call.limits, call.tuning);
    let cached = shared == Plan::Direct;
    let may_split = !cached || sizes.points >= call.own.fewest_dense_points.max(sizes.cells);
    let own = if let Some(split) = dense::plan(sizes, call.card, call.own).filter(|_| may_split) {
        Some(dense::split_and_settle(call, &mut on, &split)?)
    } else if cached || job.wants_counts() {
        None
    } else {
        sparse::split_and_settle(call, &mut on, job.wants_point_to_cell())?
    };
    let winners = own.map_or_else(|| sample::find_winners(call, job, &mut on, shared), Ok)?;
    // SAFETY: the winners are these points'.
    unsafe { sample::finish(job, &on, winners) }
}
