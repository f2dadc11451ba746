//! The flags that several commands share.

mod device;
mod files;
mod grid;
pub mod numbers;

pub use device::{BACKENDS, Common};
pub use files::{Reading, check_output};
pub use grid::{GridFlags, PlacedGrid};
