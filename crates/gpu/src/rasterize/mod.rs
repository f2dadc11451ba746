//! Drawing points as discs.

mod bin;
mod composite;
mod fragments;
mod project;
mod scene;
mod splat;
mod tiles;

pub use bin::{bin, pad_bins};
pub use composite::composite;
pub use fragments::rasterize;
pub use project::project;
