//! Rows of numbers, as PLY, PCD, NumPy and raw files store them.

use std::io::{Read, Write};

use crate::input::read_bytes;
use crate::output::write_rows;
use crate::values::Scalar;
use crate::{Attribute, Result, Values};

/// The most bytes of one binary batch.
const BATCH_BYTES: usize = 1 << 22;

/// The most columns that a point may have. It bounds what a header can make us allocate.
pub(crate) const MAX_COLUMNS: usize = 4096;

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub scalar: Scalar,
    pub big_endian: bool,
}

impl Field {
    pub fn new(name: impl Into<String>, scalar: Scalar) -> Self {
        Self { name: name.into(), scalar, big_endian: false }
    }
}

pub(crate) fn record_len(fields: &[Field]) -> usize {
    fields.iter().map(|field| field.scalar.size()).sum()
}

pub(crate) fn batch_rows(record_len: usize) -> usize {
    (BATCH_BYTES / record_len.max(1)).max(1)
}

/// The columns of records in which `fields` follow each other without gaps.
pub(crate) fn decode(fields: &[Field], records: &[u8]) -> Vec<Attribute> {
    let (stride, mut offset) = (record_len(fields), 0);
    let column = |field: &Field| {
        let values = field.scalar.gather(records, stride, offset, field.big_endian);
        offset += field.scalar.size();
        Attribute::new(&field.name, values)
    };
    fields.iter().map(column).collect()
}

pub(crate) fn read(
    source: &mut impl Read,
    fields: &[Field],
    rows: usize,
) -> Result<Vec<Attribute>> {
    Ok(decode(fields, &read_bytes(source, (rows * record_len(fields)) as u64)?))
}

/// Writes numeric columns as little-endian records.
pub(crate) fn write_binary(sink: &mut impl Write, columns: &[&Values]) -> Result<()> {
    let size = |column: &&Values| column.scalar().map_or(0, Scalar::size);
    let stride = columns.iter().map(size).sum();
    write_rows(sink, columns[0].len(), |rows, records| {
        records.resize(rows.len() * stride, 0);
        let mut offset = 0;
        for column in columns {
            column.scatter(rows.start, records, stride, offset);
            offset += size(column);
        }
    })
}

/// Writes columns as lines of text.
pub(crate) fn write_ascii(sink: &mut impl Write, columns: &[&Values], delimiter: u8) -> Result<()> {
    write_rows(sink, columns[0].len(), |rows, text| {
        for row in rows {
            for column in columns {
                column.print(row, text);
                text.push(delimiter);
            }
            text.pop();
            text.push(b'\n');
        }
    })
}
