//! Lists of indices, which invert and reduce take.

use std::marker::PhantomData;

use ndarray::{Dimension, Ix1, Ix2};

use crate::batch::broken_split_rule;
use crate::error::position_in;
use crate::{DType, Element, Error, Index, Input, Result, View, check_count};

/// For each row, the targets that it names, with indices of type `I` and attributes of type `A`.
#[derive(Clone, Debug)]
pub struct NeighborLists<'a, I, A = f32> {
    pub(crate) indices: View<'a>,
    pub(crate) row_splits: Option<View<'a>>,
    pub(crate) attributes: Option<View<'a>>,
    typed: PhantomData<(I, A)>,
}

impl<'a, I: Index> NeighborLists<'a, I> {
    /// Rows of any length: row `r` is `indices[row_splits[r]..row_splits[r + 1]]`.
    pub fn ragged(
        indices: impl Into<Input<'a, I, Ix1>>,
        row_splits: impl Into<Input<'a, i64, Ix1>>,
    ) -> Self {
        let (indices, row_splits) = (indices.into().into_view(), row_splits.into().into_view());
        Self { indices, row_splits: Some(row_splits), attributes: None, typed: PhantomData }
    }

    /// `[R, k]`, as a k-nearest-neighbour search returns it.
    pub fn dense(indices: impl Into<Input<'a, I, Ix2>>) -> Self {
        let indices = indices.into().into_view();
        Self { indices, row_splits: None, attributes: None, typed: PhantomData }
    }

    /// Values that move with the entries: the shape of `indices`, with or without a last axis `A`.
    pub fn attributes<A: Element, D: Dimension>(
        self,
        attributes: impl Into<Input<'a, A, D>>,
    ) -> NeighborLists<'a, I, A> {
        let Self { indices, row_splits, .. } = self;
        let attributes = Some(attributes.into().into_view());
        NeighborLists { indices, row_splits, attributes, typed: PhantomData }
    }
}

/// Where the rows of some lists begin.
#[doc(hidden)]
#[derive(Debug)]
pub enum Rows<'a> {
    /// i64 `[R + 1]`, not checked yet. `indices` is `[E]` and `attributes` is `[E, A]`.
    Splits(View<'a>),
    /// Every row has this many entries. `indices` is `[R, k]` and `attributes` is `[R, k, A]`.
    Width(usize),
}

/// Lists whose shapes have been checked, and the errors for their contents.
#[derive(Debug)]
pub(crate) struct Lists<'a> {
    pub indices: View<'a>,
    pub rows: Rows<'a>,
    /// What errors call the indices.
    pub name: &'static str,
    row_count: usize,
}

impl<'a> Lists<'a> {
    /// Without `row_splits`, `indices` is a dense `[R, k]` array.
    pub fn new(indices: View<'a>, row_splits: Option<View<'a>>) -> Result<Self> {
        let axes: &[&str] = if row_splits.is_some() { &["E"] } else { &["R", "k"] };
        indices.expect("indices", &[DType::I32, DType::I64], axes)?;
        check_count("entries", indices.len() as u128)?;
        let (rows, row_count) = match row_splits {
            Some(splits) => {
                splits.expect("row_splits", &[DType::I64], &["R + 1"])?;
                let Some(row_count) = splits.len().checked_sub(1) else {
                    return Err(Error::invalid("row_splits", "empty", "it must start with 0"));
                };
                (Rows::Splits(splits), row_count)
            }
            None => (Rows::Width(indices.shape()[1]), indices.shape()[0]),
        };
        check_count("rows", row_count as u128)?;
        Ok(Self { indices, rows, name: "indices", row_count })
    }

    /// A list of one entry for each of `owners`, which errors call `name`.
    pub fn of_owners(name: &'static str, owners: View<'a>) -> Result<Self> {
        owners.expect(name, &[DType::I32, DType::I64], &["M"])?;
        let row_count = check_count("indices", owners.len() as u128)?;
        Ok(Self { indices: owners, rows: Rows::Width(1), name, row_count })
    }

    /// A list for each pixel of fragments' `indices`.
    pub fn of_pixels(indices: View<'a>) -> Result<Self> {
        indices.expect("indices", &[DType::I32], &["B", "H", "W", "K"])?;
        let (k, row_count) = (indices.shape()[3], indices.shape()[..3].iter().product());
        Ok(Self { indices, rows: Rows::Width(k), name: "indices", row_count })
    }

    pub fn row_count(&self) -> usize {
        self.row_count
    }

    pub fn bad_split(&self, position: usize, previous: i64, value: i64) -> Error {
        let end = self.indices.len() as i64;
        let rule = broken_split_rule(position, self.row_count(), previous, value, end, "entries")
            .expect("the backend found a broken rule");
        Error::invalid_at("row_splits", &[position], value, rule)
    }

    /// `position` is counted row by row.
    pub fn bad_index(&self, position: usize, value: i64, rule: &str) -> Error {
        Error::invalid_at(self.name, &position_in(self.indices.shape(), position), value, rule)
    }
}
