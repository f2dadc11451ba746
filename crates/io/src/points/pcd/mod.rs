//! PCD, the Point Cloud Library's format: ascii, binary and binary_compressed.

mod header;
mod write;

use header::Header;
pub(super) use write::write;

use super::reader::Opened;
use super::text;
use crate::color::CHANNELS;
use crate::input::{Input, read_bytes};
use crate::records::{self, Field};
use crate::{Attribute, Cloud, Encoding, Error, Result, Values};

/// Three bytes of LZF give at most 264.
const GREATEST_RATIO: u64 = 88;

pub(super) fn open(input: Input) -> Result<Opened> {
    let header = Header::read(&input)?;
    let viewpoint = header.viewpoint;
    let finish = move |mut columns| {
        unpack_color(&mut columns);
        let mut cloud = Cloud::from_columns(columns)?;
        cloud.viewpoint = viewpoint;
        Ok(cloud)
    };
    let (start, fields) = (input.at(header.len), header.groups.concat());
    let mut opened = match header.encoding {
        Encoding::Ascii => {
            start.expect(header.points, 1, "points")?;
            let section = text::Section {
                first_line: header.lines + 1,
                newline: header.newline,
                rows: header.points,
                ..Default::default()
            };
            text::open_section(start, &section, fields, finish)
        }
        Encoding::Binary => {
            start.expect(header.points, records::record_len(&fields), "points")?;
            Opened::records(start, fields, header.points, finish)
        }
        Encoding::Compressed => open_compressed(start, header.groups, header.points, finish),
    }?;
    opened.info.fields = header.names;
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

/// `rgb` and `rgba` hold the bytes blue, green, red and alpha in one 32-bit value of any type.
fn unpack_color(columns: &mut Vec<Attribute>) {
    let is_packed = |column: &Attribute| {
        matches!(column.name.as_str(), "rgb" | "rgba")
            && column.values.scalar().is_some_and(|scalar| scalar.size() == 4)
    };
    let Some(index) = columns.iter().position(is_packed) else { return };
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
