//! Adding up lists of terms in a fixed order. See `sums.h` and `weighted_sums.c`.

use pointmill_core::{Result, SUM_RUN};
use pointmill_kernels::abi::{Strides, Sums};
use pointmill_kernels::launch::{Binding, Memory};
use pointmill_kernels::weighted_sums::WeightedSums;

use crate::array::Array;
use crate::call::Call;
use crate::staging::Matrix;

/// Lists of terms.
#[derive(Clone)]
pub struct Terms {
    pub lists: usize,
    /// Those of all lists, or more.
    pub entries: usize,
    pub splits: Option<Array<i64>>,
    /// The length of every list, if there are no splits.
    pub width: usize,
}

/// Room for the later runs of some lists.
pub struct Adder {
    sums: Sums,
    runs: usize,
    pub partials: Array<f64>,
}

impl Terms {
    pub fn even(lists: usize, width: usize) -> Self {
        Self { lists, entries: lists * width, splits: None, width }
    }

    pub fn adder(&self, call: &Call, columns: usize) -> Result<Adder> {
        let longest = if self.splits.is_some() { self.entries } else { self.width };
        let has_runs = longest > SUM_RUN && self.lists > 0;
        let runs = if has_runs { self.entries.div_ceil(SUM_RUN) } else { 0 };
        let sums = Sums {
            lists: self.lists as u32,
            entries: self.entries as u32,
            width: self.width as u32,
            columns: columns as u32,
            later_runs: 0,
        };
        Ok(Adder { sums, runs, partials: call.array(&[runs, columns])? })
    }
}

impl Adder {
    /// Launches a `kernel` whose threads take `lanes` columns each.
    ///
    /// # Safety
    /// It has these partials and the lists' splits, can read each term, and has a total for each list.
    pub unsafe fn add<K: Binding>(
        &self,
        call: &Call,
        lanes: usize,
        kernel: impl Fn(Sums) -> K,
    ) -> Result<()> {
        let blocks = |runs: usize| call.looping(runs * (self.sums.columns as usize / lanes));
        // SAFETY: the caller promises the same.
        unsafe {
            call.launch(blocks(self.runs), &kernel(Sums { later_runs: 1, ..self.sums }))?;
            call.launch(blocks(self.sums.lists as usize), &kernel(self.sums))
        }
    }
}

pub fn strides_of<T>(matrix: &Matrix<T>) -> Strides {
    let has_vectors = matrix.has_vectors_of(16).into();
    Strides { row: matrix.row_stride, column: matrix.column_stride, has_vectors, unused: 0 }
}

/// The columns that a thread takes: 16 bytes of them, if they come out even.
pub fn lanes_of<T>(matrix: &Matrix<T>) -> usize {
    Some(16 / matrix.element_size)
        .filter(|&lanes| matrix.columns.is_multiple_of(lanes))
        .unwrap_or(1)
}

/// A weight for each entry.
#[derive(Clone, Copy)]
pub struct Weights<'a> {
    pub values: &'a Memory<f32>,
    /// Where each entry's is, unless they are in the entries' order.
    pub positions: Option<&'a Memory<u32>>,
}

impl<'a> Weights<'a> {
    pub fn in_order(values: &'a Memory<f32>) -> Self {
        Self { values, positions: None }
    }

    /// Each list's sum of them or, given a matrix, of their products with its `rows`. Those are by
    /// default the entries' own numbers.
    ///
    /// # Safety
    /// Each entry of `terms` has a weight and a row.
    pub unsafe fn sum(
        self,
        call: &Call,
        terms: &Terms,
        matrix: Option<&Matrix<f32>>,
        rows: Option<&Memory<u32>>,
    ) -> Result<Array<f32>> {
        let (columns, lanes) = matrix.map_or((1, 1), |matrix| (matrix.columns, lanes_of(matrix)));
        let (adder, totals) = (terms.adder(call, columns)?, call.array(&[terms.lists, columns])?);
        let kernel = |sums| WeightedSums {
            vectors: lanes > 1,
            sums,
            splits: terms.splits.as_deref(),
            partials: &adder.partials,
            weights: self.values,
            positions: self.positions,
            matrix: matrix.map(|matrix| &*matrix.memory),
            strides: matrix.map(strides_of).unwrap_or_default(),
            rows,
            totals: &totals,
        };
        // SAFETY: the caller promises the terms.
        unsafe { adder.add(call, lanes, kernel) }?;
        Ok(totals)
    }
}
