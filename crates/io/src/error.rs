//! One error type: the file, the line if there is one, the cause, and the option that settles it.

use std::fmt::{self, Display};
use std::io;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file could not be read or written.
///
/// Its message is complete by itself. Where the operating system has failed,
/// [`source`](std::error::Error::source) also gives its [`io::Error`].
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    path: Option<PathBuf>,
    line: Option<u64>,
    cause: String,
    io_kind: Option<io::ErrorKind>,
    remedy: Option<(&'static str, String)>,
    bytes_needed: Option<u64>,
    /// It is never changed, so a panic cannot leave it half made.
    source: Option<AssertUnwindSafe<io::Error>>,
}

impl Error {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(Box::new(Details {
            path: None,
            line: None,
            cause: cause.to_string(),
            io_kind: None,
            remedy: None,
            bytes_needed: None,
            source: None,
        }))
    }

    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::new(format!("the file is damaged or cut off: {cause}"))
    }

    pub(crate) fn out_of_memory(bytes: u128, cause: impl Display) -> Self {
        let mut error = Self::new(cause);
        error.0.io_kind = Some(io::ErrorKind::OutOfMemory);
        error.0.bytes_needed = Some(bytes.try_into().unwrap_or(u64::MAX));
        error
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path.get_or_insert_with(|| path.to_owned());
        self
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line = Some(line);
        self
    }

    pub(crate) fn settled_by(mut self, option: &'static str, example: impl Display) -> Self {
        self.0.remedy = Some((option, example.to_string()));
        self
    }

    /// The line of a text file that is at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What the operating system reported, if the fault is not in the file's contents.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }

    /// The memory that the file's contents would take, if that is why it was refused.
    pub fn bytes_needed(&self) -> Option<u64> {
        self.0.bytes_needed
    }

    /// The read or write option that settles the matter, and an example value (empty for a switch).
    pub fn remedy(&self) -> Option<(&str, &str)> {
        let (option, example) = self.0.remedy.as_ref()?;
        Some((option, example))
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = &self.0.path {
            write!(f, "{}: ", path.display())?;
        }
        if let Some(line) = self.0.line {
            write!(f, "line {line}: ")?;
        }
        f.write_str(&self.0.cause)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(&self.0.source.as_ref()?.0)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        if matches!(error.kind(), UnexpectedEof | InvalidData | InvalidInput) {
            return Self::damaged(error);
        }
        let mut wrapped = Self::new(&error);
        wrapped.0.io_kind = Some(error.kind());
        wrapped.0.source = Some(AssertUnwindSafe(error));
        wrapped
    }
}

/// Returns an [`Error`] with a formatted cause.
macro_rules! fail {
    ($($cause:tt)*) => {
        return Err($crate::Error::new(format!($($cause)*)))
    };
}
pub(crate) use fail;

/// Runs `work` and names the file in its error.
pub(crate) fn about<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.in_file(path))
}

/// Part of a file, short and printable, for a message.
pub(crate) fn excerpt(bytes: &[u8]) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST)]);
    let ellipsis = if bytes.len() > LONGEST { "..." } else { "" };
    format!("{text:?}{ellipsis}")
}

#[cfg(test)]
mod tests {
    use std::error::Error as _;
    use std::io;

    use crate::{ReadOptions, expect_memory, read_points};

    #[test]
    fn the_systems_error_is_the_source() {
        let folder = tempfile::tempdir().unwrap();
        let error = read_points(folder.path().join("a.ply"), &ReadOptions::default()).unwrap_err();
        let source = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!(source.kind(), io::ErrorKind::NotFound);
        assert_eq!(error.bytes_needed(), None);
    }

    #[test]
    fn a_lack_of_memory_has_the_bytes() {
        let error = expect_memory(1 << 63, "the points").unwrap_err();
        assert_eq!(error.bytes_needed(), Some(1 << 63));
        assert_eq!(error.io_kind(), Some(io::ErrorKind::OutOfMemory));
    }
}
