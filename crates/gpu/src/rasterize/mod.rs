//! Drawing points as discs.

mod bin;
mod composite;
mod fragments;
mod project;
mod scene;
mod splat;
mod tiles;

pub use bin::{bin, pad_bins};
pub use composite::{composite, composite_into};
pub use fragments::{rasterize, rasterize_into};
pub use project::project;

pub(crate) use self::{composite::Inputs, project::Views, scene::axis_of};
