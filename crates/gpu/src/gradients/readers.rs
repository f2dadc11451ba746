//! For each row, the lists that have read it. See `readers.c`.

use pointmill_core::Result;
use pointmill_kernels::abi::NONE;
use pointmill_kernels::readers::ClaimRows;

use super::sums::Terms;
use crate::array::Array;
use crate::call::Call;
use crate::invert::{Entries, Grouping};
use crate::links::Checked;
use crate::primitives::Payload;

pub struct Readers {
    /// A list for each row.
    pub terms: Terms,
    /// Each entry's list, in rising order for each row.
    pub lists: Array<u32>,
    /// Each entry's position among those that were inverted, if its values are still there.
    pub positions: Option<Array<u32>>,
}

impl Readers {
    /// Inverts `links`. Each of `values` has `size` bytes for each entry. If that makes one word in all, it
    /// travels with its entry, which spares a scattered read.
    pub fn carrying<T>(
        call: &dyn Grouping,
        links: &Checked,
        values: &mut [Option<Array<T>>],
        size: usize,
    ) -> Result<Self> {
        call.takes("gradients.inverted");
        let mut given: Vec<_> = values.iter_mut().flatten().collect();
        let travels = given.len() * size == 4;
        let grouped = call.group(Entries {
            count: links.count,
            targets: links.indices.clone(),
            limit: links.limit as u32,
            rows: links.lists,
            splits: links.splits.clone(),
            width: links.width,
            bad_split: call.scalar()?,
            second: (given.first())
                .map(|only| if travels { Payload::Values(only.cast()) } else { Payload::Position }),
        })?;
        let mut positions = grouped.second;
        if let Some(moved) = positions.take_if(|_| travels) {
            *given[0] = moved.cast();
        }
        let splits = Some(grouped.splits);
        let terms = Terms { lists: links.limit, entries: links.count, splits, width: 0 };
        Ok(Self { terms, lists: grouped.first, positions })
    }

    pub fn inverted(call: &dyn Grouping, links: &Checked) -> Result<Self> {
        Self::carrying::<u32>(call, links, &mut [], 0)
    }
}

/// One reader or `NONE` for each row, without a sort, unless some row has several. It waits to learn
/// that if the lists are not `known` to be apart.
pub fn owners(call: &Call, links: &Checked, known: bool) -> Result<Option<Array<u32>>> {
    if links.count > links.limit {
        return Ok(None);
    }
    let (is_shared, owners) = (&call.scalar()?, call.filled(&[links.limit], NONE)?);
    let kernel = ClaimRows {
        indices: &links.indices,
        entries: links.count as u32,
        splits: links.splits.as_deref(),
        lists: links.lists as u32,
        width: links.width,
        owners: &owners,
        is_shared,
    };
    // SAFETY: the lists have been checked.
    unsafe { call.launch(call.looping(links.count), &kernel) }?;
    if !known && is_shared.read()? != 0 {
        return Ok(None);
    }
    call.takes("gradients.owned");
    Ok(Some(owners))
}
