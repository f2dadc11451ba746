//! Stable parallel sorting of records by an integer key.
//!
//! Each chunk of the input is made and ordered by its top digit in the cache, then stored once
//! ([`Buckets`]). Each bucket is then collected from all chunks and finished in the cache too,
//! either into sorted records or straight into lists.

mod buckets;
mod counting;
mod groups;
mod lists;
mod pass;
mod radix;
mod record;

pub use buckets::{Buckets, for_each_piece};
pub use groups::Groups;
pub use radix::sort_in_place;
pub use record::{Key, Record, Value, bits_below};
