//! The order in which every gradient is added up.

use ndarray::Array2;

use crate::reference::Float;

/// For each row of a gradient, the rows of terms that it has been given.
pub(super) struct Terms<T> {
    rows: Vec<Vec<Vec<T>>>,
    columns: usize,
}

impl<T: Float> Terms<T> {
    pub fn new(rows: usize, columns: usize) -> Self {
        Self { rows: vec![Vec::new(); rows], columns }
    }

    pub fn give(&mut self, row: usize, term: impl FnMut(usize) -> T) {
        self.rows[row].push((0..self.columns).map(term).collect());
    }

    pub fn sums(&self) -> Array2<T> {
        Array2::from_shape_fn((self.rows.len(), self.columns), |(row, column)| {
            let of_run =
                |run: &[Vec<T>]| run.iter().fold(0.0, |sum, terms| sum + terms[column].wide());
            T::of(self.rows[row].chunks(256).map(of_run).fold(0.0, |total, run| total + run))
                .canonical()
        })
    }
}
