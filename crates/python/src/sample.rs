//! Grid sampling.

use pointmill::SampleOptions;
use pointmill::backend::{DenseTableJob, SampleJob};
use pyo3::prelude::*;

use crate::arguments::{self, Any, GridArguments, set, splits};
use crate::engine::{Engine, Returned};
use crate::outputs::{Arrays, Kept};

#[pyfunction]
pub fn sample<'py>(
    engine: &Engine,
    points: Any<'py>,
    grid: GridArguments<'py>,
    batch_splits: Option<Any<'py>>,
    rule: &str,
    column: i64,
    seed: i128,
    coords: bool,
    counts: bool,
    point_to_cell: bool,
    dense_table: bool,
) -> Returned<'py> {
    let options = SampleOptions::new(arguments::grid(grid)?)
        .rule(arguments::rule(rule, column, seed)?)
        .coords(coords || dense_table)
        .counts(counts)
        .point_to_cell(point_to_cell);
    let options = set(options, splits(batch_splits)?, SampleOptions::batch_splits);
    let view = engine.view(&points)?;
    engine.run(points.py(), |backend| {
        let samples = backend.sample(&SampleJob::new(view, &options)?)?;
        let table = dense_table.then(|| backend.dense_table(&DenseTableJob::new(&samples)?));
        let arrays = Arrays::default()
            .and(&samples.indices)
            .and(&samples.batch_splits)
            .and(samples.coords.as_ref().filter(|_| coords))
            .and(&samples.counts)
            .and(&samples.point_to_cell)
            .and_buffer(table.transpose()?);
        Ok((arrays, Kept::Counts(samples.dropped)))
    })
}
