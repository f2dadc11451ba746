//! Projecting points, binning them, drawing them as discs and blending their features.

mod bin;
mod composite;
mod project;
mod scene;

pub use bin::Bins;
pub use composite::Layers;
pub use project::Camera;
pub(crate) use scene::Axis;
pub use scene::{Fragments, Radius, Scene};
