//! The ASCII body of a PLY or PCD file: so many rows of declared types, among other rows.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use super::blocks::Blocks;
use super::dialect::{Dialect, SPACES, comment};
use super::number::Notation;
use super::rows::{Column, Kind, Table};
use crate::input::Input;
use crate::opened::{FileInfo, Opened};
use crate::records::Field;
use crate::{Attribute, Cloud, Error, Result};

#[derive(Clone, Copy, Default)]
pub(crate) struct Section {
    pub first_line: u64,
    pub newline: u8,
    pub rows_before: u64,
    pub rows: u64,
    pub rows_after: u64,
    pub trailing_lists: bool,
}

pub(crate) fn open_section(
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
        (Blocks::new(source, section.newline, section.first_line), section.rows, 0);
    let decoder = move || {
        let parsed = blocks.parse_next(|block| {
            let rows = table.parse(block)?;
            Ok((finish(rows.columns)?, rows.lines))
        });
        let batches: Vec<_> = parsed?.into_iter().map(|(batch, _)| batch).collect();
        rows += batches.iter().map(Cloud::len).sum::<usize>() as u64;
        if batches.is_empty() && rows != promised {
            return Err(Error::damaged(format!(
                "the header promises {promised} points, but {rows} follow"
            )));
        }
        Ok(batches)
    };
    Ok(Opened::new(FileInfo { points: Some(promised), ..FileInfo::default() }, empty, decoder))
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
                let mut rest = Vec::new();
                (&mut self.source).take(1 << 16).read_to_end(&mut rest)?;
                let is_row =
                    |line: &[u8]| comment(line).is_none() && line.iter().any(u8::is_ascii_digit);
                if rest.split(|&byte| byte == newline).any(is_row) {
                    let warning = format!(
                        "the header counts {rows} points, but more rows follow, which are not read"
                    );
                    self.source.get_ref().warn(warning);
                }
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
