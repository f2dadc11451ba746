//! The gradients of reduce and spread.

use crate::links::Links;
use crate::lists::Lists;
use crate::{DType, Error, ReduceJob, Reduction, Result, View, check_count, exhaustive};

/// How a list's gradient reaches its members.
#[doc(hidden)]
#[derive(Debug)]
pub enum Sharing<'a> {
    /// Each gets it all.
    Whole,
    /// Each gets it divided by their number.
    Evenly,
    /// The first gets it all.
    First,
    /// In each column, the first that holds the least of these features.
    Least(View<'a>),
    /// The same for the greatest.
    Greatest(View<'a>),
}

/// A checked request for the gradient of the rows that a reduce or a spread has read.
#[derive(Debug)]
pub struct ReduceBackwardJob<'a> {
    gradient: View<'a>,
    links: Links<'a>,
    sharing: Sharing<'a>,
}

impl<'a> ReduceBackwardJob<'a> {
    /// Checks `gradient` (f32 or f64 `[R, F]`) against the job that it belongs to.
    #[doc(hidden)]
    pub fn of(forward: ReduceJob<'a>, gradient: View<'a>) -> Result<Self> {
        Self::checked(gradient, forward.links, forward.reduction, Some(forward.features))
    }

    /// Checks `gradient` (f32 or f64 `[R, F]`) for features of `rows` rows, which only a minimum or a
    /// maximum needs to see. Without `row_splits`, `indices` is a dense `[R, k]` array.
    pub fn new(
        gradient: View<'a>,
        indices: View<'a>,
        row_splits: Option<View<'a>>,
        rows: usize,
        reduction: Reduction,
        features: Option<View<'a>>,
    ) -> Result<Self> {
        let links = Links::new(Lists::new(indices, row_splits)?, rows, "the rows of features")?;
        Self::checked(gradient, links, reduction, features)
    }

    /// For a spread of `rows` rows to `owners` (i32 or i64 `[M]`).
    pub fn spread(gradient: View<'a>, owners: View<'a>, rows: usize) -> Result<Self> {
        let links = Links::new(Lists::of_owners("owners", owners)?, rows, "the number of rows")?;
        Self::checked(gradient, links, Reduction::Sum, None)
    }

    fn checked(
        gradient: View<'a>,
        links: Links<'a>,
        reduction: Reduction,
        features: Option<View<'a>>,
    ) -> Result<Self> {
        let floats = [DType::F32, DType::F64, DType::F16, DType::BF16];
        gradient.expect("gradient", &floats[..2], &["R", "F"])?;
        let mut columns = check_count("columns", gradient.shape()[1] as u128)?;
        if let Some(features) = &features {
            features.expect("features", &floats, &["N", "F"])?;
            columns = features.shape()[1];
            features.expect_like("features", &floats, &[links.limit(), columns], "the result")?;
        }
        let shape = [links.row_count(), columns];
        gradient.expect_like("gradient", &floats, &shape, "the forward result")?;
        let rule = "the gradient of a minimum or a maximum depends on them";
        let features = features.ok_or_else(|| Error::invalid("features", "missing", rule));
        let sharing = match reduction.exhaustive() {
            exhaustive::Reduction::Sum => Sharing::Whole,
            exhaustive::Reduction::Mean => Sharing::Evenly,
            exhaustive::Reduction::First => Sharing::First,
            exhaustive::Reduction::Min => Sharing::Least(features?),
            exhaustive::Reduction::Max => Sharing::Greatest(features?),
            exhaustive::Reduction::Mode => {
                return Err(Error::invalid("reduction", "the mode", "that has no gradient"));
            }
        };
        Ok(Self { gradient, links, sharing })
    }
}

#[doc(hidden)]
impl<'a> ReduceBackwardJob<'a> {
    pub fn gradient(&self) -> &View<'a> {
        &self.gradient
    }

    pub fn links(&self) -> &Links<'a> {
        &self.links
    }

    pub fn sharing(&self) -> &Sharing<'a> {
        &self.sharing
    }

    /// `[N, F]`.
    pub fn shape(&self) -> [usize; 2] {
        [self.links.limit(), self.gradient.shape()[1]]
    }
}
