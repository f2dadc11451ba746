//! Progress on standard error. It is drawn only on a terminal, and cleared when it is dropped.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(task: impl Into<String>, len: u64) -> ProgressBar {
    start(ProgressBar::new(len), "{msg} [{bar:30}] {percent}%, {eta} left", task.into())
}

/// For work of unknown length.
pub fn spinner(task: &str) -> ProgressBar {
    start(ProgressBar::new_spinner(), "{msg} {spinner} {elapsed}", task.into())
}

fn start(bar: ProgressBar, template: &str, task: String) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    let bar = bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
    let bar = bar.with_message(task);
    if !bar.is_hidden() {
        bar.tick();
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}
