//! Working out a text file's layout from its first lines, or saying what is ambiguous.

use std::collections::BTreeMap;

use super::{decimal_mark, names};
use crate::ascii::dialect::{Cell, Dialect, SPACES, comment, may_begin_value};
use crate::ascii::number::{is_number, readings};
use crate::ascii::rows::{Column, Kind, Table, integer};
use crate::error::{excerpt, fail};
use crate::meaning::vocabulary::{AXES, find_name, plain_name};
use crate::opened::given_names;
use crate::records::MAX_COLUMNS;
use crate::values::Scalar;
use crate::{Error, ReadOptions, Result};

/// Of two that fit equally well, the earlier is taken: `1,5;2,5;3,5` has three fields.
const DELIMITERS: [u8; 5] = [b';', b'\t', b'|', b',', SPACES];
const MOST_LINES: usize = 1000;

pub(super) struct Layout {
    /// The attributes' kinds, and which may be left off a row, are still to be settled.
    pub table: Table,
    /// How many fields most rows have.
    pub usual_width: usize,
    pub has_names: bool,
    pub in_degrees: bool,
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
    /// With `takes_hashes`, a line such as `#ff0000 1 2 3` is no comment.
    fn new(lines: &[Line<'a>], dialect: Dialect, takes_hashes: bool) -> Self {
        let cells: Vec<_> = lines
            .iter()
            .map(|line| {
                let is_comment =
                    comment(line.bytes).is_some() && !(takes_hashes && may_begin_value(line.bytes));
                if is_comment { Vec::new() } else { split(dialect, line.bytes) }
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
    refuse_raster(&lines)?;
    let names_axes = |reading: &Reading| reading.axes_line.is_some();
    let best_reading = |takes_hashes| {
        let dialects = candidates.iter().rev().map(|&delimiter| Dialect { delimiter, newline });
        let readings = dialects.map(|dialect| Reading::new(&lines, dialect, takes_hashes));
        let best = readings.max_by_key(|reading| {
            (
                reading.votes > 0 && names_axes(reading),
                reading.votes,
                names_axes(reading),
                reading.numbers.iter().sum::<usize>() * usize::from(reading.votes == 0),
            )
        });
        best.expect("there is a delimiter to try")
    };
    let mut reading = best_reading(false);
    if reading.votes == 0 {
        reading = Some(best_reading(true)).filter(|other| other.votes > 0).unwrap_or(reading);
    }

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

    if header.is_none() && options.delimiter.is_none() && reading.dialect.delimiter == b',' {
        refuse_two_kinds_of_comma(&lines[body..])?;
    }
    let widest = rows
        .iter()
        .map(|row| 1 + row[1..].iter().take_while(|cell| comment(cell.bytes).is_none()).count())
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
    let has_names = header.is_some() || options.columns.is_some();
    let in_degrees = header.as_ref().is_some_and(|(_, names)| names::are_degrees(names));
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
    let notation = decimal_mark::notation(&rows, &axes, reading.dialect, options)?;
    let column = |(index, name): (usize, String)| {
        let kind = match name.as_str() {
            "_" => Kind::Skipped,
            _ if axes.contains(&index) => Kind::Declared(Scalar::F64),
            _ => Kind::Number,
        };
        Column { name, kind }
    };
    let table = Table {
        dialect: reading.dialect,
        notation,
        columns: names.into_iter().enumerate().map(column).collect(),
        required: 3,
        open_ended: false,
        has_counts: promised.is_some(),
    };
    let (start, first_line) = match body.checked_sub(1).map(|index| &lines[index]) {
        Some(above) => ((above.offset + above.bytes.len() + 1).min(sample.len()), above.number + 1),
        None => (0, 1),
    };
    Ok(Layout {
        table,
        usual_width: reading.width,
        has_names,
        in_degrees,
        start,
        first_line,
        promised,
    })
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

/// An ESRI grid is also called `.asc`, and its rows of heights would pass for points.
fn refuse_raster(lines: &[Line]) -> Result<()> {
    let begins_with = |key: &str| {
        let mut first_words = lines
            .iter()
            .take(6)
            .filter_map(|line| line.bytes.trim_ascii().split(u8::is_ascii_whitespace).next());
        first_words.any(|word| word.eq_ignore_ascii_case(key.as_bytes()))
    };
    if begins_with("ncols") && begins_with("nrows") {
        fail!(
            "this is an ESRI grid of heights, not a list of points; `gdal_translate -of XYZ` converts it"
        );
    }
    Ok(())
}

/// `1,5, 2,5, 3,5` is three numbers or six.
fn refuse_two_kinds_of_comma(lines: &[Line]) -> Result<()> {
    let is_ambiguous = |line: &&Line| {
        let text = String::from_utf8_lossy(line.bytes);
        let fields: Vec<_> =
            text.split(", ").map(|field| field.trim().trim_end_matches(',')).collect();
        let has_decimal_comma =
            |field: &&str| field.contains(',') && readings(field.as_bytes())[1].is_some();
        comment(line.bytes).is_none() && fields.len() >= 3 && fields.iter().any(has_decimal_comma)
    };
    let Some(line) = lines.iter().find(is_ambiguous) else { return Ok(()) };
    let cause = format!(
        "in {} a comma without a space may be a decimal mark or may part two columns; \
         if it is a decimal mark, save the file with semicolons between the columns",
        excerpt(line.bytes.trim_ascii())
    );
    Err(Error::new(cause).at_line(line.number).settled_by("delimiter", ","))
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
        let unit = plain_name(&cell.text());
        cell.bytes == b"-" || ["m", "mm", "cm", "ft", "deg"].contains(&unit.as_str())
    };
    cells.iter().filter(is_unit).count() >= 3 && !cells.iter().any(|cell| is_number(cell.bytes))
}
