//! Packed batches, lists and rows.

use std::ops::Range;

use ndarray::{Array1, Array2};

/// The points of each cloud. Without `batch_splits` there is one cloud.
pub(super) fn clouds(batch_splits: &Option<Vec<i64>>, points: usize) -> Vec<Range<usize>> {
    let whole = [0, points as i64];
    let splits = batch_splits.as_deref().unwrap_or(&whole);
    splits.windows(2).map(|ends| ends[0] as usize..ends[1] as usize).collect()
}

/// Where each of some lists begins when they are packed, and where the last one ends.
pub(super) fn splits(lengths: impl IntoIterator<Item = usize>) -> Array1<i64> {
    let mut splits = vec![0];
    for length in lengths {
        splits.push(splits[splits.len() - 1] + length as i64);
    }
    splits.into()
}

/// Cuts `elements` into rows of `columns`, which is not 0.
pub(super) fn matrix<T>(elements: Vec<T>, columns: usize) -> Array2<T> {
    Array2::from_shape_vec((elements.len() / columns, columns), elements).expect("whole rows")
}
