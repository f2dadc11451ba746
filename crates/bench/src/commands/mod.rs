//! The subcommands.

pub mod export;
pub mod first_call;
mod options;
#[cfg(feature = "reference")]
pub mod reference;
mod report;
mod runner;
pub mod suites;
pub mod transfers;

pub use options::Options;
