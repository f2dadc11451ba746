//! The gradient of padded voxels.

use crate::links::Links;
use crate::lists::Lists;
use crate::{DType, Result, View, check_count};

/// A checked request for the gradient of the points that were copied into padded voxels.
#[derive(Debug)]
pub struct PaddedBackwardJob<'a> {
    gradient: View<'a>,
    links: Links<'a>,
}

impl<'a> PaddedBackwardJob<'a> {
    /// Checks `gradient` (f32 or f64 `[V, M, F]`) and `point_to_voxel` (i32 or i64 `[N]`).
    pub fn new(gradient: View<'a>, point_to_voxel: View<'a>) -> Result<Self> {
        gradient.expect("gradient", &[DType::F32, DType::F64], &["V", "M", "F"])?;
        let [voxels, slots, columns] = [0, 1, 2].map(|axis| gradient.shape()[axis]);
        check_count("slots", voxels.max(1) as u128 * slots as u128)?;
        check_count("columns", columns as u128)?;
        let lists = Lists::of_owners("point_to_voxel", point_to_voxel)?;
        Ok(Self { gradient, links: Links::new(lists, voxels, "the number of voxels")? })
    }
}

#[doc(hidden)]
impl<'a> PaddedBackwardJob<'a> {
    pub fn gradient(&self) -> &View<'a> {
        &self.gradient
    }

    /// Each point's voxel.
    pub fn links(&self) -> &Links<'a> {
        &self.links
    }

    /// The points that a voxel holds at most.
    pub fn slots(&self) -> usize {
        self.gradient.shape()[1]
    }

    /// `[N, F]`.
    pub fn shape(&self) -> [usize; 2] {
        [self.links.row_count(), self.gradient.shape()[2]]
    }
}
