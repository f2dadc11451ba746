//! For each row, the lists that have read it.

use std::ops::Range;

use ndarray::{ArrayView2, aview1};
use pointmill_core::{AnyElement, InvertJob, InvertOptions, Inverted, Links, Result, Rows, View};

use crate::copy::elements;
use crate::cpu::Cpu;
use crate::invert::invert;
use crate::simd::LOOKAHEAD;

pub struct Inversion(Inverted<AnyElement, AnyElement>);

#[derive(Clone, Copy)]
pub struct Readers<'a> {
    splits: &'a [i64],
    lists: &'a [i32],
    positions: &'a [i32],
}

impl Inversion {
    /// `entries` are those of `links`, checked.
    pub fn new(cpu: &Cpu, links: &Links<'_>, entries: &[i32], positions: bool) -> Result<Self> {
        let (indices, splits): (View<'_>, _) = match links.rows() {
            Rows::Splits(splits) => (aview1(entries).into(), Some(splits.clone())),
            &Rows::Width(width) => {
                let dense = ArrayView2::from_shape([links.row_count(), width], entries);
                (dense.expect("their own shape").into(), None)
            }
        };
        let options = InvertOptions::new(links.limit()).padding(-1).permutation(positions);
        invert(cpu, &InvertJob::new(indices, splits, None, &options)?).map(Self)
    }

    pub fn readers(&self) -> Result<Readers<'_>> {
        let Inverted { indices, row_splits, permutation, .. } = &self.0;
        let positions = permutation.as_ref().map(|given| elements(&given.buffer().view()));
        Ok(Readers {
            splits: elements(&row_splits.buffer().view())?,
            lists: elements(&indices.buffer().view())?,
            positions: positions.transpose()?.unwrap_or_default(),
        })
    }
}

impl Readers<'_> {
    /// The entries of `row`, in rising order of their lists.
    #[inline(always)]
    pub fn of(self, row: usize) -> Range<usize> {
        self.splits[row] as usize..self.splits[row + 1] as usize
    }

    #[inline(always)]
    pub fn list(self, entry: usize) -> usize {
        self.lists[entry] as usize
    }

    /// An entry that a loop will soon reach, and whose scattered data it can ask for now.
    #[inline(always)]
    pub fn later(self, entry: usize) -> usize {
        (entry + LOOKAHEAD).min(self.lists.len() - 1)
    }

    /// Where the entry was before the inversion, if that was asked for.
    #[inline(always)]
    pub fn position(self, entry: usize) -> usize {
        self.positions[entry] as usize
    }
}
