//! The points that are searched, and the queries.

use std::marker::PhantomData;
use std::sync::Arc;

use ndarray::Ix2;

use crate::grid::checked_dimensions;
use crate::{AnyElement, Batch, DType, Error, Input, Real, Result, View};

const MOST_DIMENSIONS: usize = 3;

/// Rows of type `T` that begin with 1 to 3 coordinates. Any array `[N, F]` converts to this.
#[derive(Clone, Debug)]
pub struct Points<'a, T> {
    pub(crate) view: View<'a>,
    batch_splits: Option<Arc<[i64]>>,
    pub(crate) dimensions: Option<usize>,
    typed: PhantomData<T>,
}

impl<'a, T: Real> Points<'a, T> {
    /// One cloud.
    pub fn new(rows: impl Into<Input<'a, T, Ix2>>) -> Self {
        let view = rows.into().into_view();
        Self { view, batch_splits: None, dimensions: None, typed: PhantomData }
    }
}

impl<'a, T: Real, A: Into<Input<'a, T, Ix2>>> From<A> for Points<'a, T> {
    fn from(rows: A) -> Self {
        Self::new(rows)
    }
}

impl<'a> Points<'a, AnyElement> {
    /// One cloud whose type is known only at run time.
    pub fn from_view(view: View<'a>) -> Self {
        Self { view, batch_splits: None, dimensions: None, typed: PhantomData }
    }
}

impl<T> Points<'_, T> {
    /// Where each cloud of a packed batch begins: from 0 up to the number of rows.
    pub fn batch_splits(mut self, splits: impl Into<Vec<i64>>) -> Self {
        self.batch_splits = Some(splits.into().into());
        self
    }

    /// How many leading columns are coordinates, 1 to 3. The default is 3, or all if fewer.
    /// Queries take it from the points.
    pub fn dimensions(mut self, dimensions: usize) -> Self {
        self.dimensions = Some(dimensions);
        self
    }
}

/// What queries must have in common with the points.
#[derive(Clone, Debug)]
pub(super) struct Outline {
    pub dtype: DType,
    pub batch: Batch,
    dimensions: usize,
    chosen_dimensions: Option<usize>,
}

/// A checked request to put points in a tree.
#[derive(Debug)]
pub struct IndexJob<'a> {
    view: View<'a>,
    pub(super) outline: Outline,
}

impl<'a> IndexJob<'a> {
    /// Checks `points` (f32 or f64 `[N, F]`).
    pub fn new<T>(points: Points<'a, T>) -> Result<Self> {
        let Points { view, batch_splits, dimensions: chosen_dimensions, .. } = points;
        view.expect("points", &[DType::F32, DType::F64], &["N", "F"])?;
        let dimensions = checked_dimensions("points", &view, chosen_dimensions, MOST_DIMENSIONS)?;
        let (dtype, batch) = (view.dtype(), Batch::new(batch_splits, view.shape()[0])?);
        Ok(Self { view, outline: Outline { dtype, batch, dimensions, chosen_dimensions } })
    }

    pub(super) fn of_queries<T>(queries: Points<'a, T>, points: &Outline) -> Result<Self> {
        let Points { view, batch_splits, dimensions, .. } = queries;
        view.expect("queries", &[points.dtype], &["Q", "F"])?;
        let chosen = dimensions.or(points.chosen_dimensions);
        let dimensions = checked_dimensions("queries", &view, chosen, MOST_DIMENSIONS)?;
        if dimensions != points.dimensions {
            let rule = format!("it must be that of the points, {}", points.dimensions);
            return Err(Error::invalid("the number of coordinates of queries", dimensions, rule));
        }
        let batch = Batch::named(batch_splits, view.shape()[0], "query_splits", "queries")?;
        if batch.clouds() != points.batch.clouds() {
            let rule = format!("it must be that of batch_splits, {}", points.batch.clouds());
            return Err(Error::invalid(
                "the number of clouds in query_splits",
                batch.clouds(),
                rule,
            ));
        }
        Ok(Self { view, outline: Outline { batch, ..points.clone() } })
    }
}

#[doc(hidden)]
impl<'a> IndexJob<'a> {
    pub fn points(&self) -> &View<'a> {
        &self.view
    }

    pub fn dimensions(&self) -> usize {
        self.outline.dimensions
    }

    pub fn batch(&self) -> &Batch {
        &self.outline.batch
    }
}
