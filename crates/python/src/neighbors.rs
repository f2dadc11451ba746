//! Neighbour search and farthest points.

use pointmill::backend::{
    AnyElement, Distance2BackwardJob, FarthestJob, IndexJob, KnnJob, RadiusJob, Search, SearchTree,
};
use pointmill::{BackendKind, FarthestOptions, KnnOptions, Points, RadiusOptions};
use pyo3::prelude::*;

use crate::arguments::{self, Any, count, counts, extract, invalid, one_or_many, set, splits};
use crate::engine::{Engine, Returned};
use crate::error::exception;
use crate::fork::{Local, check_driver, detached};
use crate::outputs::{Arrays, Kept};

/// `points`, `batch_splits` and `dimensions`.
type CloudArguments<'py> = (Any<'py>, Option<Any<'py>>, Option<Any<'py>>);

/// The same, where a [`Tree`] may stand for `points`; then `queries` and `query_splits`.
type SearchArguments<'py> = (CloudArguments<'py>, Option<Any<'py>>, Option<Any<'py>>);

/// What a `NeighborIndex` keeps.
#[pyclass(frozen, module = "pointmill._native")]
pub struct Tree {
    tree: Local<SearchTree>,
    backend: BackendKind,
}

#[pymethods]
impl Tree {
    #[new]
    fn new(py: Python<'_>, engine: &Engine, cloud: CloudArguments<'_>) -> PyResult<Self> {
        let job = IndexJob::new(points(engine, &cloud)?).map_err(exception)?;
        let engine = engine.usable()?;
        let tree = detached(py, || engine.backend().search_tree(&job).map_err(exception))?;
        Ok(Self { tree: Local::new(tree), backend: engine.device().backend })
    }

    /// The backend that built it, unless its driver was started before a fork.
    fn usable_backend(&self) -> PyResult<String> {
        check_driver(self.backend)?;
        Ok(self.backend.to_string())
    }
}

fn points<'a>(
    engine: &Engine,
    (rows, batch_splits, dimensions): &'a CloudArguments<'_>,
) -> PyResult<Points<'a, AnyElement>> {
    let points = Points::from_view(engine.view(rows)?);
    let points = set(points, splits(batch_splits.clone())?, Points::batch_splits);
    Ok(set(points, arguments::dimensions(dimensions.clone())?, Points::dimensions))
}

fn search<'a>(
    engine: &Engine,
    (cloud, queries, query_splits): &'a SearchArguments<'_>,
) -> PyResult<Search<'a>> {
    let search = match cloud.0.cast::<Tree>() {
        Ok(tree) => Search::in_tree(&tree.get().tree),
        Err(_) => Search::new(points(engine, cloud)?).map_err(exception)?,
    };
    let integers = |splits| extract::<Vec<i64>>("query_splits", splits, "a sequence of integers");
    match (engine.optional_view(queries)?, query_splits.as_ref().map(integers).transpose()?) {
        (Some(view), splits) => search
            .queries(set(Points::from_view(view), splits, Points::batch_splits))
            .map_err(exception),
        (None, Some(_)) => Err(invalid("query_splits", "given", "there are no queries to split")),
        (None, None) => Ok(search),
    }
}

#[pyfunction]
pub fn knn<'py>(
    py: Python<'py>,
    engine: &Engine,
    searched: SearchArguments<'py>,
    k: i64,
    radius: Option<f64>,
    exclude_self: bool,
) -> Returned<'py> {
    let options = KnnOptions::new(count("k", k)?).exclude_self(exclude_self);
    let options = set(options, radius, KnnOptions::radius);
    let search = search(engine, &searched)?;
    engine.run(py, |backend| {
        let nearest = backend.knn(&KnnJob::new(search, &options)?)?;
        let arrays = Arrays::default().and(&nearest.indices).and(&nearest.distance2);
        Ok((arrays, Kept::Counts(nearest.dropped)))
    })
}

#[pyfunction]
pub fn radius_neighbors<'py>(
    py: Python<'py>,
    engine: &Engine,
    searched: SearchArguments<'py>,
    radius: f64,
    exclude_self: bool,
    distances: bool,
) -> Returned<'py> {
    let options = RadiusOptions::new(radius).exclude_self(exclude_self).distances(distances);
    let search = search(engine, &searched)?;
    engine.run(py, |backend| {
        let lists = backend.radius_neighbors(&RadiusJob::new(search, &options)?)?;
        let arrays = Arrays::default().and(&lists.indices).and(&lists.row_splits);
        Ok((arrays.and(&lists.distance2), Kept::Counts(lists.dropped)))
    })
}

#[pyfunction]
pub fn sample_farthest<'py>(
    py: Python<'py>,
    engine: &Engine,
    cloud: CloudArguments<'py>,
    count: Any<'py>,
    start: Option<Any<'py>>,
) -> Returned<'py> {
    let mut options = FarthestOptions::new(counts("count", &count)?);
    if let Some(start) = start {
        options =
            options.start(one_or_many::<i64>("start", &start, "an integer or a sequence of them")?);
    }
    let points = points(engine, &cloud)?;
    engine.run(py, |backend| {
        let chosen = backend.sample_farthest(&FarthestJob::new(points, &options)?)?;
        Ok((Arrays::default().and(&chosen.indices), Kept::Counts(chosen.dropped)))
    })
}

#[pyfunction]
pub fn distance2_backward<'py>(
    engine: &Engine,
    points: Any<'py>,
    queries: Option<Any<'py>>,
    dimensions: Option<usize>,
    indices: Any<'py>,
    row_splits: Option<Any<'py>>,
    gradient: Any<'py>,
) -> Returned<'py> {
    let (view, queries) = (engine.view(&points)?, engine.optional_view(&queries)?);
    let (indices, row_splits) = (engine.view(&indices)?, engine.optional_view(&row_splits)?);
    let gradient = engine.view(&gradient)?;
    engine.run(points.py(), |backend| {
        let job =
            Distance2BackwardJob::new(view, queries, dimensions, indices, row_splits, gradient)?;
        let found = backend.distance2_backward(&job)?;
        Ok((Arrays::default().and(&found.points).and(&found.queries), Kept::Nothing))
    })
}
