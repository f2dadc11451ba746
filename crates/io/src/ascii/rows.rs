//! Turning a block of whole lines into columns.

use super::dialect::{Cell, Dialect, SPACES, comment, may_begin_value};
use super::number::{Notation, is_number};
use super::plain;
use crate::error::excerpt;
use crate::values::Scalar;
use crate::{Attribute, Decimal, Error, Result, Values};

/// Plain rows are parsed this many at a time, then dealt into their columns.
const PLAIN_ROWS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// Must be a number of this type.
    Declared(Scalar),
    /// f64, with NaN for whatever is no number.
    Number,
    /// i64 or u64, for identifiers and times with more digits than f64 has. Whatever is no integer
    /// becomes the type's spare value.
    Integer(Scalar),
    Text,
    Skipped,
}

#[derive(Clone, Debug)]
pub(crate) struct Column {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub dialect: Dialect,
    pub notation: Notation,
    pub columns: Vec<Column>,
    /// The fields that every row must have. Later ones may be left off.
    pub required: usize,
    /// Whether a row may go on after its last column.
    pub open_ended: bool,
    /// Whether a lone integer announces so many points, as between the scans of a pts file.
    pub has_counts: bool,
}

pub(crate) struct Rows {
    pub columns: Vec<Attribute>,
    pub lines: u64,
    pub counts: u64,
}

impl Table {
    /// An error's line is counted from 0 at the start of `block`.
    pub fn parse(&self, block: &[u8]) -> Result<Rows> {
        let start = &block[..block.len().min(1 << 14)];
        let lines_of_start = memchr::memchr_iter(self.dialect.newline, start).count() + 1;
        let likely_rows = (lines_of_start * block.len() / start.len().max(1) * 17 / 16)
            .min(block.len() / self.required + 1);
        let mut store: Vec<Values> =
            self.columns.iter().map(|column| column.kind.storage(likely_rows)).collect();
        let is_f64 = |(column, values): (&Column, &Values)| {
            column.kind == Kind::Skipped || values.scalar() == Some(Scalar::F64)
        };
        // Where commas both part the columns and mark decimals, only quotes can tell which is which.
        let all_numbers = self.columns.iter().zip(&store).all(is_f64)
            && (self.dialect.delimiter, self.notation.decimal) != (b',', Decimal::Comma);
        let (mut rest, mut lines, mut counts) = (block, 0, 0_u64);
        let (mut cells, mut numbers) = (Vec::new(), vec![0.0; PLAIN_ROWS * self.columns.len()]);
        while !rest.is_empty() {
            let plain_rows =
                if all_numbers { self.plain_rows(&mut rest, &mut numbers, &mut store) } else { 0 };
            lines += plain_rows as u64;
            if plain_rows == PLAIN_ROWS || rest.is_empty() {
                continue;
            }
            let end = memchr::memchr(self.dialect.newline, rest).unwrap_or(rest.len());
            let count = self.any_row(&rest[..end], &mut cells, &mut store);
            counts = counts.saturating_add(count.map_err(|error| error.at_line(lines))?);
            rest = rest.get(end + 1..).unwrap_or_default();
            lines += 1;
        }
        let attribute = |(column, values): (&Column, Values)| match (column.kind, values) {
            (Kind::Skipped, _) => None,
            (Kind::Declared(scalar), Values::F64(numbers)) if scalar != Scalar::F64 => {
                Some(Attribute::new(&column.name, Values::rounded(&numbers, scalar)))
            }
            (_, values) => Some(Attribute::new(&column.name, values)),
        };
        Ok(Rows {
            columns: self.columns.iter().zip(store).filter_map(attribute).collect(),
            lines,
            counts,
        })
    }

    /// Stores the plain rows that `text` begins with, as many as `numbers` holds, and counts them.
    fn plain_rows(&self, text: &mut &[u8], numbers: &mut [f64], store: &mut [Values]) -> usize {
        let is_integer = |column: &Column| matches!(column.kind, Kind::Declared(scalar) if scalar.letter() != 'f');
        let fits = |(column, &number): (&Column, &f64)| !matches!(column.kind, Kind::Declared(scalar) if !scalar.holds(number));
        let width = self.columns.len();
        let parse = |numbers: &mut [f64]| {
            plain::rows(text, self.dialect, self.notation.decimal, width, numbers)
        };
        let (mut rows, mut len) = parse(numbers);
        if self.columns.iter().any(is_integer)
            && let Some(bad) = numbers
                .chunks_exact(width)
                .take(rows)
                .position(|row| !self.columns.iter().zip(row).all(fits))
        {
            (rows, len) = parse(&mut numbers[..bad * width]);
        }
        *text = &text[len..];
        for (column, values) in store.iter_mut().enumerate() {
            if let Values::F64(values) = values {
                values.extend(numbers[..rows * width].chunks_exact(width).map(|row| row[column]));
            }
        }
        rows
    }

