//! The gradient of padded voxels, which is that of the row that each point was copied to.

use pointmill_core::gradients::PaddedBackwardJob;
use pointmill_core::{Buffer, Result};
use pointmill_kernels::abi::NONE;
use pointmill_kernels::readers::PaddedRows;

use super::readers::Readers;
use crate::gather::gather_or;
use crate::invert::Grouping;
use crate::links::Checked;
use crate::staging::Matrix;

/// The whole pass.
pub fn padded(call: &dyn Grouping, job: &PaddedBackwardJob<'_>) -> Result<Buffer> {
    let (links, [points, columns]) = (&Checked::new(call, job.links())?, job.shape());
    let (voxels, dtype) = (Readers::inverted(call, links)?, job.gradient().dtype());
    let gradient = Matrix::row_major(call.packed::<u8>(job.gradient())?, columns, dtype.size());
    let rows = &call.filled(&[points], NONE)?;
    let kernel = PaddedRows {
        point_to_voxel: &links.indices,
        points: &voxels.lists,
        splits: voxels.terms.splits.as_ref().expect("inverted lists have splits"),
        voxels: links.limit as u32,
        slots: job.slots() as u32,
        rows,
    };
    // SAFETY: each listed point has a voxel, and gets only one of that voxel's rows.
    let gathered = unsafe {
        call.launch(call.looping(points), &kernel)?;
        gather_or(call, &gradient, rows, points, 0)?
    };
    Ok(gathered.shaped(dtype, &job.shape()))
}
