//! Working out a text file's layout from its first lines, or saying what is ambiguous.

use std::collections::BTreeMap;

use super::dialect::{Cell, Dialect, SPACES, comment};
use super::names;
use super::number::{Notation, is_missing, is_number, readings};
use super::rows::{Column, Kind, Table, integer};
use crate::cloud::find_name;
use crate::coordinates::AXES;
use crate::error::{excerpt, fail};
use crate::points::reader::given_names;
use crate::records::MAX_COLUMNS;
use crate::values::Scalar;
use crate::{Decimal, Error, ReadOptions, Result};

/// Of two that fit equally well, the earlier is taken: `1,5;2,5;3,5` has three fields.
const DELIMITERS: [u8; 5] = [b';', b'\t', b'|', b',', SPACES];
const MOST_LINES: usize = 1000;

pub(super) struct Layout {
    pub table: Table,
    /// Where the rows begin, as an offset and as a line number.
    pub start: usize,
    pub first_line: u64,
    /// The count that stands before the rows.
    pub promised: Option<u64>,
}

/// A line that is not blank.
struct Line<'a> {
    bytes: &'a [u8],
    offset: usize,
    number: u64,
}

/// The sample's lines, cut with one delimiter.
struct Reading<'a> {
    dialect: Dialect,
    /// Empty for a comment.
    cells: Vec<Vec<Cell<'a>>>,
    numbers: Vec<usize>,
    /// The commonest number of fields among lines with three numbers, and how many have it.
    width: usize,
    votes: usize,
    /// The first line near the top that names x, y and z. Its other names may be numbers.
    axes_line: Option<usize>,
}

impl<'a> Reading<'a> {
    fn new(lines: &[Line<'a>], dialect: Dialect) -> Self {
        let cells: Vec<_> = lines
            .iter()
            .map(|line| {
                if comment(line.bytes).is_some() { Vec::new() } else { split(dialect, line.bytes) }
            })
            .collect();
        let numbers: Vec<_> = cells
            .iter()
            .map(|cells| cells.iter().filter(|cell| is_number(cell.bytes)).count())
            .collect();
        let mut tally = BTreeMap::new();
        for (cells, _) in cells.iter().zip(&numbers).filter(|(_, numbers)| **numbers >= 3) {
            *tally.entry(cells.len()).or_insert(0) += 1;
        }
        let (width, votes) = tally.into_iter().max_by_key(|&(_, votes)| votes).unwrap_or((0, 0));
        let axes_line = cells.iter().take(20).position(|cells| {
            names::axes(&cells.iter().map(|cell| cell.text()).collect::<Vec<_>>()).is_some()
        });
        Self { dialect, cells, numbers, width, votes, axes_line }
    }

    /// Whether a line is a row, perhaps a bad one, and so must not be passed over as a title.
    fn is_row(&self, index: usize) -> bool {
        let cells = &self.cells[index];
        let starts_with_number = cells.first().is_some_and(|cell| is_number(cell.bytes));
        self.numbers[index] >= 2
            && (starts_with_number || cells.len() == self.width)
            && self.axes_line != Some(index)
    }

    /// The last line before `end` that names x, y and z. It may be a comment, with another delimiter.
    fn header(&self, lines: &[Line], end: usize) -> Option<(usize, Vec<String>)> {
        let names = |cells: &[Cell]| {
            cells.iter().map(|cell| cell.text().trim().to_owned()).collect::<Vec<_>>()
        };
        let fits = |names: &Vec<String>| names.len() == self.width || self.width == 0;
        let named = |index: usize| {
            let line = lines[index].bytes;
            let own = names(&self.cells[index]);
            let others = DELIMITERS.map(|delimiter| {
                names(&split(Dialect { delimiter, ..self.dialect }, comment(line).unwrap_or(line)))
            });
            let mut candidates = [own].into_iter().chain(others.into_iter().filter(fits));
            Some((index, candidates.find(|names| names::axes(names).is_some())?))
        };
        (0..end).rev().find_map(named).or_else(|| {
            // A line of as many words as there are columns is a header too, though of unknown names.
            let index = (0..end).rfind(|&index| !self.cells[index].is_empty())?;
            (self.cells[index].len() == self.width).then(|| (index, names(&self.cells[index])))
        })
    }
}

fn split(dialect: Dialect, line: &[u8]) -> Vec<Cell<'_>> {
    let mut cells = Vec::new();
    dialect.split(line, &mut cells);
    cells
}

