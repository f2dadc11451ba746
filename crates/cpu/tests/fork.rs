//! A forked child can use the engine and the results that it inherits.
#![cfg(unix)]

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::Array2;
use pointmill_core::{Grid, Operations, SampleJob, SampleOptions, Samples};

fn sample(backend: &dyn Operations, points: &Array2<f32>) -> Samples {
    let options = SampleOptions::new(Grid::new(1.0));
    backend.sample(&SampleJob::new(points.view().into(), &options).unwrap()).unwrap()
}

/// Whether `check` holds in a child process. A child that hangs is ended by an alarm.
fn holds_in_child(check: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child runs only `check` and leaves through `_exit`; `status` outlives the wait.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(120);
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(check));
            libc::_exit(i32::from(!outcome.unwrap_or(false)));
        }
        let mut status = -1;
        child > 0 && libc::waitpid(child, &mut status, 0) == child && status == 0
    }
}

#[test]
fn children_and_grandchildren_work_while_the_parent_is_busy() {
    let backend = pointmill_cpu::open().unwrap();
    let points = Array2::from_shape_fn((300_000, 1), |(row, _)| row as f32);
    let every_point: Vec<i32> = (0..300_000).collect();
    let is_right = |samples: &Samples| samples.indices.to_vec().unwrap() == every_point;
    let works = || is_right(&sample(&*backend, &points));
    let is_done = AtomicBool::new(false);
    let all_hold = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) {
                backend.memory_use();
            }
        });
        let all_hold = (0..5).all(|_| {
            let inherited = sample(&*backend, &points);
            holds_in_child(|| {
                let was_right = is_right(&inherited);
                drop(inherited);
                was_right && works() && holds_in_child(works) && backend.memory_use().in_use == 0
            })
        });
        is_done.store(true, Relaxed);
        all_hold
    });
    assert!(all_hold);
}
