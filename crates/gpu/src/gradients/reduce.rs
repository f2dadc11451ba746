//! The gradients of reduce and spread. See `reduce_gradients.c`.

use pointmill_core::gradients::{ReduceBackwardJob, Sharing};
use pointmill_core::{Buffer, DType, Result};
use pointmill_kernels::abi;
use pointmill_kernels::reduce_gradients::{AddShares, CopyShares};

use super::readers::{Readers, owners};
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
    let owners = owners(call, links, job.links().is_trusted())?;
    let held = extreme.zip(members.as_ref()).map(|((features, extreme), members)| {
        // SAFETY: the features have a row for each number below the lists' limit.
        unsafe { holders(call, features, members, extreme) }
    });
    let (held, gradient) = (held.transpose()?, call.matrix(job.gradient())?);
    let ([rows, columns], lanes) = (job.shape(), lanes_of(&gradient));
    let (f64, vectors, strides) = (dtype == DType::F64, lanes > 1, strides_of(&gradient));
    let (gradient, totals) = (&gradient.memory, &call.sized(dtype.size(), &job.shape())?);
    let list_splits = members.as_ref().map(|members| &*members.splits);
    let (members, holders) = (members.as_ref().map(|members| &*members.indices), held.as_deref());
    if let Some(owners) = &owners {
        let blocks = call.looping(rows.div_ceil(abi::ITEMS as usize) * (columns / lanes));
        let (rows, columns) = (rows as u32, columns as u32);
        let kernel = CopyShares {
            f64,
            vectors,
            rows,
            columns,
            owners,
            gradient,
            strides,
            sharing,
            members,
            list_splits,
            holders,
            totals,
        };
        // SAFETY: each owner is a list with members, and has a gradient and whatever its sharing needs.
        unsafe { call.launch(blocks, &kernel) }?;
    } else {
        let Readers { terms, lists: readers, .. } = &Readers::inverted(call, links)?;
        let adder = terms.adder(call, columns)?;
        let (splits, partials) =
            (terms.splits.as_ref().expect("inverted lists have splits"), &adder.partials);
        let kernel = |sums| AddShares {
            f64,
            vectors,
            sums,
            splits,
            partials,
            readers,
            gradient,
            strides,
            sharing,
            members,
            list_splits,
            holders,
            totals,
        };
        // SAFETY: so is each reader.
        unsafe { adder.add(call, lanes, kernel) }?;
    }
    Ok(totals.clone().shaped(dtype, &job.shape()))
}
