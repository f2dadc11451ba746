//! Checks that a device gives exactly the bytes that pointmill documents.
//!
//! [`mod@reference`] is a plain, serial implementation of every operation that shares no code with
//! a backend. Each named [`Case`] has a snapshot of the reference's answer, whose digests are
//! embedded here. [`check`] runs the cases on an engine and on each path that it can be forced to
//! take.
//!
//! ```
//! use pointmill::{BackendKind, Engine};
//! use pointmill_conformance::{Operation, Selection, check};
//!
//! let engine = Engine::with_backend(BackendKind::Cpu)?;
//! let selection = Selection { small_only: true, random: 3, ..Selection::default() };
//! for operation in Operation::ALL {
//!     let report = check(&engine, operation, &selection);
//!     assert!(report.failures.is_empty(), "{}", report.failures[0]);
//! }
//! # Ok::<(), pointmill::Error>(())
//! ```

mod case;
mod cases;
mod layout;
mod names;
mod output;
mod problems;
pub mod reference;
mod runner;

pub use case::Case;
pub use names::parse_backend;
pub use pointmill::backend::Operation;
pub use runner::{Checker, Failure, Report, Selection, Verdict, cases, check};
