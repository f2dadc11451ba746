//! One error type: the file, the line if there is one, the cause, and the option that settles it.

use std::fmt::{self, Display};
use std::io;
use std::path::{Path, PathBuf};

/// The result of reading or writing a file.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a file could not be read or written.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    path: Option<PathBuf>,
    line: Option<u64>,
    cause: String,
    io_kind: Option<io::ErrorKind>,
    remedy: Option<(&'static str, String)>,
}

impl Error {
    pub(crate) fn new(cause: impl Display) -> Self {
        Self(Box::new(Details {
            path: None,
            line: None,
            cause: cause.to_string(),
            io_kind: None,
            remedy: None,
        }))
    }

    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::new(format!("the file is damaged or cut off: {cause}"))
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

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{InvalidData, InvalidInput, UnexpectedEof};
        if matches!(error.kind(), UnexpectedEof | InvalidData | InvalidInput) {
            return Self::damaged(error);
        }
        let mut wrapped = Self::new(&error);
        wrapped.0.io_kind = Some(error.kind());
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
