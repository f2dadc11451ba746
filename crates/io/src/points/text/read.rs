//! Reading a text file: its first lines give the layout, and all of them the columns' kinds.

use std::io::{self, Read};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::census::{self, Oddities, Tally};
use super::names;
use super::sniff::{self, Layout};
use crate::ascii::blocks::Blocks;
use crate::ascii::rows::{Column, Kind};
use crate::input::Input;
use crate::meaning::vocabulary::standards;
use crate::meaning::{Meaning, Schema};
use crate::opened::{FileInfo, Opened};
use crate::{Cloud, Error, ReadOptions, Result};

/// How much of a file's start decides its layout.
const SAMPLE_LEN: u64 = 1 << 18;

pub(crate) fn open(input: Input, options: &ReadOptions) -> Result<Opened> {
    let mut sample = Vec::new();
    text_from(&input, 0)?.take(SAMPLE_LEN).read_to_end(&mut sample)?;
    let mut layout = sniff::layout(&sample, sample.len() < SAMPLE_LEN as usize, options)?;
    let mut schema = Schema { in_degrees: layout.in_degrees, ..Schema::default() };
    if layout.table.columns.iter().any(|column| column.kind == Kind::Number) {
        settle_kinds(&input, &mut layout, &mut schema)?;
    }
    // Remarks, and columns that are nearly always empty, may be left off the end of a row.
    let is_required = |(index, column): (usize, &Column)| match column.kind {
        Kind::Declared(_) => true,
        kind => index < layout.usual_width && kind != Kind::Text,
    };
    let last_required = layout.table.columns.iter().enumerate().rposition(is_required);
    layout.table.required = last_required.map_or(3, |last| last + 1);

    let (layout, schema) = (Arc::new(layout), Arc::new(schema));
    let reopen = move |input| start_reading(&input, layout.clone(), schema.clone());
    input.forget_bytes_read();
    Ok(Opened { reopen: Some(Arc::new(reopen.clone())), ..reopen(input)? })
}

/// The file as UTF-8, from this many of those bytes on.
fn text_from(input: &Input, start: usize) -> io::Result<impl Read + Send + use<>> {
    let mut text =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input.at(0));
    io::copy(&mut (&mut text).take(start as u64), &mut io::sink())?;
    Ok(text)
}

fn settle_kinds(input: &Input, layout: &mut Layout, schema: &mut Schema) -> Result<()> {
    let table = &mut layout.table;
    let tallies = census::take(text_from(input, layout.start)?, table, layout.first_line);
    let mut names: Vec<_> = table.columns.iter().map(|column| column.name.clone()).collect();
    if !layout.has_names {
        names::by_contents(&mut names, &tallies, table.has_counts);
    }
    let mut no_data = Vec::new();
    for (index, standard) in standards(&names).into_iter().enumerate() {
        let (column, tally) = (&mut table.columns[index], &tallies[index]);
        if column.kind != Kind::Number {
            continue;
        }
        let is_standard = standard.is_some_and(|standard| !standard.is_stand_in);
        column.name.clone_from(&names[index]);
        column.kind = if column.name == "_" { Kind::Skipped } else { tally.kind(is_standard) };
        warn_of_oddities(input, column, tally);
        match column.kind {
            Kind::Skipped => {}
            Kind::Integer(scalar) if tally.has_gaps() => no_data.push(scalar.spare_value()),
            _ => no_data.push(None),
        }
    }
    // A cloud numbers the names that repeat, and its meanings go by those.
    let empty = Cloud::from_columns(table.parse(b"")?.columns)?;
    for (name, no_data) in empty.names().into_iter().zip(no_data) {
        schema.meanings.insert(name.clone(), Meaning { no_data, ..Meaning::default() });
    }
    Ok(())
}

fn warn_of_oddities(input: &Input, Column { name, kind }: &Column, tally: &Tally) {
    let warn = |Oddities { count, first }: &Oddities, outcome: &str| {
        if let Some((line, text)) = first {
            input
                .warn(format!("line {line}: {name} is {text}; {outcome} (cells like it: {count})"));
        }
    };
    match kind {
        Kind::Text if tally.is_mostly_numbers() => {
            warn(&tally.words, "so all of that column is text")
        }
        Kind::Number | Kind::Integer(_) => [&tally.words, &tally.errors]
            .into_iter()
            .for_each(|odd| warn(odd, "that counts as missing")),
        _ => {}
    }
}

fn start_reading(input: &Input, layout: Arc<Layout>, schema: Arc<Schema>) -> Result<Opened> {
    let fields = layout.table.columns.iter().map(|column| column.name.clone()).collect();
    let mut empty = Cloud::from_columns(layout.table.parse(b"")?.columns)?;
    empty.schema = schema;
    let (mut promised, mut rows) = (layout.promised, 0);
    let source = text_from(input, layout.start)?;
    let mut blocks = Blocks::new(source, layout.table.dialect.newline, layout.first_line);
    let decoder = move || {
        let batches = blocks.parse_next(|block| {
            let rows = layout.table.parse(block)?;
            Ok(((Cloud::from_columns(rows.columns)?, rows.counts), rows.lines))
        })?;
        for ((batch, counts), _) in &batches {
            rows += batch.len() as u64;
            promised = promised.map(|promised| promised.saturating_add(*counts));
        }
        match promised {
            Some(promised) if batches.is_empty() && promised != rows => Err(Error::damaged(
                format!("its count says {promised} points, but it holds {rows}"),
            )),
            _ => Ok(batches.into_iter().map(|((batch, _), _)| batch).collect()),
        }
    };
    Ok(Opened::new(FileInfo { fields, ..FileInfo::default() }, empty, decoder))
}
