//! The arguments that say which points to read, and how.

use std::path::PathBuf;

use pointmill_io::{Decimal, Filter, PointFiles, ReadOptions};
use pyo3::prelude::*;

use crate::arguments::{Any, choice, extract, invalid, set};
use crate::error::file_exception;

/// `columns`, `delimiter`, `decimal` and `array`.
pub type ReadArguments = (Option<Vec<String>>, Option<String>, Option<String>, Option<String>);

/// The paths, how to read them, `where` and `clip`.
pub type SourceArguments<'py> = (Vec<PathBuf>, ReadArguments, Vec<String>, Option<Any<'py>>);

pub fn read_options((columns, delimiter, decimal, array): ReadArguments) -> PyResult<ReadOptions> {
    let mut options = set(ReadOptions::default(), columns, ReadOptions::columns);
    if let Some(delimiter) = delimiter {
        let &[byte] = delimiter.as_bytes() else {
            let rule = "it must be one ASCII character";
            return Err(invalid("delimiter", format_args!("{delimiter:?}"), rule));
        };
        options = options.delimiter(byte);
    }
    if let Some(decimal) = decimal {
        let marks = [("point", Decimal::Point), ("comma", Decimal::Comma)];
        options = options.decimal(choice("decimal", &decimal, &marks)?);
    }
    Ok(set(options, array, ReadOptions::array))
}

/// Files that can be opened without the interpreter lock.
pub struct Source {
    paths: Vec<PathBuf>,
    options: ReadOptions,
    filter: Filter,
}

impl Source {
    pub fn new((paths, options, conditions, clip): SourceArguments<'_>) -> PyResult<Self> {
        let mut filter = Filter::default();
        for condition in conditions {
            filter = filter.condition(condition.parse().map_err(file_exception)?);
        }
        if let Some(clip) = clip {
            let corners: Vec<f64> = extract("clip", &clip, "a sequence of 4 or 6 numbers")?;
            filter = filter.clip(&corners).map_err(file_exception)?;
        }
        Ok(Self { paths, options: read_options(options)?, filter })
    }

    pub fn open(self) -> PyResult<PointFiles> {
        let files = PointFiles::open(self.paths, &self.options);
        files.and_then(|files| files.filter(self.filter)).map_err(file_exception)
    }
}
