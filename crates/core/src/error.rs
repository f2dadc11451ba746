//! The one error type, and the limit on counts that every operation shares.

use std::error::Error as StdError;
use std::fmt::{self, Display};
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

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
///
/// Its message is complete by itself. Where a driver or the system has failed,
/// [`source`](StdError::source) also gives their own error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    detail: Option<Arc<Detail>>,
}

#[derive(Debug, PartialEq, Eq)]
enum Detail {
    Element { array: String, position: Vec<usize> },
    BytesNeeded(u64),
    Source(Source),
}

/// It is never changed, so a panic cannot leave it half made.
struct Source(AssertUnwindSafe<Box<dyn StdError + Send + Sync>>);

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The argument that [`position`](Self::position) is in, as the message calls it.
    pub fn array(&self) -> Option<&str> {
        match self.detail.as_deref()? {
            Detail::Element { array, .. } => Some(array),
            _ => None,
        }
    }

    /// The indices of the first element that breaks a rule, or the one index of a bad row.
    pub fn position(&self) -> Option<&[usize]> {
        match self.detail.as_deref()? {
            Detail::Element { position, .. } => Some(position),
            _ => None,
        }
    }

    /// The size of the allocation that was refused, or `u64::MAX` if it was larger. The call may
    /// have needed more after it.
    pub fn bytes_needed(&self) -> Option<u64> {
        match self.detail.as_deref()? {
            &Detail::BytesNeeded(bytes) => Some(bytes),
            _ => None,
        }
    }
}

#[doc(hidden)]
impl Error {
    pub fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), detail: None }
    }

    pub fn invalid(argument: impl Display, value: impl Display, rule: impl Display) -> Self {
        let message = format!("{argument} is {value}, but {rule}");
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// As [`invalid`](Self::invalid), for an element or a row of `array`.
    pub fn invalid_at(
        array: &str,
        position: &[usize],
        value: impl Display,
        rule: impl Display,
    ) -> Self {
        Self::invalid(format_args!("{array}{position:?}"), value, rule).at(array, position)
    }

    pub fn out_of_memory(bytes: u128, reason: impl Display) -> Self {
        let message = format!("out of memory: {bytes} more bytes were needed, but {reason}");
        let bytes = bytes.try_into().unwrap_or(u64::MAX);
        Self::new(ErrorKind::OutOfMemory, message).with(Detail::BytesNeeded(bytes))
    }

    /// Keeps the error of a driver or of the system that the message tells of.
    pub fn caused_by(self, source: impl StdError + Send + Sync + 'static) -> Self {
        self.with(Detail::Source(Source(AssertUnwindSafe(Box::new(source)))))
    }

    pub(crate) fn at(self, array: &str, position: &[usize]) -> Self {
        self.with(Detail::Element { array: array.into(), position: position.into() })
    }

    /// Adds a sentence to the message.
    pub(crate) fn advising(self, advice: impl Display) -> Self {
        Self { message: format!("{}. {advice}", self.message), ..self }
    }

    fn with(self, detail: Detail) -> Self {
        Self { detail: Some(Arc::new(detail)), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl StdError for Error {
    fn source(&self) -> Option<&(dyn StdError + 'static)> {
        match self.detail.as_deref()? {
            Detail::Source(source) => Some(&**source.0),
            _ => None,
        }
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&*self.0, f)
    }
}

/// Errors of any type can be compared only by what they say.
impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.0.to_string() == other.0.to_string()
    }
}

impl Eq for Source {}

/// The indices of the element that is number `flat` in row-major order.
pub(crate) fn position_in(shape: &[usize], flat: usize) -> Vec<usize> {
    let along = |axis: usize| flat / shape[axis + 1..].iter().product::<usize>() % shape[axis];
    (0..shape.len()).map(along).collect()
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

#[cfg(test)]
mod tests {
    use std::io;
    use std::panic::{RefUnwindSafe, UnwindSafe};

    use super::*;

    #[test]
    fn a_source_survives_cloning_and_counts_in_comparisons() {
        fn failure(
            code: i32,
        ) -> impl StdError + Clone + Eq + Send + Sync + UnwindSafe + RefUnwindSafe {
            Error::new(ErrorKind::Device, "it failed").caused_by(io::Error::from_raw_os_error(code))
        }
        let copy = failure(2).clone();
        let source = copy.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(source.raw_os_error(), Some(2));
        assert_eq!(copy, failure(2));
        assert_ne!(copy, failure(5));
    }

    #[test]
    fn advice_keeps_the_bytes_needed() {
        let error = Error::out_of_memory(12, "there are none").advising("Ask for less");
        assert_eq!(error.bytes_needed(), Some(12));
        assert_eq!(Error::out_of_memory(1 << 70, "").bytes_needed(), Some(u64::MAX));
    }
}
