//! LAS 1.0 to 1.5 and LAZ. Headers and records stay as bytes, so that they can be written back.

mod chunk;
mod compression;
mod encode;
mod fields;
mod grid;
mod header;
mod info;
mod shallow;
mod vlr;
mod write;

use std::sync::Arc;

pub(crate) use header::LasHeader;
pub use info::LasInfo;
pub(super) use write::write;

use compression::Decompressor;

use super::reader::{FileInfo, Opened};
use crate::input::{Input, expect_room, read_bytes};
use crate::{Cloud, Coordinates, Result, records};

pub(super) fn open(input: Input) -> Result<Opened> {
    let (header, body) = LasHeader::read(&input)?;
    let (names, info, record_len) = (header.field_names.clone(), header.info(), header.record_len);
    let header = Arc::new(header);
    let cloud = move |records: Vec<u8>| {
        let positions = records.chunks_exact(record_len).map(|record| header.grid.position(record));
        let mut cloud = Cloud::new(Coordinates::F64(positions.collect()));
        cloud.las_header = Some(header.clone());
        cloud.las_records = Some(records);
        cloud
    };
    let (mut source, batch_rows) = (input.at(body.start), records::batch_rows(record_len));
    let decompressor = (body.laszip.as_ref().filter(|_| body.points > 0))
        .map(|laszip| compression::open(source.clone(), laszip, body.points, record_len));
    let mut opened = match decompressor.transpose()? {
        Some(Decompressor::Chunks(mut chunks)) => Opened {
            info: FileInfo { fields: names, points: Some(body.points), ..FileInfo::default() },
            empty: cloud(Vec::new()),
            decoder: Box::new(move || chunks.next(&cloud)),
        },
        Some(Decompressor::Stream(mut stream)) => {
            let read = move |rows| stream.read(rows * record_len).map(&cloud);
            Opened::counted(names, body.points, batch_rows, read)?
        }
        None => {
            expect_room(body.end.saturating_sub(body.start), body.points, record_len, "points")?;
            let read = move |rows| read_bytes(&mut source, (rows * record_len) as u64).map(&cloud);
            Opened::counted(names, body.points, batch_rows, read)?
        }
    };
    opened.info.las = Some(info);
    Ok(opened)
}

/// The little-endian value at `offset`.
fn get<T: bytemuck::Pod>(bytes: &[u8], offset: usize) -> T {
    bytemuck::pod_read_unaligned(&bytes[offset..][..size_of::<T>()])
}

fn put<T: bytemuck::Pod>(bytes: &mut [u8], offset: usize, value: T) {
    bytes[offset..][..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
}

/// A string that is padded with zeros.
fn padded_text(bytes: &[u8]) -> String {
    let end = memchr::memchr(0, bytes).unwrap_or(bytes.len());
    String::from_utf8_lossy(&bytes[..end]).trim().into()
}
