//! Reducing rows over lists, spreading them back, and the gradient of both.

use pointmill::Reduction;
use pointmill::backend::{GatherJob, ReduceBackwardJob, ReduceJob};
use pyo3::prelude::*;

use crate::arguments::{Any, choice};
use crate::arrays::borrow_bfloat16;
use crate::engine::{Engine, Returned};
use crate::outputs::Arrays;

fn reduction_named(name: &str) -> PyResult<Reduction> {
    use Reduction::{First, Max, Mean, Min, Mode, Sum};
    let reductions = [
        ("mean", Mean),
        ("sum", Sum),
        ("min", Min),
        ("max", Max),
        ("first", First),
        ("mode", Mode),
    ];
    choice("reduction", name, &reductions)
}

/// With `as_bfloat16`, `features` is a NumPy array that holds the bits of that type.
#[pyfunction]
pub fn reduce<'py>(
    engine: &Engine,
    features: Any<'py>,
    as_bfloat16: bool,
    indices: Any<'py>,
    row_splits: Option<Any<'py>>,
    reduction: &str,
) -> Returned<'py> {
    let reduction = reduction_named(reduction)?;
    let view = if as_bfloat16 { borrow_bfloat16(&features)? } else { engine.view(&features)? };
    let (indices, row_splits) = (engine.view(&indices)?, engine.optional_view(&row_splits)?);
    engine.run(features.py(), |backend| {
        let reduced =
            backend.reduce(&ReduceJob::of_lists(view, indices, row_splits, reduction)?)?;
        Ok(Arrays::only(reduced))
    })
}

/// `rows` and `fill` are signed integers that hold the bits of any type of their size.
#[pyfunction]
pub fn spread<'py>(engine: &Engine, rows: Any<'py>, owners: Any<'py>, fill: i64) -> Returned<'py> {
    let (view, owners) = (engine.view(&rows)?, engine.view(&owners)?);
    engine.run(rows.py(), |backend| {
        let job = match view.dtype().size() {
            1 => GatherJob::spread(view, owners, fill as i8),
            2 => GatherJob::spread(view, owners, fill as i16),
            4 => GatherJob::spread(view, owners, fill as i32),
            _ => GatherJob::spread(view, owners, fill),
        };
        Ok(Arrays::only(backend.gather(&job?)?))
    })
}

#[pyfunction]
pub fn reduce_backward<'py>(
    engine: &Engine,
    gradient: Any<'py>,
    indices: Any<'py>,
    row_splits: Option<Any<'py>>,
    rows: usize,
    reduction: &str,
    features: Option<Any<'py>>,
) -> Returned<'py> {
    let (view, reduction) = (engine.view(&gradient)?, reduction_named(reduction)?);
    let (indices, row_splits) = (engine.view(&indices)?, engine.optional_view(&row_splits)?);
    let features = engine.optional_view(&features)?;
    engine.run(gradient.py(), |backend| {
        let job = ReduceBackwardJob::new(view, indices, row_splits, rows, reduction, features)?;
        Ok(Arrays::only(backend.reduce_backward(&job)?))
    })
}