/// `whole` says that `sample` is all of the file.
pub(super) fn layout(sample: &[u8], whole: bool, options: &ReadOptions) -> Result<Layout> {
    if sample.contains(&0) {
        fail!("this is not a text file, or it is UTF-16 without a byte-order mark");
    }
    let newline = if sample.contains(&b'\n') || !sample.contains(&b'\r') { b'\n' } else { b'\r' };
    let lines = lines(sample, newline, whole);
    let candidates = options.delimiter.as_ref().map_or(&DELIMITERS[..], std::slice::from_ref);
    let readings = candidates
        .iter()
        .rev()
        .map(|&delimiter| Reading::new(&lines, Dialect { delimiter, newline }));
    let names_axes = |reading: &Reading| reading.axes_line.is_some();
    let reading = readings
        .max_by_key(|reading| {
            (
                reading.votes > 0 && names_axes(reading),
                reading.votes,
                names_axes(reading),
                reading.numbers.iter().sum::<usize>() * usize::from(reading.votes == 0),
            )
        })
        .expect("there is a delimiter to try");

    let first_row = (0..lines.len()).find(|&index| reading.is_row(index)).unwrap_or(lines.len());
    let header = reading.header(&lines, first_row);
    let is_count = |index: usize| matches!(reading.cells[index][..], [only] if integer::<u64>(only.bytes).is_some());
    let count_line = (0..first_row)
        .rfind(|&index| !reading.cells[index].is_empty())
        .filter(|&index| is_count(index));
    let promised = count_line.and_then(|index| integer(reading.cells[index][0].bytes));
    if reading.votes == 0 && header.is_none() && promised.is_none() {
        no_rows(&lines, &reading, whole)?;
    }
    // Below a header every line is a row, except a count or a line of units.
    let after_header = header.as_ref().map(|(index, _)| {
        index + 1 + usize::from(reading.cells.get(index + 1).is_some_and(|cells| are_units(cells)))
    });
    let body = count_line.map(|index| index + 1).max(after_header).unwrap_or(first_row);
    let rows: Vec<&[Cell]> =
        reading.cells[body..].iter().map(Vec::as_slice).filter(|cells| cells.len() >= 3).collect();

    let widest = rows
        .iter()
        .map(|row| row.iter().take_while(|cell| comment(cell.bytes).is_none()).count())
        .max()
        .unwrap_or(0);
    let only_words_follow =
        rows.iter().all(|row| row.iter().skip(reading.width).all(|cell| !is_number(cell.bytes)));
    let seen_width =
        if only_words_follow { widest.max(reading.width) } else { reading.width }.max(3);
    if seen_width > MAX_COLUMNS {
        fail!("a line has more than {MAX_COLUMNS} columns; each point must be a line");
    }
    let width = header.as_ref().map_or(seen_width, |(_, names)| names.len());
    let names = match (
        given_names(
            options,
            if rows.is_empty() {
                options.columns.as_ref().map_or(0, Vec::len)
            } else {
                seen_width.max(width)
            },
        )?,
        header,
    ) {
        (Some(names), _) => names,
        (None, Some((index, names))) => {
            names::from_header(names).map_err(|error| error.at_line(lines[index].number))?
        }
        (None, None) => names::without_header(&rows, width, promised.is_some())?,
    };
    let axes = AXES.map(|axis| find_name(names.iter(), axis).unwrap_or(0));
    let notation = notation(&rows, &axes, reading.dialect, options)?;
    let column = |(index, name): (usize, String)| {
        let fields = rows.iter().filter_map(|row| Some(row.get(index)?.bytes));
        let kind = match name.as_str() {
            "_" => Kind::Skipped,
            _ if axes.contains(&index) => Kind::Declared(Scalar::F64),
            _ => kind(fields),
        };
        Column { name, kind }
    };
    let columns: Vec<_> = names.into_iter().enumerate().map(column).collect();
    // Remarks, and columns that are nearly always empty, may be left off the end of a row.
    let is_required = |(index, column): (usize, &Column)| {
        axes.contains(&index) || (index < reading.width && column.kind != Kind::Text)
    };
    let required = columns.iter().enumerate().rposition(is_required).map_or(3, |last| last + 1);

    let table = Table {
        dialect: reading.dialect,
        notation,
        columns,
        required,
        open_ended: false,
        has_counts: promised.is_some(),
    };
    let (start, first_line) = match body.checked_sub(1).map(|index| &lines[index]) {
        Some(above) => ((above.offset + above.bytes.len() + 1).min(sample.len()), above.number + 1),
        None => (0, 1),
    };
    Ok(Layout { table, start, first_line, promised })
}

