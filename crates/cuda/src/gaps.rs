//! Short keys for a grid that is mostly empty stretches. See `gaps.cuh`.

use pointmill_core::Result;
use pointmill_gpu::array::Array;
use pointmill_gpu::grid::GriddedPoints;
use pointmill_kernels_cuda::gaps::{GapsClose, GapsMeasure};
use pointmill_kernels_cuda::tuning::STRETCHES;

use crate::call::CudaCall;

/// Numbers for a grid's cells, in their order.
pub struct Keys {
    /// Each is below this.
    pub cells: usize,
    pub gaps: Option<Array<u32>>,
}

impl Keys {
    /// A number for every cell.
    pub fn whole(on: &GriddedPoints<'_>) -> Self {
        Self { cells: on.cells(), gaps: None }
    }

    /// Numbers for the stretches that have points. It waits to count them.
    pub fn closed(call: &CudaCall, on: &GriddedPoints<'_>) -> Result<Self> {
        let (f64, three_axes, grid, points) = (on.f64, on.three_axes(), on.grid, &on.points.memory);
        let ends = &call.zeroed(on.axes * STRETCHES as usize)?;
        let (gaps, cells) = (call.array(&[on.axes, STRETCHES as usize + 1])?, &call.scalar()?);
        let measure = GapsMeasure { f64, three_axes, grid, points, ends };
        // SAFETY: the grid has the points' own count and strides, and each axis has its rows.
        unsafe {
            call.launch(call.reducing(on.count), &measure)?;
            call.launch(1, &GapsClose { f64, three_axes, grid, ends, gaps: &gaps, cells })?;
        }
        Ok(Self { cells: cells.read()? as usize, gaps: Some(gaps) })
    }
}
