//! What every format's writer works with.
//!
//! Points may be more than memory holds, and a header depends on all of them. So a writer goes
//! through its [`Batches`] twice: once to make a [`Table`] of what they hold, which it then
//! reshapes to what its format can store, and once to write.

mod batches;
mod column;
mod spool;
mod table;
mod written;

pub(crate) use batches::Batches;
pub(crate) use column::Column;
pub(crate) use spool::Spool;
pub(crate) use table::{Table, one_word};
pub use written::Written;
