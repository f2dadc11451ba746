//! LAZ, through the `laz` crate, which trusts the sizes that a file states.

use std::collections::VecDeque;
use std::io::{BufReader, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{RecordDecompressor, SequentialPointRecordDecompressor};
use laz::{LasZipDecompressor, LazVlr, LazVlrBuilder, par_compress_buffer, par_decompress};
use rayon::prelude::*;

use super::shallow::Shallow;
use super::{chunk, get};
use crate::input::{Input, expect_room, read_bytes};
use crate::output::Sink;
use crate::{Error, Result};

/// A chunk is decoded whole, so a file with one of more bytes is read as a stream.
const LARGEST_CHUNK: u64 = 1 << 27;
/// Several chunks for each core, so that all finish at about the same time.
const BATCH_BYTES_PER_CORE: u64 = 1 << 24;
/// The oldest kind of LAZ: one stream, without chunks or a table of them.
const POINTWISE: u16 = 1;

pub(super) enum Decompressor {
    Chunks(Chunks),
    Stream(Stream),
}

/// The chunks that are still to be decoded, each with the position of its first byte.
pub(super) struct Chunks {
    vlr: LazVlr,
    waiting: VecDeque<(Input, ChunkTableEntry)>,
}

pub(super) struct Stream(Box<LasZipDecompressor<'static, Shallow<BufReader<Input>>>>);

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
        if get::<u16>(laszip, 0) == POINTWISE {
            chunk::check(source.clone(), source.remaining(), &vlr)?;
        } else {
            let waiting = locate_chunks(&source, &vlr, points)?;
            if waiting.iter().all(|(_, chunk)| chunk.point_count <= LARGEST_CHUNK / item_len) {
                return Ok(Decompressor::Chunks(Chunks { vlr, waiting }));
            }
            for (chunk, entry) in waiting {
                chunk::check(chunk, entry.byte_count, &vlr)?;
            }
        }
        let stream = LasZipDecompressor::new(Shallow::new(BufReader::new(source)), vlr);
        Ok(Decompressor::Stream(Stream(Box::new(stream.map_err(Error::damaged)?))))
    })
}

/// Checks the table of chunks against the file and the header, and gives those that hold `points`.
fn locate_chunks(
    source: &Input,
    vlr: &LazVlr,
    points: u64,
) -> Result<VecDeque<(Input, ChunkTableEntry)>> {
    let word = |mut at: Input| Ok::<_, Error>(get::<i64>(&read_bytes(&mut at, 8)?, 0));
    let (start, mut table_start) = (source.clone().stream_position()?, word(source.clone())?);
    if table_start <= start as i64 {
        // A writer that could not seek puts it last.
        table_start = word(source.at(source.len() - 8))?;
    }
    let table_head = word(source.at(table_start as u64))
        .map_err(|_| Error::damaged("the table of compressed chunks is missing"))?;
    source.expect(table_head as u64 >> 32, 1, "chunks")?;

    let table =
        ChunkTable::read_from(BufReader::new(source.clone()), vlr).map_err(Error::damaged)?;
    let (mut position, mut left) = (start + ChunkTable::OFFSET_SIZE as u64, points);
    let mut chunks = VecDeque::new();
    for &ChunkTableEntry { point_count, byte_count } in table.as_ref() {
        let (bytes, point_count) = (source.at(position), point_count.min(left));
        expect_room(bytes.remaining(), byte_count, 1, "compressed bytes")?;
        if point_count > 0 {
            chunks.push_back((bytes, ChunkTableEntry { point_count, byte_count }));
        }
        (position, left) = (position + byte_count, left - point_count);
    }
    if left > 0 {
        return Err(Error::damaged(format!(
            "the header promises {points} points, but the chunks hold at most {}",
            points - left
        )));
    }
    Ok(chunks)
}

impl Chunks {
    /// Decodes the next chunks on all cores, and gives what `finish` makes of each one's records.
    pub fn next<T: Send>(&mut self, finish: impl Fn(Vec<u8>) -> T + Sync) -> Result<Vec<T>> {
        let record_len = self.vlr.items_size();
        let mut room = BATCH_BYTES_PER_CORE * rayon::current_num_threads().min(16) as u64;
        let mut batch = Vec::new();
        while room > 0
            && let Some((source, chunk)) = self.waiting.pop_front()
        {
            room = room.saturating_sub(chunk.point_count * record_len);
            batch.push((batch.len(), source, chunk));
        }
        // The longest start first, so that no core is left alone with one at the end.
        batch.sort_by_key(|(_, _, chunk)| std::cmp::Reverse(chunk.byte_count));
        let decode = |mut source: Input, chunk: ChunkTableEntry| {
            let bytes = read_bytes(&mut source, chunk.byte_count)?;
            chunk::check(&bytes[..], chunk.byte_count, &self.vlr)?;
            let mut records = vec![0; (chunk.point_count * record_len) as usize];
            decode_chunk(&bytes, &mut records, &self.vlr, chunk).map_err(Error::damaged)?;
            Ok(records)
        };
        let mut decoded: Vec<_> = (batch.into_iter().par_bridge())
            .map(|(place, source, chunk)| (place, guarded(|| decode(source, chunk)).map(&finish)))
            .collect();
        decoded.sort_by_key(|&(place, _)| place);
        decoded.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

fn decode_chunk(
    bytes: &[u8],
    records: &mut [u8],
    vlr: &LazVlr,
    chunk: ChunkTableEntry,
) -> laz::Result<()> {
    let has_layers = vlr.items().first().is_some_and(|item| item.version() > 2);
    if has_layers {
        return par_decompress(bytes, records, vlr, &[chunk]);
    }
    let mut decoder = SequentialPointRecordDecompressor::new(Shallow::new(bytes));
    decoder.set_fields_from(vlr.items())?;
    Ok(decoder.decompress_many(records)?)
}

impl Stream {
    pub fn read(&mut self, len: usize) -> Result<Vec<u8>> {
        self.0.get_mut().restart();
        let mut records = vec![0; len];
        guarded(|| self.0.decompress_many(&mut records).map_err(Error::damaged))?;
        Ok(records)
    }
}

/// How to compress so many `points`: in chunks of one size, so that cores get equal shares.
pub(super) fn layout(point_format: u8, extra_len: usize, points: usize) -> Result<LazVlr> {
    const USUAL_CHUNK_POINTS: usize = 50_000;
    let chunk_points = match points.div_ceil(USUAL_CHUNK_POINTS) {
        ..=1 => USUAL_CHUNK_POINTS,
        chunks => points.div_ceil(chunks),
    };
    let builder = LazVlrBuilder::default().with_point_format(point_format, extra_len as u16);
    Ok(builder.map_err(Error::new)?.with_fixed_chunk_size(chunk_points as u32).build())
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