fn lines(sample: &[u8], newline: u8, whole: bool) -> Vec<Line<'_>> {
    let end = if whole { sample.len() } else { memchr::memrchr(newline, sample).unwrap_or(0) };
    let mut offset = 0;
    let all = sample[..end].split(|&byte| byte == newline).zip(1..).map(|(bytes, number)| {
        offset += bytes.len() + 1;
        Line { bytes, offset: offset - bytes.len() - 1, number }
    });
    all.filter(|line| !line.bytes.trim_ascii().is_empty()).take(MOST_LINES).collect()
}

/// A file of nothing but comments has no points. Anything else without a row is an error.
fn no_rows(lines: &[Line], reading: &Reading, whole: bool) -> Result<()> {
    let filled = || (0..lines.len()).filter(|&index| !reading.cells[index].is_empty());
    match filled()
        .find(|&index| reading.is_row(index))
        .or(filled().next())
        .map(|index| &lines[index])
    {
        Some(line) => Err(Error::new(format!(
            "no line holds x, y and z as three numbers; this one is {}",
            excerpt(line.bytes.trim_ascii())
        ))
        .at_line(line.number)),
        None if whole && lines.len() < MOST_LINES => Ok(()),
        None => fail!("there is no row among the first {MOST_LINES} lines or 256 KiB"),
    }
}

fn are_units(cells: &[Cell]) -> bool {
    let is_unit = |cell: &&Cell| {
        let unit = crate::cloud::plain_name(&cell.text());
        cell.bytes == b"-" || ["m", "mm", "cm", "ft", "deg"].contains(&unit.as_str())
    };
    cells.iter().filter(is_unit).count() >= 3 && !cells.iter().any(|cell| is_number(cell.bytes))
}

/// The decimal mark that the coordinates use or, if they are all whole, the other columns.
fn notation(
    rows: &[&[Cell]],
    axes: &[usize; 3],
    dialect: Dialect,
    options: &ReadOptions,
) -> Result<Notation> {
    if let Some(decimal) = options.decimal {
        return Ok(Notation { decimal, grouped: true });
    }
    let has_mark =
        |field: &&[u8]| field.iter().any(|byte| b".,".contains(byte)) && is_number(field);
    let mut fields: Vec<_> = rows
        .iter()
        .flat_map(|row| axes.iter().filter_map(|&axis| Some(row.get(axis)?.bytes)))
        .filter(has_mark)
        .collect();
    if fields.is_empty() {
        fields = rows
            .iter()
            .flat_map(|row| row.iter().map(|cell| cell.bytes))
            .filter(has_mark)
            .collect();
    }
    let only = |reading: usize| {
        fields.iter().filter(|field| readings(field)[1 - reading].is_none()).count()
    };
    let (points, commas) = (only(0), only(1));
    let with_comma = fields.iter().find(|field| field.contains(&b','));
    let decimal = match with_comma {
        _ if points != commas => {
            if points > commas {
                Decimal::Point
            } else {
                Decimal::Comma
            }
        }
        None => Decimal::Point,
        Some(_)
            if dialect.delimiter == b';' && fields.iter().all(|field| !field.contains(&b'.')) =>
        {
            Decimal::Comma
        }
        Some(field) => {
            let cause = format!(
                "the comma in {} may be a decimal mark or may group thousands",
                excerpt(field)
            );
            return Err(Error::new(cause).settled_by("decimal", "comma"));
        }
    };
    let grouped =
        fields.iter().any(|field| field.iter().filter(|byte| b".,".contains(byte)).count() > 1);
    Ok(Notation { decimal, grouped })
}

fn kind<'a>(fields: impl Iterator<Item = &'a [u8]> + Clone) -> Kind {
    const DIGITS_OF_F64: usize = 15;
    let mut present = fields.clone().filter(|field| !is_missing(field));
    // A leading zero, as in a code `007`, would be lost in a number.
    let is_code = |field: &[u8]| matches!(field, [b'0', rest @ ..] if !rest.is_empty() && rest.iter().all(u8::is_ascii_digit));
    if present.clone().any(|field| !is_number(field) || is_code(field)) {
        Kind::Text
    } else if present
        .any(|field| field.len() > DIGITS_OF_F64 && field.iter().all(u8::is_ascii_digit))
    {
        Kind::Integer
    } else {
        Kind::Number
    }
}
