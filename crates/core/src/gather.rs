//! Taking rows by index, which links one operation's result to the next one's input.

use crate::{DType, Error, Result, View, check_count};

/// A checked request for some rows of an array.
#[derive(Debug)]
pub struct GatherJob<'a> {
    rows: View<'a>,
    indices: View<'a>,
}

impl<'a> GatherJob<'a> {
    /// Checks `rows` (`[N, F]`, any type) and `indices` (i32 `[M]`).
    pub fn new(rows: View<'a>, indices: View<'a>) -> Result<Self> {
        rows.expect("rows", &[rows.dtype()], &["N", "F"])?;
        indices.expect("indices", &[DType::I32], &["M"])?;
        check_count("rows", rows.shape()[0] as u128)?;
        check_count("columns", rows.shape()[1] as u128)?;
        check_count("indices", indices.len() as u128)?;
        Ok(Self { rows, indices })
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

    /// The error for the first index that names no row.
    pub fn bad_index(&self, position: usize, value: i32) -> Error {
        let rows = self.rows.shape()[0];
        let rule = format!("it must be at least 0 and less than the number of rows, {rows}");
        Error::invalid(format_args!("indices[{position}]"), value, rule)
    }
}
