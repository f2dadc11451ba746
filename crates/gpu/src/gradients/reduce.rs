//! The gradients of reduce and spread. See `reduce_gradients.c`.

use pointmill_core::gradients::{ReduceBackwardJob, Sharing};
use pointmill_core::{Buffer, DType, Result};
use pointmill_kernels::abi;
use pointmill_kernels::reduce_gradients::ShareGradients;

use super::readers::Readers;
use super::sums::{lanes_of, strides_of};
use crate::invert::Grouping;
use crate::links::Checked;
use crate::reduce::holders;

/// The whole pass.
pub fn reduce(call: &dyn Grouping, job: &ReduceBackwardJob<'_>) -> Result<Buffer> {
    call.require_f64("gradients")?;
    let (links, dtype) = (&Checked::new(call, job.links())?, job.gradient().dtype());
    let (sharing, extreme) = match job.sharing() {
        Sharing::Whole => (abi::Sharing::Whole, None),
        Sharing::Evenly => (abi::Sharing::Evenly, None),
        Sharing::First => (abi::Sharing::First, None),
        Sharing::Least(features) => (abi::Sharing::Held, Some((features, abi::Reduction::Min))),
        Sharing::Greatest(features) => (abi::Sharing::Held, Some((features, abi::Reduction::Max))),
    };
    let members = (sharing != abi::Sharing::Whole).then(|| links.members(call)).transpose()?;
    let readers = match Readers::owners(call, links, job.links().is_trusted())? {
        Some(owners) => owners,
        None => Readers::inverted(call, links)?,
    };
    let held = extreme.zip(members.as_ref()).map(|((features, extreme), members)| {
        // SAFETY: the features have a row for each number below the lists' limit.
        unsafe { holders(call, features, members, extreme) }
    });
    let (held, gradient) = (held.transpose()?, call.matrix(job.gradient())?);
    let (adder, lanes) = (readers.terms.adder(call, gradient.columns)?, lanes_of(&gradient));
    let totals = call.sized(dtype.size(), &job.shape())?;
    let kernel = |sums| ShareGradients {
        f64: dtype == DType::F64,
        vectors: lanes > 1,
        sums,
        splits: readers.terms.splits.as_deref(),
        partials: &adder.partials,
        readers: &readers.lists,
        gradient: &gradient.memory,
        strides: strides_of(&gradient),
        sharing,
        members: members.as_ref().map(|members| &*members.indices),
        list_splits: members.as_ref().map(|members| &*members.splits),
        holders: held.as_deref(),
        totals: &totals,
    };
    // SAFETY: each reader is a list with members, and has a gradient and whatever its sharing needs.
    unsafe { adder.add(call, lanes, kernel) }?;
    Ok(totals.shaped(dtype, &job.shape()))
}
