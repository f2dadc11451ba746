//! The backward passes. Most invert the lists that the forward pass read, and then add up a term for
//! each entry.

mod composite;
mod distance2;
mod marching_cubes;
mod padded;
mod project;
mod rasterize;
mod readers;
mod reduce;
mod sums;

pub use composite::composite;
pub use distance2::distance2;
pub use marching_cubes::marching_cubes;
pub use padded::padded;
pub use project::project;
pub use rasterize::rasterize;
pub use reduce::reduce;

/// The methods of `Gradients`, for a type whose method `call` gives a `Grouping`.
#[macro_export]
macro_rules! gradient_methods {
    () => {
        $crate::gradient_methods! {
            reduce_backward = reduce(ReduceBackwardJob) -> pointmill_core::Buffer,
            voxelize_padded_backward = padded(PaddedBackwardJob) -> pointmill_core::Buffer,
            project_backward = project(ProjectBackwardJob)
                -> pointmill_core::gradients::ProjectGradients<pointmill_core::AnyElement>,
            rasterize_backward = rasterize(RasterizeBackwardJob) -> pointmill_core::Buffer,
            composite_backward = composite(CompositeBackwardJob)
                -> pointmill_core::gradients::CompositeGradients,
            distance2_backward = distance2(Distance2BackwardJob)
                -> pointmill_core::gradients::Distance2Gradients<pointmill_core::AnyElement>,
            marching_cubes_backward = marching_cubes(MeshBackwardJob)
                -> pointmill_core::gradients::MeshGradients,
        }
    };
    ($($method:ident = $stage:ident($job:ident) -> $result:ty,)+) => {$(
        fn $method(
            &self,
            job: &pointmill_core::gradients::$job<'_>,
        ) -> pointmill_core::Result<$result> {
            $crate::gradients::$stage(&self.call(), job)
        }
    )+};
}
