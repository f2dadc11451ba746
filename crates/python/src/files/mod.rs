//! Point, volume and mesh files.

mod columns;
pub mod points;
mod reading;
pub mod sample;
pub mod surfaces;
