//! The choice among CUDA's ways to sort points by cell.

use pointmill_core::Result;
use pointmill_gpu::cell_index::{Indexing, Runs};
use pointmill_gpu::grid::GriddedPoints;

use crate::call::CudaCall;
use crate::{dense, sparse, together};

// SAFETY: each of these sorts gives each key its points in order.
unsafe impl Indexing for CudaCall {
    fn runs(&self, on: &mut GriddedPoints<'_>, scored: bool) -> Result<Runs> {
        if let Some(runs) = together::sort(self, on, scored)? {
            return Ok(runs);
        }
        on.fit()?;
        for split in [dense::sort, sparse::sort] {
            if !scored && let Some(runs) = split(self, on)? {
                return Ok(runs);
            }
        }
        Runs::of(self, on, scored)
    }
}
