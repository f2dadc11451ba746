//! Jobs and results of the backward passes.
//!
//! Each takes the gradient of a loss with respect to an operation's result, and gives those with
//! respect to its inputs.

mod composite;
mod distance2;
mod marching_cubes;
mod padded;
mod project;
mod rasterize;
mod reduce;

pub use composite::{CompositeBackwardJob, CompositeGradients, Wanted};
pub use distance2::{Distance2BackwardJob, Distance2Gradients};
pub use marching_cubes::{MeshBackwardJob, MeshGradients};
pub use padded::PaddedBackwardJob;
pub use project::{ProjectBackwardJob, ProjectGradients};
pub use rasterize::RasterizeBackwardJob;
pub use reduce::{ReduceBackwardJob, Sharing};
