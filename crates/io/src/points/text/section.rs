//! The ASCII body of a PLY or PCD file: so many rows of declared types, among other rows.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::blocks::Blocks;
use super::dialect::{Dialect, SPACES};
use super::number::Notation;
use super::rows::{Column, Kind, Table};
use crate::input::Input;
use crate::points::reader::{FileInfo, Opened};
use crate::records::Field;
use crate::{Attribute, Cloud, Error, Result};

#[derive(Clone, Copy, Default)]
pub(in crate::points) struct Section {
    pub first_line: u64,
    pub newline: u8,
    pub rows_before: u64,
    pub rows: u64,
    pub rows_after: u64,
    pub trailing_lists: bool,
}

pub(in crate::points) fn open_section(
    start: Input,
    section: &Section,
    fields: Vec<Field>,
    finish: impl Fn(Vec<Attribute>) -> Result<Cloud> + Send + Sync + 'static,
) -> Result<Opened> {
    let table = Table {
        dialect: Dialect { delimiter: SPACES, newline: section.newline },
        notation: Notation::PLAIN,
        required: fields.len().max(1),
        columns: fields
            .into_iter()
            .map(|field| Column { name: field.name, kind: Kind::Declared(field.scalar) })
            .collect(),
        open_ended: section.trailing_lists,
        has_counts: false,
    };
    let empty = finish(table.parse(b"")?.columns)?;
    let source = OnlyRows {
        source: BufReader::with_capacity(1 << 16, start),
        section: *section,
        row: 0,
        line: Cursor::default(),
    };
    let (mut blocks, promised, mut rows) =
        (Blocks::new(source, table, section.first_line), section.rows, 0);
    let decoder = move || {
        let batches: Vec<_> =
            blocks.parse_next(&finish)?.into_iter().map(|(batch, _)| batch).collect();
        rows += batches.iter().map(Cloud::len).sum::<usize>() as u64;
        if batches.is_empty() && rows != promised {
            return Err(Error::damaged(format!(
                "the header promises {promised} points, but {rows} follow"
            )));
        }
        Ok(batches)
    };
    Ok(Opened {
        info: FileInfo { points: Some(promised), ..FileInfo::default() },
        empty,
        decoder: Box::new(decoder),
    })
}

/// Gives the section's rows, and an empty line for each other row, so that line numbers stay true.
struct OnlyRows {
    source: BufReader<Input>,
    section: Section,
    row: u64,
    line: Cursor<Vec<u8>>,
}

impl Read for OnlyRows {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const LONGEST_LINE: u64 = 1 << 26;
        if self.line.fill_buf()?.is_empty() {
            let Section { newline, rows_before, rows, rows_after, .. } = self.section;
            let total = rows_before + rows + rows_after;
            if self.row == total {
                return Ok(0);
            }
            self.line.set_position(0);
            let line = self.line.get_mut();
            line.clear();
            if (&mut self.source).take(LONGEST_LINE).read_until(newline, line)? == 0 {
                let cause = format!("the header promises {total} rows, but {} follow", self.row);
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, cause));
            }
            let is_blank = line.trim_ascii_start().is_empty();
            if !(rows_before..rows_before + rows).contains(&self.row) {
                line.clear();
                line.push(newline);
            }
            self.row += u64::from(!is_blank);
        }
        self.line.read(buffer)
    }
}
