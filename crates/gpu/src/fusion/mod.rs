//! Fusing depth frames. See `fusion_find.c` and `fusion_update.c`.

mod bricks;
mod frame;
mod integrate;

pub use bricks::tsdf;
pub use integrate::integrate;
