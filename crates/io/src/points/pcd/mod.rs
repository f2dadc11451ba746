//! PCD, the Point Cloud Library's format: ascii, binary and binary_compressed.

mod header;
mod write;

use header::{Header, IDENTITY, is_packed};
pub(super) use write::write;

use crate::ascii::{Section, open_section};
use crate::input::{Input, read_bytes};
use crate::meaning::vocabulary::CHANNELS;
use crate::memory::expect_memory;
use crate::opened::Opened;
use crate::records::{self, Field};
use crate::{Attribute, Cloud, Encoding, Error, Result, Values};

/// Three bytes of LZF give at most 264.
const GREATEST_RATIO: u64 = 88;

pub(super) fn open(input: Input) -> Result<Opened> {
    let header = Header::read(&input)?;
    let finish = |mut columns| {
        unpack_color(&mut columns);
        Cloud::from_columns(columns)
    };
    let (start, fields) = (input.at(header.len), header.groups.concat());
    let mut opened = match header.encoding {
        Encoding::Ascii => {
            start.expect(header.points, 1, "points")?;
            let section = Section {
                first_line: header.lines + 1,
                newline: header.newline,
                rows: header.points,
                ..Default::default()
            };
            open_section(start, &section, fields, finish)
        }
        Encoding::Binary => {
            let record_len = records::record_len(&fields);
            start.expect(header.points, record_len, "points")?;
            let end = start.at(header.len + header.points * record_len as u64);
            end.warn_of_more_rows(header.points, record_len)?;
            Opened::records(start, fields, header.points, finish)
        }
        Encoding::Compressed => open_compressed(start, header.groups, header.points, finish),
    }?;
    opened.info.fields = header.names;
    opened.schema().viewpoint = header.viewpoint.filter(|&viewpoint| viewpoint != IDENTITY);
    Ok(opened)
}

/// The body is one LZF block that holds each field's values for all points in turn.
fn open_compressed(
    mut source: Input,
    mut groups: Vec<Vec<Field>>,
    points: u64,
    finish: impl Fn(Vec<Attribute>) -> Result<Cloud> + Send + 'static,
) -> Result<Opened> {
    let sizes = if points == 0 { vec![0; 8] } else { read_bytes(&mut source, 8)? };
    let [packed_len, len] = bytemuck::pod_read_unaligned::<[u32; 2]>(&sizes).map(u64::from);
    source.expect(packed_len, 1, "compressed bytes")?;
    let body_len =
        |groups: &[Vec<Field>]| points.saturating_mul(records::record_len(&groups.concat()) as u64);
    if body_len(&groups) != len {
        // PCL leaves padding out of a compressed body.
        groups.retain(|group| group[0].name != "_");
    }
    if body_len(&groups) != len || len > packed_len * GREATEST_RATIO {
        return Err(Error::damaged(format!(
            "the header promises {points} points, but {packed_len} compressed bytes that stand for {len} follow"
        )));
    }

    let (mut body, mut done) = (Vec::new(), 0);
    let batch_rows = records::batch_rows(records::record_len(&groups.concat()));
    Opened::counted(Vec::new(), points, batch_rows, move |rows| {
        if rows > 0 && body.is_empty() {
            expect_memory((packed_len + len).into(), "unpacking the points")?;
            let unpacked =
                lzf::decompress(&read_bytes(&mut source, packed_len)?, len as usize).ok();
            body = unpacked
                .filter(|body| body.len() as u64 == len)
                .ok_or_else(|| Error::damaged("the compressed points cannot be decoded"))?;
        }
        let (mut columns, mut start) = (Vec::new(), 0);
        for group in &groups {
            let stride = records::record_len(group);
            let bytes =
                if rows == 0 { &[] } else { &body[start + done * stride..][..rows * stride] };
            columns.extend(records::decode(group, bytes));
            start += points as usize * stride;
        }
        done += rows;
        finish(columns)
    })
}

fn unpack_color(columns: &mut Vec<Attribute>) {
    let is_color = |column: &Attribute| {
        column.values.scalar().is_some_and(|scalar| is_packed(&column.name, scalar))
    };
    let Some(index) = columns.iter().position(is_color) else { return };
    let packed = columns.remove(index);
    let channels =
        CHANNELS.into_iter().zip([2, 1, 0]).chain((packed.name == "rgba").then_some(("alpha", 3)));
    let channel = |(name, byte)| {
        Attribute::new(
            name,
            Values::U8(packed.values.bytes().iter().skip(byte).step_by(4).copied().collect()),
        )
    };
    columns.splice(index..index, channels.map(channel));
}
