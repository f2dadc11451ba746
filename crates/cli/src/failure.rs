//! Turning an error into a message and an exit status.

use std::fmt;
use std::io::{self, Write};
use std::process::ExitCode;

use crate::summary::printable;

/// A fault in the command line that the parser alone cannot see.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Returns a [`Usage`] error with a formatted message.
macro_rules! wrong_usage {
    ($($message:tt)*) => {
        return Err($crate::failure::Usage(format!($($message)*)).into())
    };
}
pub(crate) use wrong_usage;

/// The LAZ coder panics on some damaged files. That is caught and reported as an error, once.
pub fn silence_caught_panics() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let folders = panic.location().map(|place| place.file().split(['/', '\\']));
        if !folders.into_iter().flatten().any(|folder| folder.starts_with("laz-0.")) {
            print_panic(panic);
        }
    }));
}

/// The messages of our libraries already tell of their sources.
fn causes(error: &anyhow::Error) -> Vec<String> {
    let is_ours = |cause: &(dyn std::error::Error + 'static)| {
        cause.is::<pointmill::Error>()
            || cause.is::<pointmill_io::Error>()
            || cause.is::<pointmill_stream::Error>()
    };
    let count = error.chain().position(is_ours).map_or(usize::MAX, |last| last + 1);
    error.chain().take(count).map(ToString::to_string).collect()
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    let mut message = format!("error: {}\n", printable(&causes(error).join(": ")));
    if let Some((option, example)) = error.downcast_ref().and_then(pointmill_io::Error::remedy) {
        message += &match shlex::try_quote(&printable(example)) {
            Ok(example) if example != "''" => {
                format!("hint: settle it with --{option}, for example: --{option} {example}\n")
            }
            _ => format!("hint: allow it with --{option}\n"),
        };
    }
    if error.is::<pointmill::Error>() && message.contains("must fit a 32-bit integer") {
        message += "hint: or keep the size, and give an --origin near the points\n";
    }
    // There is nowhere left to report a failure to write this.
    let _ = io::stderr().write_all(message.as_bytes());
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_told_once() {
        let file = || pointmill_io::Error::from(io::Error::other("no disk"));
        let joined = pointmill_stream::Error::from(file());
        for error in
            [anyhow::Error::from(file()), joined.into(), io::Error::other("no disk").into()]
        {
            assert_eq!(causes(&error.context("reading")), ["reading", "no disk"]);
        }
    }
}
