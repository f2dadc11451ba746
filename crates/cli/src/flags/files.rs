//! How to read point files, and where an output may go.

use std::path::Path;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use pointmill_io::{Condition, Decimal, Filter, Format, ReadOptions};

use super::numbers::{self, List};
use crate::failure::{Usage, wrong_usage};

#[derive(Clone, Copy, ValueEnum)]
enum Mark {
    Point,
    Comma,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Keep only the points that meet this, as in classification=2,9 or 'z<120'; may be repeated
    #[arg(long = "where", value_name = "NAME OP VALUE")]
    conditions: Vec<Condition>,
    /// Keep only the points in this box, its faces included
    #[arg(long, value_name = "X0,Y0[,Z0],X1,Y1[,Z1]", value_parser = numbers::list)]
    #[arg(allow_hyphen_values = true)]
    clip: Option<List>,
    /// Name every column of a text, raw or NumPy file; _ skips one
    #[arg(long, value_name = "x,y,z,...", value_delimiter = ',')]
    columns: Option<Vec<String>>,
    /// What separates the columns of a text file: one character, `tab` or `space`
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark of a text file
    #[arg(long, value_name = "MARK")]
    decimal: Option<Mark>,
    /// The array of an .npz file to read
    #[arg(long, value_name = "NAME")]
    array: Option<String>,
}

fn delimiter(text: &str) -> Result<u8, String> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] if !byte.is_ascii_alphanumeric() && !b"\"+-.\r\n".contains(&byte) => Ok(byte),
        _ => Err("it must be `tab`, `space` or one character that is no part of a number".into()),
    }
}

impl Reading {
    pub fn filter(&self) -> Result<Filter> {
        let filter = self.conditions.iter().cloned().fold(Filter::default(), Filter::condition);
        let Some(List(corners)) = &self.clip else { return Ok(filter) };
        Ok(filter.clip(corners).map_err(|error| Usage(format!("--clip: {error}")))?)
    }

    pub fn options(&self) -> ReadOptions {
        let mut options = ReadOptions::default();
        if let Some(names) = &self.columns {
            options = options.columns(names.iter().map(|name| name.trim()));
        }
        if let Some(delimiter) = self.delimiter {
            options = options.delimiter(delimiter);
        }
        if let Some(name) = &self.array {
            options = options.array(name);
        }
        match self.decimal {
            Some(Mark::Point) => options.decimal(Decimal::Point),
            Some(Mark::Comma) => options.decimal(Decimal::Comma),
            None => options,
        }
    }
}

/// Refuses, before any work, an output that cannot be written or that would replace an input.
pub fn check_output(
    output: &Path,
    allowed: &[Format],
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<Format> {
    let format = Format::of(output, allowed).map_err(|error| Usage(error.to_string()))?;
    // Comparing opens both files, which would block on a named pipe.
    let is_output = |input: &Path| {
        input.is_file()
            && output.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
    };
    if inputs.into_iter().any(|input| is_output(input.as_ref())) {
        wrong_usage!("{} is also an input; write to another file", output.display());
    }
    match output.parent() {
        Some(folder) if folder != Path::new("") && !folder.is_dir() => {
            bail!("{}: there is no folder {}", output.display(), folder.display())
        }
        _ => Ok(format),
    }
}
