//! Recording the calls that never wait.

use pointmill_core::{
    CompositeJob, ErrorKind, FragmentOutputs, Fragments, PaddedJob, PaddedOutputs, RasterizeJob,
    Result, View,
};
use pointmill_gpu::prepared::Prepared;
use pointmill_gpu::rasterize;
use pointmill_gpu::voxelize::Fixed;

use crate::backend::Cuda;
use crate::voxelize;

impl Cuda {
    /// Padded voxels.
    ///
    /// # Safety
    /// The outputs may be written, and the caller's arrays are there whenever it runs.
    pub unsafe fn prepare_padded(
        &self,
        job: &PaddedJob<'_>,
        into: &PaddedOutputs<'_>,
    ) -> Result<Prepared> {
        let prepare = |together: bool| {
            let call = &self.recording();
            let fixed = Fixed::new(call, job, into)?;
            // SAFETY: it has just been made, and the caller promises the arrays.
            unsafe {
                let dropped = if together { voxelize::fill(call, fixed) } else { fixed.fill(call) };
                Prepared::new(call, dropped?)
            }
        };
        match prepare(true) {
            Err(error) if error.kind() == ErrorKind::Unsupported => prepare(false),
            prepared => prepared,
        }
    }

    /// Fragments, which it also gives as the input of a composite.
    ///
    /// # Safety
    /// As for [`prepare_padded`](Self::prepare_padded).
    pub unsafe fn prepare_rasterize(
        &self,
        job: &RasterizeJob<'_>,
        into: &FragmentOutputs<'_>,
    ) -> Result<(Prepared, Fragments)> {
        let call = &self.recording();
        // SAFETY: the caller promises the same.
        unsafe {
            let fragments = rasterize::rasterize_into(call, job, into)?;
            Ok((Prepared::new(call, fragments.dropped.clone())?, fragments))
        }
    }

    /// Images, and any coverage.
    ///
    /// # Safety
    /// As for [`prepare_padded`](Self::prepare_padded).
    pub unsafe fn prepare_composite(
        &self,
        job: &CompositeJob<'_>,
        images: &View<'_>,
        coverage: Option<&View<'_>>,
    ) -> Result<Prepared> {
        let call = &self.recording();
        // SAFETY: the caller promises the same.
        unsafe { Prepared::new(call, rasterize::composite_into(call, job, images, coverage)?) }
    }
}
