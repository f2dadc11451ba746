//! The snapshots, and every backend in `POINTMILL_TEST_BACKENDS` against them.

mod snapshots;
