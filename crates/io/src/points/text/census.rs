//! Looking through a whole file for what its columns hold.
//!
//! A word or a long integer may first come in the last row, and the column is the same as if it
//! had come in the first.

use std::io::Read;

use crate::Decimal;
use crate::ascii::blocks::Blocks;
use crate::ascii::dialect::{SPACES, SPREADSHEET_ERRORS};
use crate::ascii::number::{is_missing, is_number};
use crate::ascii::rows::{Kind, Table, integer};
use crate::error::excerpt;
use crate::values::Scalar;

/// Any integer of so many digits is exact in f64.
const DIGITS_OF_F64: usize = 15;

/// What is special about a number, as bits that are joined over a column.
mod mark {
    /// It is not written as an integer.
    pub const REAL: u8 = 1;
    /// A leading zero, as in a code `007`, would be lost in a number.
    pub const CODE: u8 = 1 << 1;
    pub const LONG: u8 = 1 << 2;
    pub const BEYOND_F64: u8 = 1 << 3;
    pub const BEYOND_I64: u8 = 1 << 4;
    pub const BEYOND_U64: u8 = 1 << 5;
    pub const NO_BYTE: u8 = 1 << 6;
    pub const NOT_255: u8 = 1 << 7;
}

/// Cells that are no numbers: how many, and the first with its line.
#[derive(Clone, Default)]
pub(super) struct Oddities {
    pub count: u64,
    pub first: Option<(u64, String)>,
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    numbers: u64,
    marks: u8,
    blanks: u64,
    /// Cells that say in so many words that there is no value.
    gaps: u64,
    pub words: Oddities,
    pub errors: Oddities,
}

impl Oddities {
    fn note(&mut self, line: u64, field: &[u8]) {
        self.count += 1;
        self.first.get_or_insert_with(|| (line, excerpt(field)));
    }

    fn add(&mut self, later: Self, first_line: u64) {
        self.count += later.count;
        self.first =
            self.first.take().or(later.first.map(|(line, text)| (first_line + line, text)));
    }
}

impl Tally {
    pub fn is_blank(&self) -> bool {
        self.numbers + self.gaps + self.words.count + self.errors.count == 0
    }

    pub fn is_mostly_numbers(&self) -> bool {
        self.numbers > self.words.count
    }

    pub fn is_bytes(&self) -> bool {
        !self.has(mark::NO_BYTE)
    }

    pub fn is_all_255(&self) -> bool {
        !self.has(mark::NOT_255)
    }

    pub fn has_gaps(&self) -> bool {
        self.blanks + self.gaps + self.words.count + self.errors.count > 0
    }

    fn has(&self, mark: u8) -> bool {
        self.marks & mark != 0
    }

    /// A standard attribute is known to hold numbers, so there a stray word is a missing one.
    pub fn kind(&self, is_standard: bool) -> Kind {
        let is_known_as_numbers = is_standard && self.is_mostly_numbers();
        match () {
            () if (self.words.count > 0 || self.has(mark::CODE)) && !is_known_as_numbers => {
                Kind::Text
            }
            () if self.has(mark::LONG) && !self.has(mark::REAL | mark::BEYOND_I64) => {
                Kind::Integer(Scalar::I64)
            }
            () if self.has(mark::LONG) && !self.has(mark::REAL | mark::BEYOND_U64) => {
                Kind::Integer(Scalar::U64)
            }
            () if self.has(mark::BEYOND_F64) => Kind::Text,
            () => Kind::Number,
        }
    }

    fn note(&mut self, table: &Table, line: u64, field: &[u8]) {
        let value = table.notation.parse(field);
        if is_missing(field) || value.is_some_and(f64::is_nan) {
            *if field.is_empty() { &mut self.blanks } else { &mut self.gaps } += 1;
        } else if SPREADSHEET_ERRORS.iter().any(|error| field == error.as_bytes()) {
            self.errors.note(line, field);
        } else if value.is_some() || is_number(field) {
            self.numbers += 1;
            self.marks |= marks_of(field, value.unwrap_or(f64::NAN));
        } else {
            self.words.note(line, field);
        }
    }
}

fn marks_if(conditions: &[(bool, u8)]) -> u8 {
    conditions.iter().fold(0, |marks, &(holds, mark)| marks | if holds { mark } else { 0 })
}

