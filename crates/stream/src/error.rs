//! The errors of the two libraries that this one joins.

/// The result of an operation on files.
pub type Result<T> = std::result::Result<T, Error>;

/// Why an operation on files failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file cannot be read, or lacks an attribute that the options name.
    #[error(transparent)]
    File(#[from] pointmill_io::Error),
    /// The engine refused the options, or failed.
    #[error(transparent)]
    Engine(#[from] pointmill::Error),
}
