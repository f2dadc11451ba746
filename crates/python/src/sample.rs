//! Grid sampling.

use pointmill::backend::{DenseTableJob, SampleJob};
use pointmill::{Rule, SampleOptions};
use pyo3::prelude::*;

use crate::arguments::{self, Any, GridArguments, choice, count, invalid, set, splits};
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
    let column = count("column", column)?;
    let seed = seed.try_into().map_err(|_| invalid("seed", seed, "it must be 0 to 2**64 - 1"))?;
    let rules = [
        ("center", Rule::Center),
        ("corner", Rule::Corner),
        ("first", Rule::First),
        ("lowest", Rule::Lowest(column)),
        ("highest", Rule::Highest(column)),
        ("random", Rule::Random(seed)),
    ];
    let options = SampleOptions::new(arguments::grid(grid)?)
        .rule(choice("rule", rule, &rules)?)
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
