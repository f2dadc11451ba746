//! Finding the chunks of a file, and decoding them on all cores or else one after another.

use std::collections::VecDeque;
use std::io::{BufReader, Cursor, Read, Seek};

use laz::LazVlr;
use laz::laszip::{ChunkTable, ChunkTableEntry};
use rayon::prelude::*;

use super::chunk::{Chunk, guarded, has_run_of_ones};
use crate::input::{Input, expect_room, read_bytes};
use crate::points::las::bytes::get;
use crate::{Error, Result};

/// A chunk is decoded whole, so a file with one of more bytes is read as a stream.
const LARGEST_CHUNK: u64 = 1 << 27;
/// Several chunks for each core, so that all finish at about the same time.
const BATCH_BYTES_PER_CORE: u64 = 1 << 24;
/// The oldest kind of LAZ: one stream, without chunks or a table of them.
const POINTWISE: u16 = 1;
/// Padding, or a table of no chunks or of one. More than this after the last point is suspect.
const SLACK: u64 = 32;

pub(crate) enum Decompressor {
    Chunks(Chunks),
    Stream(Stream),
}

/// Where a chunk is, and how many of its points the header counts.
#[derive(Clone)]
struct Place {
    start: Input,
    len: u64,
    points: u64,
    is_last: bool,
}

/// The chunks that are still to be decoded.
pub(crate) struct Chunks {
    vlr: LazVlr,
    waiting: VecDeque<Place>,
}

pub(crate) struct Stream {
    chunks: Chunks,
    /// The chunk that is being decoded, and its points that are still to come.
    current: Option<(Chunk<'static, BufReader<Input>>, Place, u64)>,
    /// Without a table, so many points follow the waiting chunk, in chunks of the usual size.
    unlisted_points: u64,
}

/// The points take at most `len` bytes from `source` on. `None` if there are none.
pub(crate) fn open(
    source: Input,
    len: u64,
    laszip: &[u8],
    points: u64,
    record_len: usize,
) -> Result<Option<Decompressor>> {
    if points == 0 {
        if len > SLACK + record_len as u64 {
            source.warn(format!(
                "the header counts 0 points, but {len} compressed bytes follow, which are not read"
            ));
        }
        return Ok(None);
    }
    let vlr = guarded(|| LazVlr::from_buffer(laszip).map_err(Error::damaged))?;
    let item_len: u64 = vlr.items().iter().map(|item| u64::from(item.size())).sum();
    if item_len != record_len as u64 {
        return Err(Error::damaged(format!(
            "records have {record_len} bytes, but {item_len} are compressed"
        )));
    }
    let stream = |vlr, waiting, unlisted_points| {
        Decompressor::Stream(Stream {
            chunks: Chunks { vlr, waiting },
            current: None,
            unlisted_points,
        })
    };
    if get::<u16>(laszip, 0) == POINTWISE {
        return Ok(Some(stream(
            vlr,
            [Place { start: source, len, points, is_last: true }].into(),
            0,
        )));
    }
    let start = source.clone().stream_position()?;
    Ok(Some(match guarded(|| locate_chunks(&source, &vlr, points)) {
        Ok(waiting) if waiting.iter().all(|chunk| chunk.points <= LARGEST_CHUNK / item_len) => {
            Decompressor::Chunks(Chunks { vlr, waiting })
        }
        Ok(waiting) => stream(vlr, waiting, 0),
        // A writer that was stopped never came to the table. Chunks of one size need none.
        Err(_) if word(source.clone())? <= start as i64 && !vlr.uses_variable_size_chunks() => {
            source.warn("the table of compressed chunks is missing, so the file may be unfinished");
            let first = points.min(vlr.chunk_size().into());
            let start = source.at(start + ChunkTable::OFFSET_SIZE as u64);
            stream(
                vlr,
                [Place { len: start.remaining(), start, points: first, is_last: true }].into(),
                points - first,
            )
        }
        Err(error) => return Err(error),
    }))
}

fn word(mut at: Input) -> Result<i64> {
    Ok(get(&read_bytes(&mut at, 8)?, 0))
}

/// Checks the table of chunks against the file and the header, and gives those that hold `points`.
fn locate_chunks(source: &Input, vlr: &LazVlr, points: u64) -> Result<VecDeque<Place>> {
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
    let (mut position, mut left, mut unread) = (start + ChunkTable::OFFSET_SIZE as u64, points, 0);
    let mut chunks = VecDeque::new();
    for &ChunkTableEntry { point_count, byte_count: len } in table.as_ref() {
        let (start, points) = (source.at(position), point_count.min(left));
        expect_room(start.remaining(), len, 1, "compressed bytes")?;
        if points > 0 {
            chunks.push_back(Place { start, len, points, is_last: points == left });
        }
        unread += usize::from(left == 0 && point_count > 0 && len >= vlr.items_size());
        (position, left) = (position + len, left - points);
    }
    if left > 0 {
        return Err(Error::damaged(format!(
            "the header promises {points} points, but the chunks hold at most {}",
            points - left
        )));
    }
    if unread > 0 {
        source.warn(format!(
            "the header counts {points} points, but {unread} more chunks follow, which are not read"
        ));
    }
    Ok(chunks)
}

impl Place {
    /// A decoder that has gone astray seldom ends where its chunk does.
    fn check_end(&self, stated_points: Option<u64>, bytes_used: u64) -> Result<()> {
        let has_more =
            stated_points.map_or(bytes_used + SLACK < self.len, |stated| stated > self.points);
        if has_more && stated_points.is_none() && (!self.is_last || self.is_erased()) {
            return Err(Error::damaged("a chunk is longer than its points"));
        } else if has_more && self.is_last {
            self.start.warn("compressed bytes follow the last point that the header counts: the count is too low, or the points are damaged");
        }
        Ok(())
    }

