//! A caller's lists as kernels can trust them. See `members.c`.

use pointmill_core::{Links, Result, Rows};
use pointmill_kernels::members::{CheckSplits, KeptSplits};

use crate::array::Array;
use crate::bitmap::Bitmap;
use crate::call::Call;
use crate::gather::Indices;
use crate::primitives::Primitives;
use crate::status::first_fault;

/// Lists whose every entry is below their limit, or `NONE`.
pub(crate) struct Checked {
    pub lists: usize,
    pub count: usize,
    pub limit: usize,
    pub indices: Array<u32>,
    pub splits: Option<Array<i64>>,
    /// The length of every list, if there are no splits.
    pub width: u32,
    may_have_none: bool,
}

/// Lists whose every entry is below their limit.
pub(crate) struct Members {
    pub lists: usize,
    pub count: usize,
    pub indices: Array<u32>,
    pub splits: Array<i64>,
}

impl Checked {
    /// Waits to check them, unless they are trusted.
    pub fn new(call: &Call, links: &Links<'_>) -> Result<Self> {
        let (count, lists, limit) = (links.indices().len(), links.row_count(), links.limit());
        let (splits, width) = match links.rows() {
            Rows::Splits(view) => (Some(call.packed(view)?), 0),
            Rows::Width(width) => (None, *width as u32),
        };
        if links.is_trusted() {
            let (indices, may_have_none) = (call.packed(links.indices())?, splits.is_none());
            return Ok(Self { lists, count, limit, indices, splits, width, may_have_none });
        }
        let fault = &call.scalar()?;
        if let Some(splits) = &splits {
            let kernel = CheckSplits { splits, lists: lists as u32, entries: count as u32, fault };
            // SAFETY: there is one more split than there are lists.
            unsafe { call.launch(call.looping(lists + 1), &kernel) }?;
        }
        let indices = Indices::check(call, links.indices(), -1, limit)?;
        if let Some((position, splits)) =
            first_fault(indices.status.get(fault)).zip(splits.as_ref())
        {
            // SAFETY: a fault is the position of a split.
            let found = unsafe { call.fetch(splits, position, 8) }?;
            return Err(links.bad_split(position, found.before as i64, found.value as i64));
        }
        let may_have_none = indices.has_none();
        let indices = indices.or_else(call, links.bad_index())?;
        Ok(Self { lists, count, limit, indices, splits, width, may_have_none })
    }

    /// The lists without their entries of `NONE`.
    pub fn members(&self, call: &dyn Primitives) -> Result<Members> {
        let (lists, count, indices) = (self.lists, self.count, self.indices.clone());
        if let Some(splits) = self.splits.clone().filter(|_| !self.may_have_none) {
            return Ok(Members { lists, count, indices, splits });
        }
        // SAFETY: there are `count` indices.
        let present = || unsafe { Bitmap::of_present(call, &indices, 1, count) };
        let (kept, splits) =
            (self.may_have_none.then(present).transpose()?, call.array(&[lists + 1])?);
        let kernel = KeptSplits {
            splits: self.splits.as_deref(),
            lists: lists as u32,
            width: self.width,
            bitmap: kept.as_ref().map(|kept| &*kept.words),
            tile_starts: kept.as_ref().map(|kept| &*kept.tile_starts),
            kept: &splits,
        };
        // SAFETY: the splits have been checked, so the bitmap covers each.
        unsafe { call.launch(call.looping(lists + 1), &kernel) }?;
        let Some(kept) = kept else { return Ok(Members { lists, count, indices, splits }) };
        let count = kept.count.read()? as usize;
        // SAFETY: that many of the indices are flagged.
        let indices = unsafe { kept.list(call, Some(&indices), 1, count) }?;
        Ok(Members { lists, count, indices, splits })
    }
}
