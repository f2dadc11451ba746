//! Calls that never wait, and so can be captured in a CUDA graph.

use std::fmt;

use pointmill_core::{CompositeJob, FragmentOutputs, PaddedJob, PaddedOutputs, RasterizeJob, View};
use pointmill_cuda::Prepared;

use super::stream::StreamEngine;
use crate::{
    CompositeOptions, Dropped, Error, Fragments, Layers, Radius, RasterizeOptions, Result,
    VoxelizeOptions,
};

/// A call whose arrays, options and scratch are fixed, so that running it only queues kernels.
///
/// Preparing a call runs it once. It holds its scratch until it is dropped, so it must outlive any
/// graph that has captured it.
pub struct PreparedCall {
    prepared: Prepared,
    fragments: Option<Fragments>,
}

impl PreparedCall {
    /// Queues the call on its engine's stream, for what the inputs hold by then. It neither allocates,
    /// copies nor waits, so the stream may be capturing.
    pub fn enqueue(&self) -> Result<()> {
        // SAFETY: whoever prepared it has promised the arrays for as long as it lives.
        unsafe { self.prepared.enqueue() }
    }

    /// As [`enqueue`](Self::enqueue), on the stream of another `engine` of the same device. So a call
    /// can be prepared aside while that stream is already capturing.
    ///
    /// # Safety
    /// The caller orders this run against the call's others, and against [`status`](Self::status).
    pub unsafe fn enqueue_on(&self, engine: &StreamEngine) -> Result<()> {
        // SAFETY: as for `enqueue`, and all engines of a device share its primary context.
        unsafe { self.prepared.enqueue_on(&engine.cuda.state.pool) }
    }

    /// Waits for the stream, and gives the points that the latest run left out.
    ///
    /// # Errors
    /// A run cannot fail on an array's contents, and skips a bad element. This then gives the error
    /// that the ordinary call would have given.
    pub fn status(&self) -> Result<Dropped> {
        self.prepared.status.read()
    }
}

impl fmt::Debug for PreparedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedCall").finish_non_exhaustive()
    }
}

impl StreamEngine {
    /// Prepares [`voxelize_padded`](crate::Engine::voxelize_padded). The options need a range,
    /// `max_voxels` and [`Order::FirstSeen`](crate::Order::FirstSeen). Fill unused points with NaN.
    ///
    /// # Safety
    /// Each borrowed array stays allocated while the call lives or runs, and changes only between runs
    /// in the stream's order. The outputs may be written, and overlap no other array. No two runs
    /// overlap, since they share their scratch.
    pub unsafe fn prepare_voxelize_padded(
        &self,
        points: View<'_>,
        options: &VoxelizeOptions,
        into: &PaddedOutputs<'_>,
    ) -> Result<PreparedCall> {
        let job = PaddedJob::new(points, options)?;
        // SAFETY: the caller promises the same.
        let prepared = unsafe { self.cuda.prepare_padded(&job, into) }?;
        Ok(PreparedCall { prepared, fragments: None })
    }

    /// Prepares [`rasterize`](crate::Engine::rasterize). A point with a bad radius is not drawn.
    ///
    /// # Safety
    /// As for [`prepare_voxelize_padded`](Self::prepare_voxelize_padded).
    pub unsafe fn prepare_rasterize<'a>(
        &self,
        points: View<'a>,
        radius: impl Into<Radius<'a>>,
        options: &RasterizeOptions,
        into: &FragmentOutputs<'_>,
    ) -> Result<PreparedCall> {
        let job = RasterizeJob::new(points, radius.into(), options)?;
        // SAFETY: the caller promises the same.
        let (prepared, fragments) = unsafe { self.cuda.prepare_rasterize(&job, into) }?;
        Ok(PreparedCall { prepared, fragments: Some(fragments) })
    }

    /// Prepares [`composite`](crate::Engine::composite) of what the prepared call `rasterize` draws,
    /// into f32 `images` of `[B, H, W, C]`.
    ///
    /// # Safety
    /// As for [`prepare_voxelize_padded`](Self::prepare_voxelize_padded), with the outputs of
    /// `rasterize` among the arrays.
    pub unsafe fn prepare_composite(
        &self,
        rasterize: &PreparedCall,
        features: View<'_>,
        options: &CompositeOptions,
        images: &View<'_>,
    ) -> Result<PreparedCall> {
        let refuse =
            || Error::invalid("rasterize", "another call", "it must come from prepare_rasterize");
        let job =
            CompositeJob::new(rasterize.fragments.as_ref().ok_or_else(refuse)?, features, options)?;
        // SAFETY: the caller promises the same.
        let prepared = unsafe { self.cuda.prepare_composite(&job, images, None) }?;
        Ok(PreparedCall { prepared, fragments: None })
    }

    /// Prepares [`composite_layers`](crate::Engine::composite_layers), into f32 `images` of
    /// `[B, H, W, C]` and any `coverage` of `[B, H, W]`. A bad index is skipped.
    ///
    /// # Safety
    /// As for [`prepare_voxelize_padded`](Self::prepare_voxelize_padded).
    pub unsafe fn prepare_composite_layers<'a>(
        &self,
        layers: Layers<'a>,
        features: View<'a>,
        options: &CompositeOptions,
        images: &View<'_>,
        coverage: Option<&View<'_>>,
    ) -> Result<PreparedCall> {
        let job = CompositeJob::of_layers(layers, features, options)?;
        // SAFETY: the caller promises the same.
        let prepared = unsafe { self.cuda.prepare_composite(&job, images, coverage) }?;
        Ok(PreparedCall { prepared, fragments: None })
    }
}
