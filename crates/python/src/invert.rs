//! Inverting neighbour lists.

use pointmill::InvertOptions;
use pointmill::backend::InvertJob;
use pyo3::prelude::*;

use crate::arguments::{Any, count, set};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};

#[pyfunction]
pub fn invert<'py>(
    engine: &Engine,
    indices: Any<'py>,
    row_splits: Option<Any<'py>>,
    num_targets: i64,
    attributes: Option<Any<'py>>,
    padding: Option<i64>,
    permutation: bool,
) -> Returned<'py> {
    let options = InvertOptions::new(count("num_targets", num_targets)?).permutation(permutation);
    let options = set(options, padding, InvertOptions::padding);
    let (view, row_splits) = (engine.view(&indices)?, engine.optional_view(&row_splits)?);
    let attributes = engine.optional_view(&attributes)?;
    engine.run(indices.py(), |backend| {
        let lists =
            backend.invert_neighbors(&InvertJob::new(view, row_splits, attributes, &options)?)?;
        let arrays = Arrays::default().and(&lists.indices).and(&lists.row_splits);
        Ok((arrays.and(&lists.attributes).and(&lists.permutation), Kept::Counts(lists.dropped)))
    })
}
