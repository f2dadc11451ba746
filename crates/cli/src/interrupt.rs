//! Removing unfinished outputs when the program is told to stop.

const INTERRUPTED: i32 = 130;

/// A signal that is being ignored, as a hang-up is under nohup, stays ignored.
pub fn clean_up_on_signals() {
    keeping_ignored_signals(|| {
        // Without a handler the program still works; it only leaves its temporary file behind.
        let _ = ctrlc::set_handler(|| {
            pointmill_io::discard_unfinished_outputs();
            std::process::exit(INTERRUPTED);
        });
    });
}

#[cfg(unix)]
fn keeping_ignored_signals(install_handlers: impl FnOnce()) {
    // SAFETY: ignoring a signal installs no code, and these three may all be ignored.
    let ignore = |signal| unsafe { libc::signal(signal, libc::SIG_IGN) };
    let mut ignored = vec![libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
    ignored.retain(|&signal| {
        // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action);
            action.sa_sigaction == libc::SIG_IGN
        }
    });
    install_handlers();
    for signal in ignored {
        ignore(signal);
    }
}

#[cfg(not(unix))]
fn keeping_ignored_signals(install_handlers: impl FnOnce()) {
    install_handlers();
}
