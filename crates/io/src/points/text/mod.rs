//! Points as lines of text: xyz, csv and pts files, and the ASCII bodies of PLY and PCD.

mod blocks;
mod dialect;
mod header_lines;
mod names;
mod number;
mod plain;
mod rows;
mod section;
mod sniff;
mod write;

use std::io::{Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use blocks::Blocks;
pub(super) use header_lines::HeaderLines;
pub(super) use section::{Section, open_section};
pub(super) use write::write;

use super::reader::{FileInfo, Opened};
use crate::input::Input;
use crate::{Cloud, Error, ReadOptions, Result};

/// How much of a file's start decides how all of it is read.
const SAMPLE_LEN: u64 = 1 << 18;

pub(super) fn open(input: Input, options: &ReadOptions) -> Result<Opened> {
    let mut source =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut sample = Vec::new();
    (&mut source).take(SAMPLE_LEN).read_to_end(&mut sample)?;
    let sniff::Layout { table, start, first_line, mut promised } =
        sniff::layout(&sample, sample.len() < SAMPLE_LEN as usize, options)?;

    let info = FileInfo {
        fields: table.columns.iter().map(|column| column.name.clone()).collect(),
        ..FileInfo::default()
    };
    let empty = Cloud::from_columns(table.parse(b"")?.columns)?;
    let source = Cursor::new(sample.split_off(start)).chain(source);
    let (mut blocks, mut rows) = (Blocks::new(source, table, first_line), 0);
    let decoder = move || {
        let batches = blocks.parse_next(Cloud::from_columns)?;
        for (batch, counts) in &batches {
            rows += batch.len() as u64;
            promised = promised.map(|promised| promised.saturating_add(*counts));
        }
        match promised {
            Some(promised) if batches.is_empty() && promised != rows => Err(Error::damaged(
                format!("its count says {promised} points, but it holds {rows}"),
            )),
            _ => Ok(batches.into_iter().map(|(batch, _)| batch).collect()),
        }
    };
    Ok(Opened { info, empty, decoder: Box::new(decoder) })
}
