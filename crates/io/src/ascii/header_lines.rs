//! The lines of a header that a binary body may follow.

use crate::input::{Input, read_bytes};
use crate::{Error, Result};

const LONGEST_HEADER: u64 = 1 << 20;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub(crate) struct HeaderLines {
    bytes: Vec<u8>,
    position: usize,
    count: u64,
    newline: u8,
}

impl HeaderLines {
    pub fn new(input: &Input) -> Result<Self> {
        let bytes = read_bytes(&mut input.at(0), input.len().min(LONGEST_HEADER))?;
        // The first line decides, because the first byte of a binary body may be either.
        let first = memchr::memchr2(b'\r', b'\n', &bytes).map_or(&[][..], |end| &bytes[end..]);
        let newline =
            if first.starts_with(b"\r") && !first.starts_with(b"\r\n") { b'\r' } else { b'\n' };
        let position = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        Ok(Self { bytes, position, count: 0, newline })
    }

    pub fn next_line(&mut self) -> Result<String> {
        let rest = &self.bytes[self.position..];
        let end = memchr::memchr(self.newline, rest);
        // A line that the limit cut would be misread.
        if rest.is_empty() || (end.is_none() && self.bytes.len() as u64 == LONGEST_HEADER) {
            return Err(Error::damaged(format!(
                "the header does not end within {} bytes",
                self.bytes.len()
            )));
        }
        let len = end.map_or(rest.len(), |end| end + 1);
        self.position += len;
        self.count += 1;
        Ok(String::from_utf8_lossy(&rest[..len]).trim().into())
    }

    pub fn position(&self) -> u64 {
        self.position as u64
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn newline(&self) -> u8 {
        self.newline
    }
}
