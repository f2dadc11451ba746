//! LAZ, through the `laz` crate, which trusts the sizes that a file states.

use std::io::{BufReader, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use laz::laszip::ChunkTable;
use laz::{
    LasZipDecompressor, LazDecompressor, LazVlr, ParLasZipDecompressor, par_compress_buffer,
};

use super::get;
use crate::input::{Input, expect_room, read_bytes};
use crate::output::Sink;
use crate::{Error, Result};

/// The parallel decoder holds whole chunks, so files with larger ones are decoded serially.
const LARGEST_PARALLEL_CHUNK: u64 = 1 << 27;
/// The oldest kind of LAZ: one stream, without chunks or a table of them.
const POINTWISE: u16 = 1;

pub(super) struct Decompressor(Box<dyn LazDecompressor + Send>);

pub(super) fn open(
    source: Input,
    laszip: &[u8],
    points: u64,
    record_len: usize,
) -> Result<Decompressor> {
    guarded(|| {
        let vlr = LazVlr::from_buffer(laszip).map_err(Error::damaged)?;
        let item_len: u64 = vlr.items().iter().map(|item| u64::from(item.size())).sum();
        if item_len != record_len as u64 {
            return Err(Error::damaged(format!(
                "records have {record_len} bytes, but {item_len} are compressed"
            )));
        }
        let chunked = get::<u16>(laszip, 0) != POINTWISE;
        let parallel = chunked
            && largest_chunk(&source, &vlr, points)?.saturating_mul(item_len)
                <= LARGEST_PARALLEL_CHUNK;
        let source = BufReader::new(source);
        Ok(Decompressor(if parallel {
            Box::new(ParLasZipDecompressor::new(source, vlr).map_err(Error::damaged)?)
        } else {
            Box::new(LasZipDecompressor::new(source, vlr).map_err(Error::damaged)?)
        }))
    })
}

/// Checks the table of chunks against the file and the header, and gives the most points in one.
fn largest_chunk(source: &Input, vlr: &LazVlr, points: u64) -> Result<u64> {
    let word = |mut at: Input| Ok::<_, Error>(get::<i64>(&read_bytes(&mut at, 8)?, 0));
    let mut table_start = word(source.clone())?;
    if table_start <= source.clone().stream_position()? as i64 {
        // A writer that could not seek puts it last.
        table_start = word(source.at(source.len() - 8))?;
    }
    let table_head = word(source.at(table_start as u64))
        .map_err(|_| Error::damaged("the table of compressed chunks is missing"))?;
    source.expect(table_head as u64 >> 32, 1, "chunks")?;

    let table =
        ChunkTable::read_from(BufReader::new(source.clone()), vlr).map_err(Error::damaged)?;
    let (bytes, room) = table.as_ref().iter().fold((0_u64, 0_u64), |(bytes, room), chunk| {
        (bytes.saturating_add(chunk.byte_count), room.saturating_add(chunk.point_count))
    });
    expect_room(source.remaining(), bytes, 1, "compressed bytes")?;
    if points > room {
        return Err(Error::damaged(format!(
            "the header promises {points} points, but the chunks hold at most {room}"
        )));
    }
    Ok(table.as_ref().iter().map(|chunk| chunk.point_count).max().unwrap_or(0))
}

impl Decompressor {
    pub fn read(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut records = vec![0; len];
        guarded(|| self.0.decompress_many(&mut records).map_err(Error::damaged))?;
        Ok(records)
    }
}

pub(super) fn compress(sink: &mut Sink, laszip: LazVlr, records: &[u8]) -> Result<()> {
    let encode = || par_compress_buffer(sink, records, &laszip).map_err(Error::new);
    catch_unwind(AssertUnwindSafe(encode))
        .unwrap_or_else(|_| Err(Error::new("the points cannot be compressed; write .las instead")))
}

/// The decoder panics on some damaged streams.
fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::damaged("the compressed points cannot be decoded")))
}
