//! Binary elements whose rows differ in length.

use std::collections::VecDeque;
use std::io::{self, BufReader, Read, Seek};

use super::header::{Element, Property};
use crate::Result;
use crate::input::{Input, expect_room};

/// Moves past `element`, and fails if the file does not hold all of it.
pub(super) fn skip(source: &mut BufReader<Input>, element: &Element) -> Result<()> {
    let remaining = |source: &mut BufReader<Input>| {
        Ok::<_, io::Error>(source.get_ref().len().checked_sub(source.stream_position()?))
    };
    let least_len = element
        .properties
        .iter()
        .map(|property| property.list.unwrap_or(property.field.scalar).size())
        .sum();
    expect_room(
        remaining(source)?.unwrap_or(0),
        element.count,
        least_len,
        &format!("{} rows", element.name),
    )?;
    if element.has_lists() {
        for _ in 0..element.count {
            read_row(source, &element.properties, &mut io::sink())?;
        }
    } else {
        source.seek_relative((element.count * least_len as u64) as i64)?;
    }
    remaining(source)?.ok_or(io::Error::from(io::ErrorKind::UnexpectedEof))?;
    Ok(())
}

/// Copies one row to `scalars`, leaving out its lists.
fn read_row(
    source: &mut BufReader<Input>,
    properties: &[Property],
    scalars: &mut impl io::Write,
) -> io::Result<()> {
    for Property { field, list } in properties {
        let mut word = [0; 8];
        let bytes = &mut word[..list.unwrap_or(field.scalar).size()];
        source.read_exact(bytes)?;
        if list.is_none() {
            scalars.write_all(bytes)?;
            continue;
        }
        if field.big_endian {
            bytes.reverse();
        }
        let len = u64::from_le_bytes(word).saturating_mul(field.scalar.size() as u64);
        source.seek_relative(len.min(source.get_ref().len()) as i64)?;
    }
    Ok(())
}

/// An element's rows as records of one length.
pub(super) struct WithoutLists {
    source: BufReader<Input>,
    element: Element,
    row: VecDeque<u8>,
}

impl WithoutLists {
    pub fn new(source: Input, element: Element) -> Self {
        Self { source: BufReader::new(source), element, row: VecDeque::new() }
    }
}

impl Read for WithoutLists {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row.is_empty() {
            read_row(&mut self.source, &self.element.properties, &mut self.row)?;
        }
        self.row.read(buffer)
    }
}
