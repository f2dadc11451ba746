//! CUDA graphs, streams and memory that belong to the caller.
//!
//! These tests exist only where `POINTMILL_TEST_BACKENDS` names `cuda`.

mod borrows;
mod prepared;

use libtest_mimic::{Arguments, Trial};

fn main() {
    let tests = prepared::TESTS.into_iter().chain(borrows::TESTS);
    let named = std::env::var("POINTMILL_TEST_BACKENDS").is_ok_and(|names| names.contains("cuda"));
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    // While one thread captures, no other may allocate.
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    libtest_mimic::run(&arguments, tests.filter(|_| named).map(trial).collect()).exit();
}