fn marks_of(field: &[u8], value: f64) -> u8 {
    let digits = field.strip_prefix(b"-").or(field.strip_prefix(b"+")).unwrap_or(field);
    let is_integer = digits.iter().all(u8::is_ascii_digit);
    let is_long = is_integer && digits.len() > DIGITS_OF_F64;
    marks_if(&[
        (!is_integer, mark::REAL),
        (is_integer && matches!(field, [b'0', _, ..]), mark::CODE),
        (is_long, mark::LONG),
        (is_long && integer::<i128>(field) != Some(value as i128), mark::BEYOND_F64),
        (is_long && integer::<i64>(field).is_none(), mark::BEYOND_I64),
        (value < 0.0 || (is_long && integer::<u64>(field).is_none()), mark::BEYOND_U64),
        (!Scalar::U8.holds(value), mark::NO_BYTE),
        (value != 255.0, mark::NOT_255),
    ])
}

/// Each column's tally. It stops at a fault, which reading then reports.
pub(super) fn take(source: impl Read + Send, table: &Table, first_line: u64) -> Vec<Tally> {
    let mut blocks = Blocks::new(source, table.dialect.newline, first_line);
    let mut all = vec![Tally::default(); table.columns.len()];
    while let Ok(counted) = blocks.parse_next(|block| Ok(count(table, block)))
        && !counted.is_empty()
    {
        for (tallies, first_line) in counted {
            for (whole, part) in all.iter_mut().zip(tallies) {
                whole.numbers += part.numbers;
                whole.marks |= part.marks;
                whole.blanks += part.blanks;
                whole.gaps += part.gaps;
                whole.words.add(part.words, first_line);
                whole.errors.add(part.errors, first_line);
            }
        }
    }
    all
}

/// A block's tallies, and its number of lines.
fn count(table: &Table, mut block: &[u8]) -> (Vec<Tally>, u64) {
    let mut tallies = vec![Tally::default(); table.columns.len()];
    let (mut cells, mut marks, mut lines) = (Vec::new(), vec![0; tallies.len()], 0);
    while !block.is_empty() {
        let len = if let Some(len) = plain_row(table, block, &mut marks) {
            for (tally, marks) in tallies.iter_mut().zip(&marks) {
                tally.numbers += 1;
                tally.marks |= marks;
            }
            len
        } else {
            let line =
                &block[..memchr::memchr(table.dialect.newline, block).unwrap_or(block.len())];
            if !table.is_comment(line, &mut cells)
                && table.dialect.split(line, &mut cells)
                && cells.len() >= 3
            {
                for (index, tally) in tallies.iter_mut().enumerate() {
                    if table.columns[index].kind == Kind::Number {
                        tally.note(table, lines, cells.get(index).map_or(&[], |cell| cell.bytes));
                    }
                }
            }
            line.len() + 1
        };
        block = block.get(len..).unwrap_or_default();
        lines += 1;
    }
    (tallies, lines)
}

/// The length of the row that `text` begins with, if it is nothing but short, bare numbers.
fn plain_row(table: &Table, text: &[u8], marks: &mut [u8]) -> Option<usize> {
    let point = if table.notation.decimal == Decimal::Point { b'.' } else { b',' };
    let (delimiter, last, mut at) = (table.dialect.delimiter, marks.len() - 1, 0);
    for (index, marks) in marks.iter_mut().enumerate() {
        while delimiter == SPACES && *text.get(at)? == b' ' {
            at += 1;
        }
        let is_negative = *text.get(at)? == b'-';
        at += usize::from(is_negative);
        let (start, mut whole) = (at, 0_u64);
        while text.get(at)?.is_ascii_digit() && at - start < DIGITS_OF_F64 {
            whole = whole * 10 + u64::from(text[at] - b'0');
            at += 1;
        }
        let (digits, is_real, mut fraction) =
            (at - start, text[at] == point && point != delimiter, 0);
        at += usize::from(is_real);
        while is_real && text.get(at)?.is_ascii_digit() {
            fraction |= text[at] - b'0';
            at += 1;
        }
        at += usize::from(index == last && text[at..].starts_with(b"\r\n"));
        if digits == 0 || text[at] != if index == last { table.dialect.newline } else { delimiter }
        {
            return None;
        }
        at += 1;
        let is_below_zero = is_negative && (whole != 0 || fraction != 0);
        *marks = marks_if(&[
            (is_real, mark::REAL),
            (!is_real && !is_negative && digits > 1 && text[start] == b'0', mark::CODE),
            (is_below_zero, mark::BEYOND_U64),
            (is_below_zero || whole > 255 || fraction != 0, mark::NO_BYTE),
            (is_negative || whole != 255 || fraction != 0, mark::NOT_255),
        ]);
    }
    Some(at)
}
