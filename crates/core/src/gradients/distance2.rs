//! The gradients of neighbours' squared distances.

use ndarray::Ix2;

use crate::grid::checked_dimensions;
use crate::links::Links;
use crate::lists::Lists;
use crate::{AnyElement, Buffer, DType, DeviceArray, Error, NeighborLists, Result, View};

/// A checked request for the gradients of the points and the queries of a search.
#[derive(Debug)]
pub struct Distance2BackwardJob<'a> {
    points: View<'a>,
    queries: Option<View<'a>>,
    dimensions: usize,
    links: Links<'a>,
    gradient: View<'a>,
}

impl<'a> Distance2BackwardJob<'a> {
    /// Checks what was searched, the lists that were found, and the `gradient` of their distances,
    /// which has the points' type. Without `row_splits`, `indices` is a dense `[Q, k]` array.
    pub fn new(
        points: View<'a>,
        queries: Option<View<'a>>,
        dimensions: Option<usize>,
        indices: View<'a>,
        row_splits: Option<View<'a>>,
        gradient: View<'a>,
    ) -> Result<Self> {
        points.expect("points", &[DType::F32, DType::F64], &["N", "F"])?;
        let dimensions = checked_dimensions("points", &points, dimensions, 3)?;
        if let Some(queries) = &queries {
            queries.expect("queries", &[points.dtype()], &["Q", "F"])?;
            checked_dimensions("queries", queries, Some(dimensions), 3)?;
        }
        let links = Links::new(Lists::new(indices, row_splits)?, points.shape()[0], "the points")?;
        let asking = queries.as_ref().unwrap_or(&points).shape()[0];
        if links.row_count() != asking {
            let rule = format!("it must be that of the queries, {asking}");
            return Err(Error::invalid("the number of lists", links.row_count(), rule));
        }
        gradient.expect_like("gradient", &[points.dtype()], links.indices().shape(), "indices")?;
        Ok(Self { points, queries, dimensions, links, gradient })
    }
}

#[doc(hidden)]
impl<'a> Distance2BackwardJob<'a> {
    pub fn of<T, I>(
        points: crate::neighbors::Points<'a, T>,
        queries: Option<View<'a>>,
        lists: NeighborLists<'a, I>,
        gradient: View<'a>,
    ) -> Result<Self> {
        let (dimensions, NeighborLists { indices, row_splits, .. }) = (points.dimensions, lists);
        Self::new(points.view, queries, dimensions, indices, row_splits, gradient)
    }

    pub fn points(&self) -> &View<'a> {
        &self.points
    }

    pub fn queries(&self) -> Option<&View<'a>> {
        self.queries.as_ref()
    }

    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    pub fn links(&self) -> &Links<'a> {
        &self.links
    }

    pub fn gradient(&self) -> &View<'a> {
        &self.gradient
    }

    pub fn result(
        &self,
        points: Buffer,
        queries: Option<Buffer>,
    ) -> Distance2Gradients<AnyElement> {
        Distance2Gradients {
            points: DeviceArray::new(points),
            queries: queries.map(DeviceArray::new),
        }
    }
}

/// The gradients of a search's inputs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Distance2Gradients<T = f32> {
    /// `[N, D]`. If the points were their own queries, it is of both roles together.
    pub points: DeviceArray<T, Ix2>,
    /// `[Q, D]`, if there were queries.
    pub queries: Option<DeviceArray<T, Ix2>>,
}

impl Distance2Gradients<AnyElement> {
    #[doc(hidden)]
    pub fn typed<T>(self) -> Distance2Gradients<T> {
        let queries = self.queries.map(DeviceArray::retype);
        Distance2Gradients { points: self.points.retype(), queries }
    }
}
