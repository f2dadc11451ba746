//! The one error type, and the limit on counts that every operation shares.

use std::fmt::Display;

/// The result of a pointmill call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The most points, entries, bins, vertices or faces that one call takes or gives.
pub const MAX_COUNT: usize = i32::MAX as usize;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A parameter, or an element of an array, breaks a rule.
    InvalidArgument,
    /// The input or the result is past a documented limit.
    TooLarge,
    /// The device, the host or the engine's own limit has too little memory.
    OutOfMemory,
    /// The device lacks something that this call needs, such as f64.
    Unsupported,
    /// The backend or device that was asked for is not there.
    Unavailable,
    /// The driver reported a failure.
    Device,
}

/// Why a call failed. The engine stays usable afterwards.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    #[doc(hidden)]
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        let message = message.to_string();
        Self { kind, message }
    }

    #[doc(hidden)]
    pub fn invalid(argument: impl Display, value: impl Display, rule: impl Display) -> Self {
        let message = format!("{argument} is {value}, but {rule}");
        Self::new(ErrorKind::InvalidArgument, message)
    }

    #[doc(hidden)]
    pub fn out_of_memory(bytes: u128, reason: impl Display) -> Self {
        let message = format!("out of memory: {bytes} more bytes were needed, but {reason}");
        Self::new(ErrorKind::OutOfMemory, message)
    }
}

/// Refuses more than [`MAX_COUNT`] of `what`.
#[doc(hidden)]
pub fn check_count(what: &str, count: u128) -> Result<usize> {
    if count > MAX_COUNT as u128 {
        let message = format!("{count} {what} are more than the {MAX_COUNT} that one call allows");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(count as usize)
}
