//! Tests of every backend that `POINTMILL_TEST_BACKENDS` names, such as `cpu,opencl`.
//!
//! The default is `cpu`. A backend that is named but missing fails every test. The ignored tests
//! read real scans from the folder `POINTMILL_DATA`. The cases themselves run in `../cases`.

mod backends;
mod blocks;
mod engine;
mod fusion;
mod properties;
mod pytorch3d;
mod real_data;
mod snapshots;
mod support;