    fn is_erased(&self) -> bool {
        has_run_of_ones(self.start.clone().take(self.len)).unwrap_or(false)
    }

    fn explain(&self, error: Error) -> Error {
        if self.is_erased() {
            Error::new(format!("{error}; some bytes have been overwritten with ones"))
        } else {
            error
        }
    }
}

impl Chunks {
    /// Decodes the next chunks on all cores, and gives what `finish` makes of each one's records.
    pub fn next<T: Send>(&mut self, finish: impl Fn(Vec<u8>) -> T + Sync) -> Result<Vec<T>> {
        let record_len = self.vlr.items_size();
        let mut room = BATCH_BYTES_PER_CORE * rayon::current_num_threads().min(16) as u64;
        let mut batch = Vec::new();
        while room > 0
            && let Some(place) = self.waiting.pop_front()
        {
            room = room.saturating_sub(place.points * record_len);
            batch.push((batch.len(), place));
        }
        // The longest start first, so that no core is left alone with one at the end.
        batch.sort_by_key(|(_, place)| std::cmp::Reverse(place.len));
        let decode = |place: &Place| {
            let bytes = read_bytes(&mut place.start.clone(), place.len)?;
            let mut chunk = Chunk::new(Cursor::new(&bytes[..]), place.len, &self.vlr)?;
            let mut records = vec![0; (place.points * record_len) as usize];
            chunk.decode(&mut records)?;
            place.check_end(chunk.stated_points, chunk.into_source().position())?;
            Ok(records)
        };
        let mut decoded: Vec<_> = (batch.into_iter().par_bridge())
            .map(|(order, place)| {
                (order, decode(&place).map(&finish).map_err(|error| place.explain(error)))
            })
            .collect();
        decoded.sort_by_key(|&(order, _)| order);
        decoded.into_iter().map(|(_, outcome)| outcome).collect()
    }
}

impl Stream {
    /// The records of the next so many points, which the header has counted.
    pub fn read(&mut self, points: usize) -> Result<Vec<u8>> {
        let record_len = self.chunks.vlr.items_size() as usize;
        let mut records = vec![0; points * record_len];
        let mut rest = &mut records[..];
        while !rest.is_empty() {
            let (mut chunk, place, left) =
                self.current.take().map_or_else(|| self.begin_chunk(), Ok)?;
            let count = left.min((rest.len() / record_len) as u64);
            let part = rest.split_off_mut(..count as usize * record_len).unwrap_or_default();
            chunk.decode(part).map_err(|error| place.explain(error))?;
            if count < left {
                self.current = Some((chunk, place, left - count));
            } else {
                self.end_chunk(chunk, &place).map_err(|error| place.explain(error))?;
            }
        }
        Ok(records)
    }

    fn begin_chunk(&mut self) -> Result<(Chunk<'static, BufReader<Input>>, Place, u64)> {
        let place = self.chunks.waiting.pop_front().expect("the chunks hold the points counted");
        let chunk = Chunk::new(BufReader::new(place.start.clone()), place.len, &self.chunks.vlr)?;
        Ok((chunk, place.clone(), place.points))
    }

    fn end_chunk(&mut self, chunk: Chunk<BufReader<Input>>, place: &Place) -> Result<()> {
        let stated_points = chunk.stated_points;
        let end = chunk.into_source().stream_position()?;
        if self.unlisted_points == 0 {
            return place.check_end(stated_points, end - place.start.clone().stream_position()?);
        }
        let (start, points) =
            (place.start.at(end), self.unlisted_points.min(self.chunks.vlr.chunk_size().into()));
        self.unlisted_points -= points;
        self.chunks.waiting.push_back(Place {
            len: start.remaining(),
            start,
            points,
            is_last: true,
        });
        Ok(())
    }
}
