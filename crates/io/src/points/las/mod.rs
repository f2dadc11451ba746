//! LAS 1.0 to 1.4 and LAZ. Headers and records stay as bytes, so that they can be written back.

mod compression;
mod encode;
mod fields;
mod grid;
mod header;
mod vlr;
mod write;

use std::sync::Arc;

pub(crate) use header::LasHeader;
pub use header::LasInfo;
pub(super) use write::write;

use super::reader::Opened;
use crate::input::{Input, read_bytes};
use crate::{Cloud, Coordinates, Result, records};

pub(super) fn open(input: Input) -> Result<Opened> {
    let (header, body) = LasHeader::read(&input)?;
    let header = Arc::new(header);
    let mut source = input.at(body.start);
    let mut decompressor = match &body.laszip {
        Some(laszip) if body.points > 0 => {
            Some(compression::open(source.clone(), laszip, body.points, header.record_len)?)
        }
        _ => {
            let room = body.end.saturating_sub(body.start);
            crate::input::expect_room(room, body.points, header.record_len, "points")?;
            None
        }
    };
    // A batch of LAZ has a few chunks for every core.
    let cores = if decompressor.is_some() { 2 * rayon::current_num_threads().min(16) } else { 1 };
    let batch_rows = records::batch_rows(header.record_len) * cores;
    let (names, info) = (header.field_names.clone(), header.info());
    let mut opened = Opened::counted(names, body.points, batch_rows, move |rows| {
        let len = rows * header.record_len;
        let records = match &mut decompressor {
            Some(decompressor) if rows > 0 => decompressor.read(len)?,
            _ => read_bytes(&mut source, len as u64)?,
        };
        let positions =
            records.chunks_exact(header.record_len).map(|record| header.grid.position(record));
        let mut cloud = Cloud::new(Coordinates::F64(positions.collect()));
        cloud.las_header = Some(header.clone());
        cloud.las_records = Some(records);
        Ok(cloud)
    })?;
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
