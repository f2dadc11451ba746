//! The flags that several commands share.

pub mod camera;
mod device;
mod files;
mod grid;
pub mod numbers;
mod writing;

pub use device::{BACKENDS, Common};
pub use files::{Reading, check_output};
pub use grid::GridFlags;
pub use writing::Writing;
