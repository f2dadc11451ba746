//! Taking rows by index, which links one operation's result to the next one's input.

use crate::{DType, Element, Error, Result, View, check_count};

/// A checked request for some rows of an array.
#[derive(Debug)]
pub struct GatherJob<'a> {
    rows: View<'a>,
    indices: View<'a>,
    fill: Option<u64>,
}

impl<'a> GatherJob<'a> {
    /// Checks `rows` (`[N, F]`, any type) and `indices` (i32 `[M]`).
    pub fn new(rows: View<'a>, indices: View<'a>) -> Result<Self> {
        indices.expect("indices", &[DType::I32], &["M"])?;
        Self::checked(rows, indices, None)
    }

    /// The same for `owners` (i32 or i64 `[M]`), of which each -1 gives a row of `fill`. That has
    /// the type of `rows`.
    pub fn spread<T: Element>(rows: View<'a>, owners: View<'a>, fill: T) -> Result<Self> {
        rows.expect("rows", &[T::DTYPE], &["N", "F"])?;
        owners.expect("owners", &[DType::I32, DType::I64], &["M"])?;
        let mut bits = [0; 8];
        bits[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&fill));
        Self::checked(rows, owners, Some(u64::from_le_bytes(bits)))
    }

    fn checked(rows: View<'a>, indices: View<'a>, fill: Option<u64>) -> Result<Self> {
        rows.expect("rows", &[rows.dtype()], &["N", "F"])?;
        check_count("rows", rows.shape()[0] as u128)?;
        check_count("columns", rows.shape()[1] as u128)?;
        check_count("indices", indices.len() as u128)?;
        Ok(Self { rows, indices, fill })
    }
}

#[doc(hidden)]
impl<'a> GatherJob<'a> {
    pub fn rows(&self) -> &View<'a> {
        &self.rows
    }

    pub fn indices(&self) -> &View<'a> {
        &self.indices
    }

    /// The bits of the element that -1 gives, if that is allowed.
    pub fn fill(&self) -> Option<u64> {
        self.fill
    }

    pub fn least_index(&self) -> i32 {
        if self.fill.is_some() { -1 } else { 0 }
    }

    /// The error for the first index that names no row.
    pub fn bad_index(&self, position: usize, value: i64) -> Error {
        let (rows, least) = (self.rows.shape()[0], self.least_index());
        let name = if self.fill.is_some() { "owners" } else { "indices" };
        let rule = format!("it must be at least {least} and less than the number of rows, {rows}");
        Error::invalid_at(name, &[position], value, rule)
    }
}
