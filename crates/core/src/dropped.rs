//! Counts of what a call left out.

use std::fmt;
use std::sync::Arc;

use crate::Result;

/// How many points, entries or cells a call left out, by cause. Causes that do not apply are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dropped {
    /// Points with a NaN or infinite coordinate.
    pub non_finite: usize,
    /// Points outside the grid's range.
    pub out_of_range: usize,
    /// Points in voxels that `max_voxels` cut.
    pub over_voxel_cap: usize,
    /// Points in kept voxels that `max_points_per_voxel` cut.
    pub over_point_cap: usize,
    /// Points nearer than `near` or further than `far`.
    pub clipped: usize,
    /// Neighbour entries equal to the padding value.
    pub padding: usize,
    /// Separate queries with a NaN or infinite coordinate, which have no neighbours.
    pub non_finite_queries: usize,
    /// Cells of a volume that gave no faces only because a corner is unobserved: their observed
    /// corners lie on both sides of the level.
    pub unobserved: usize,
}

impl Dropped {
    #[doc(hidden)]
    pub fn of_unobserved(unobserved: u64) -> Self {
        Self { unobserved: unobserved as usize, ..Self::default() }
    }

    /// The sum over all causes.
    pub fn total(&self) -> usize {
        self.non_finite
            + self.out_of_range
            + self.over_voxel_cap
            + self.over_point_cap
            + self.clipped
            + self.padding
            + self.non_finite_queries
            + self.unobserved
    }
}

/// A call's [`Dropped`] counts, which may still be on the device.
#[derive(Clone)]
pub struct DroppedCounts(Arc<dyn Fn() -> Result<Dropped> + Send + Sync>);

impl DroppedCounts {
    /// Fetches the counts, waiting for the device if it has not produced them yet.
    pub fn read(&self) -> Result<Dropped> {
        (self.0)()
    }

    #[doc(hidden)]
    pub fn deferred(read: impl Fn() -> Result<Dropped> + Send + Sync + 'static) -> Self {
        Self(Arc::new(read))
    }
}

#[doc(hidden)]
impl From<Dropped> for DroppedCounts {
    fn from(dropped: Dropped) -> Self {
        Self::deferred(move || Ok(dropped))
    }
}

impl fmt::Debug for DroppedCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DroppedCounts").finish_non_exhaustive()
    }
}
