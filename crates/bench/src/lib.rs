//! The workloads of `bench-data/workloads.json`, their inputs, and how a call is checked and timed.

mod arrays;
mod contender;
mod tasks;
mod timing;
mod workload;

pub use arrays::{Arrays, Call};
pub use contender::{BACKENDS, Contender, open_engine};
pub use tasks::Task;
pub use timing::{median_ms, time_call};
pub use workload::{GpuTarget, Rival, Workload, workloads};
