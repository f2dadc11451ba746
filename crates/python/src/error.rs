//! The library's errors as ordinary Python exceptions.

use pointmill::ErrorKind;
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyNotImplementedError, PyRuntimeError, PyValueError};

pub fn exception(error: pointmill::Error) -> PyErr {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::InvalidArgument | ErrorKind::TooLarge => PyValueError::new_err(message),
        ErrorKind::OutOfMemory => PyMemoryError::new_err(message),
        ErrorKind::Unsupported => PyNotImplementedError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

pub fn file_exception(error: pointmill_io::Error) -> PyErr {
    let message = match error.remedy() {
        Some((option, "")) => format!("{error}; pass {option}=True to allow it"),
        Some((option @ ("scale" | "volume"), number)) => format!("{error}; try {option}={number}"),
        Some((option, example)) => format!("{error}; try {option}={example:?}"),
        None => error.to_string(),
    };
    match error.io_kind() {
        Some(kind) => std::io::Error::new(kind, message).into(),
        None => PyValueError::new_err(message),
    }
}

pub fn stream_exception(error: pointmill_stream::Error) -> PyErr {
    match error {
        pointmill_stream::Error::File(error) => file_exception(error),
        pointmill_stream::Error::Engine(error) => exception(error),
        other => PyRuntimeError::new_err(other.to_string()),
    }
}
