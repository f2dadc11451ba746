//! The small text files that come with depth frames.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::ascii::number::Notation;
use crate::error::{about, excerpt, fail};
use crate::{Error, Result};

/// Hours of poses at a motion-capture rate.
const LARGEST_FILE: u64 = 1 << 28;

/// Brackets too, as NumPy and MATLAB print a matrix.
pub(super) fn is_separator(character: char) -> bool {
    character.is_whitespace() || ",;[]\"".contains(character)
}

/// What `parse` makes of each line that is neither empty nor a `#` remark.
pub(super) fn read_lines<T>(
    path: &Path,
    mut parse: impl FnMut(&str) -> Result<T>,
) -> Result<Vec<T>> {
    about(path, || {
        // It may be a pipe, which has no length to ask for.
        let mut bytes = Vec::new();
        let mut decoder = DecodeReaderBytesBuilder::new();
        let source = decoder.utf8_passthru(true).strip_bom(true).build(File::open(path)?);
        if source.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE {
            fail!("the file is longer than the limit of {LARGEST_FILE} bytes");
        }
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        (1..)
            .zip(text.split(['\n', '\r']).map(|line| line.trim_matches(is_separator)))
            .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
            .map(|(number, line)| parse(line).map_err(|error| error.at_line(number)))
            .collect()
    })
}

pub(super) fn number(word: &str) -> Result<f64> {
    let parsed = Notation::PLAIN.parse(word.as_bytes());
    parsed.ok_or_else(|| Error::new(format!("{} is not a number", excerpt(word.as_bytes()))))
}

pub(super) fn numbers(line: &str) -> Result<Vec<f64>> {
    let line = line.split('#').next().unwrap_or_default();
    line.split(is_separator).filter(|word| !word.is_empty()).map(number).collect()
}

/// All the numbers in a text file, such as those of a matrix.
#[doc(hidden)]
pub fn read_numbers(path: impl AsRef<Path>) -> Result<Vec<f64>> {
    Ok(read_lines(path.as_ref(), numbers)?.concat())
}
