//! The backward passes. Most invert the lists that the forward pass read, and then add up a term for
//! each entry.

mod composite;
mod distance2;
mod marching_cubes;
mod project;
mod rasterize;
mod readers;
mod reduce;
mod sums;

use pointmill_core::gradients::{
    CompositeBackwardJob, CompositeGradients, Distance2BackwardJob, Distance2Gradients,
    MeshBackwardJob, MeshGradients, PaddedBackwardJob, ProjectBackwardJob, ProjectGradients,
    RasterizeBackwardJob, ReduceBackwardJob,
};
use pointmill_core::{AnyElement, Buffer, DType, Gradients, Result};

use crate::cpu::Cpu;

/// Runs a pass that is generic over the float of `$view`.
macro_rules! by_float {
    ($view:expr, $module:ident::$pass:ident($cpu:expr, $job:expr)) => {
        $cpu.enter($view, || match $view.dtype() {
            DType::F32 => $module::$pass::<f32>($cpu, $job),
            _ => $module::$pass::<f64>($cpu, $job),
        })
    };
}

impl Gradients for Cpu {
    fn reduce_backward(&self, job: &ReduceBackwardJob<'_>) -> Result<Buffer> {
        by_float!(job.gradient(), reduce::backward(self, job))
    }

    fn voxelize_padded_backward(&self, job: &PaddedBackwardJob<'_>) -> Result<Buffer> {
        self.enter(job.gradient(), || reduce::padded_backward(self, job))
    }

    fn project_backward(
        &self,
        job: &ProjectBackwardJob<'_>,
    ) -> Result<ProjectGradients<AnyElement>> {
        by_float!(job.forward().points(), project::backward(self, job))
    }

    fn rasterize_backward(&self, job: &RasterizeBackwardJob<'_>) -> Result<Buffer> {
        self.enter(job.links().indices(), || rasterize::backward(self, job))
    }

    fn composite_backward(&self, job: &CompositeBackwardJob<'_>) -> Result<CompositeGradients> {
        self.enter(job.forward().distance2(), || composite::backward(self, job))
    }

    fn distance2_backward(
        &self,
        job: &Distance2BackwardJob<'_>,
    ) -> Result<Distance2Gradients<AnyElement>> {
        by_float!(job.gradient(), distance2::backward(self, job))
    }

    fn marching_cubes_backward(&self, job: &MeshBackwardJob<'_>) -> Result<MeshGradients> {
        by_float!(job.gradient(), marching_cubes::backward(self, job))
    }
}
