//! Point, volume and mesh files, and folders of frames.

pub mod columns;
pub mod frames;
pub mod points;
mod reading;
pub mod sample;
pub mod surfaces;
