//! Points on a grid: finding each one's cell, and the index that groups them by it.

mod bounds;
mod cell;
mod index;
mod keys;
mod locate;
mod points;

pub use cell::BLOCK;
pub(crate) use index::with_cell_index;
pub use index::{CellIndex, cloud_starts};
pub use keys::KeyLayout;
pub use locate::{Located, Member, Scorer, Tally, Unscored};
pub use points::GriddedPoints;