    /// Stores a row, if `line` is one. Gives the count, if it is that.
    fn any_row<'a>(
        &self,
        line: &'a [u8],
        cells: &mut Vec<Cell<'a>>,
        store: &mut [Values],
    ) -> Result<u64> {
        let fail = |cause: String| Err(Error::new(cause));
        if self.is_comment(line, cells) {
            return Ok(0);
        }
        if !self.dialect.split(line, cells) {
            return fail(format!(
                "a quote is not closed in {}; a value cannot span lines",
                excerpt(line)
            ));
        }
        let width = self.columns.len();
        if self.open_ended || cells.get(width).is_some_and(|cell| comment(cell.bytes).is_some()) {
            cells.truncate(width);
        }
        match cells[..] {
            [] => return Ok(0),
            [only] if self.has_counts => {
                if let Some(count) = integer(only.bytes) {
                    return Ok(count);
                }
            }
            _ => {}
        }
        // Empty fields at the end were trimmed, but their delimiters or quotes show that they are there.
        let fields = || match self.dialect.delimiter {
            SPACES => {
                let words = line.rsplit(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
                cells.len() + words.take_while(|word| word == b"\"\"").count()
            }
            delimiter => memchr::memchr_iter(delimiter, line).count() + 1,
        };
        let is_short = cells.len() < self.required && fields() < self.required;
        if is_short || cells.len() > width {
            return fail(format!(
                "{} has {} values, but the file has {width} columns",
                excerpt(line.trim_ascii()),
                cells.len()
            ));
        }
        if cells[0].bytes.eq_ignore_ascii_case(b"total") {
            return fail(format!("{} is a row of totals, not a point", excerpt(line.trim_ascii())));
        }
        for (index, (column, values)) in self.columns.iter().zip(store).enumerate() {
            if self.store(column.kind, cells.get(index).copied(), values).is_none() {
                let field = cells.get(index).map_or(&[][..], |cell| cell.bytes);
                return Err(match column.kind {
                    Kind::Declared(scalar) => self.not_a_number(&column.name, field, scalar),
                    Kind::Text => Error::new(format!(
                        "{} is {}, which is not UTF-8; save the file as UTF-8",
                        column.name,
                        excerpt(field)
                    )),
                    _ => self.not_a_number(&column.name, field, Scalar::F64),
                });
            }
        }
        Ok(0)
    }

    /// A point whose name in the first column is `#12` is a row all the same.
    pub fn is_comment<'a>(&self, line: &'a [u8], cells: &mut Vec<Cell<'a>>) -> bool {
        let is_declared = |column: &Column| matches!(column.kind, Kind::Declared(_));
        let fits = |(column, cell): (&Column, &Cell)| !is_declared(column) || is_number(cell.bytes);
        let last_declared = || self.columns.iter().rposition(is_declared).unwrap_or(0);
        comment(line).is_some()
            && !(may_begin_value(line)
                && self.dialect.split(line, cells)
                && (last_declared() + 1..=self.columns.len()).contains(&cells.len())
                && self.columns.iter().zip(cells.iter()).all(fits))
    }

    fn store(&self, kind: Kind, cell: Option<Cell>, values: &mut Values) -> Option<()> {
        let field = cell.map_or(&[][..], |cell| cell.bytes);
        let spare = if let Kind::Integer(scalar) = kind { scalar.spare_value() } else { None };
        match (kind, values) {
            (Kind::Skipped, _) => {}
            (Kind::Declared(scalar), Values::F64(values)) => {
                values.push(self.notation.parse(field).filter(|&value| scalar.holds(value))?)
            }
            // A number with the other decimal mark is an error, and not a missing value.
            (_, Values::F64(values)) => values.push(
                self.notation.parse(field).or_else(|| (!is_number(field)).then_some(f64::NAN))?,
            ),
            (_, Values::I64(values)) => values.push(integer(field).or(spare.map(|it| it as i64))?),
            (_, Values::U64(values)) => values.push(integer(field).or(spare.map(|it| it as u64))?),
            (_, Values::Text(values)) if str::from_utf8(field).is_ok() => {
                values.push(cell.map(Cell::text).unwrap_or_default())
            }
            _ => return None,
        }
        Some(())
    }

    fn not_a_number(&self, name: &str, field: &[u8], scalar: Scalar) -> Error {
        let shown = excerpt(field);
        if field.is_empty() {
            Error::new(format!("{name} is empty"))
        } else if !is_number(field) {
            Error::new(format!("{name} is {shown}, which is not a number"))
        } else if self.notation.parse(field).is_some() {
            Error::new(format!("{name} is {shown}, which does not fit its type {}", scalar.name()))
        } else {
            let other = if self.notation.decimal == Decimal::Point { "comma" } else { "point" };
            Error::new(format!(
                "{name} is {shown}, which has another decimal mark than the file's first rows"
            ))
            .settled_by("decimal", other)
        }
    }
}

impl Kind {
    fn storage(self, capacity: usize) -> Values {
        match self {
            Self::Declared(Scalar::U64) | Self::Integer(Scalar::U64) => Values::U64(Vec::new()),
            Self::Declared(Scalar::I64) | Self::Integer(_) => Values::I64(Vec::new()),
            Self::Declared(_) | Self::Number => Values::F64(Vec::with_capacity(capacity)),
            Self::Text | Self::Skipped => Values::Text(Vec::new()),
        }
    }
}

pub(crate) fn integer<T: std::str::FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.parse().ok()
}
