//! Reducing rows of features over lists of their indices.

use crate::links::Links;
use crate::lists::Lists;
use crate::{DType, Error, NeighborLists, Result, View, Voxels, check_count, exhaustive};

/// Sums run left to right within runs of this many members, then over the runs.
#[doc(hidden)]
pub const SUM_RUN: usize = 256;

/// How the rows of a list's points become one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reduction {
    /// The sum, divided in f64 by the number of points.
    Mean,
    /// The sum, taken in f64 in a fixed order.
    Sum,
    /// The least value; -0 is below 0, and NaN wins.
    Min,
    /// The greatest value; 0 is above -0, and NaN wins.
    Max,
    /// The row of the list's first point, which in a voxel has the lowest index.
    First,
    /// The commonest value, and the least of those that tie. -0 is below 0, and all NaNs are one
    /// greatest value.
    Mode,
}

impl Reduction {
    pub(crate) fn exhaustive(self) -> exhaustive::Reduction {
        match self {
            Self::Mean => exhaustive::Reduction::Mean,
            Self::Sum => exhaustive::Reduction::Sum,
            Self::Min => exhaustive::Reduction::Min,
            Self::Max => exhaustive::Reduction::Max,
            Self::First => exhaustive::Reduction::First,
            Self::Mode => exhaustive::Reduction::Mode,
        }
    }
}

/// A checked request to reduce.
#[derive(Debug)]
pub struct ReduceJob<'a> {
    pub(crate) features: View<'a>,
    pub(crate) links: Links<'a>,
    pub(crate) reduction: Reduction,
}

impl<'a> ReduceJob<'a> {
    /// Checks that `features` (f32 or f64) has a row for each point that was voxelized.
    pub fn new(features: View<'a>, voxels: &'a Voxels, reduction: Reduction) -> Result<Self> {
        features.expect("features", &[DType::F32, DType::F64], &["N", "F"])?;
        let groups = &voxels.groups;
        if features.shape()[0] != groups.points {
            let expected = format!("[{}, F], one row for each point", groups.points);
            return Err(features.wrong_shape("features", expected));
        }
        check_count("columns", features.shape()[1] as u128)?;
        Ok(Self { features, links: Links::of_voxels(voxels)?, reduction })
    }

    /// Checks the shapes of `features` (`[N, F]`, any type) and of lists of their rows. Without
    /// `row_splits`, `indices` is a dense `[R, k]` array.
    pub fn of_lists(
        features: View<'a>,
        indices: View<'a>,
        row_splits: Option<View<'a>>,
        reduction: Reduction,
    ) -> Result<Self> {
        let dtype = features.dtype();
        features.expect("features", &[dtype], &["N", "F"])?;
        if dtype.fraction_bits() == 0 && matches!(reduction, Reduction::Mean | Reduction::Sum) {
            let rule = "a sum or a mean that keeps the type needs floats";
            return Err(Error::invalid("the type of features", dtype, rule));
        }
        let rows = check_count("rows", features.shape()[0] as u128)?;
        check_count("columns", features.shape()[1] as u128)?;
        let links = Links::new(Lists::new(indices, row_splits)?, rows, "the rows of features")?;
        Ok(Self { features, links, reduction })
    }
}

#[doc(hidden)]
impl<'a> ReduceJob<'a> {
    pub fn of<I>(
        features: View<'a>,
        lists: NeighborLists<'a, I>,
        reduction: Reduction,
    ) -> Result<Self> {
        Self::of_lists(features, lists.indices, lists.row_splits, reduction)
    }

    pub fn features(&self) -> &View<'a> {
        &self.features
    }

    pub fn links(&self) -> &Links<'a> {
        &self.links
    }

    pub fn reduction(&self) -> exhaustive::Reduction {
        self.reduction.exhaustive()
    }
}
