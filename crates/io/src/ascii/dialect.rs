//! Cutting a line into fields.

/// Stands for any run of spaces and tabs.
pub(crate) const SPACES: u8 = b' ';

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub delimiter: u8,
    pub newline: u8,
}

/// A field without its padding and outer quotes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell<'a> {
    pub bytes: &'a [u8],
    quoted: bool,
}

impl Cell<'_> {
    pub fn text(self) -> String {
        let text = String::from_utf8_lossy(self.bytes);
        if self.quoted { text.replace("\"\"", "\"") } else { text.into_owned() }
    }
}

/// What a spreadsheet writes for a formula that has failed.
pub(crate) const SPREADSHEET_ERRORS: [&str; 7] =
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// The text after the mark, if `line` is a comment. A spreadsheet's error begins a bad row.
pub(crate) fn comment(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    if line.starts_with(b"#")
        && SPREADSHEET_ERRORS.iter().any(|error| line.starts_with(error.as_bytes()))
    {
        return None;
    }
    [&b"#"[..], b"//", b"%"].iter().find_map(|mark| line.strip_prefix(*mark))
}

/// Whether a comment's mark may as well begin a value, as in `#12` or `#ff0000`.
pub(crate) fn may_begin_value(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#")
        && comment(line).and_then(<[u8]>::first).is_some_and(|byte| !byte.is_ascii_whitespace())
}

impl Dialect {
    #[inline]
    pub fn is_padding(self, byte: u8) -> bool {
        // 0x1a is the end-of-file mark that some old programs write.
        matches!(byte, b' ' | b'\t' | b'\r' | 0x1a)
            && byte != self.newline
            && (byte != self.delimiter || byte == SPACES)
    }

    /// Replaces `cells` with those of `line`, up to the last that is not empty.
    /// False if a quote is not closed.
    pub fn split<'a>(self, mut line: &'a [u8], cells: &mut Vec<Cell<'a>>) -> bool {
        let ends_field = |&byte: &u8| {
            byte == self.delimiter || (self.delimiter == SPACES && self.is_padding(byte))
        };
        cells.clear();
        loop {
            line = &line[line.iter().take_while(|&&byte| self.is_padding(byte)).count()..];
            if line.is_empty() {
                break;
            }
            let quoted_len =
                if line[0] == b'"' { closing_quote(line).map(|end| end + 1) } else { Some(0) };
            let Some(quoted_len) = quoted_len else { return false };
            let end = line[quoted_len..]
                .iter()
                .position(ends_field)
                .map_or(line.len(), |len| quoted_len + len);
            let padding =
                line[..end].iter().rev().take_while(|&&byte| self.is_padding(byte)).count();
            let field = &line[..end - padding];
            let quoted = quoted_len > 0 && field.len() == quoted_len;
            cells.push(Cell {
                bytes: if quoted { &field[1..quoted_len - 1] } else { field },
                quoted,
            });
            line = line.get(end + 1..).unwrap_or_default();
        }
        while cells.pop_if(|cell| cell.bytes.is_empty()).is_some() {}
        true
    }
}

fn closing_quote(field: &[u8]) -> Option<usize> {
    let mut position = 1;
    loop {
        position += memchr::memchr(b'"', &field[position..])?;
        if field.get(position + 1) != Some(&b'"') {
            return Some(position);
        }
        position += 2;
    }
}
