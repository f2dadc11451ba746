//! Compressing records as they come, a chunk on each core.

use std::io::{Cursor, Seek, SeekFrom, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use laz::laszip::{ChunkTable, ChunkTableEntry};
use laz::record::{
    LayeredPointRecordCompressor, RecordCompressor, SequentialPointRecordCompressor,
};
use laz::{LazItemType, LazVlr, LazVlrBuilder};
use rayon::prelude::*;

use super::chunk::has_layers;
use crate::output::Sink;
use crate::{Error, Result};

const USUAL_CHUNK_POINTS: u64 = 50_000;
/// In the record that describes the compression, each item has a type, a size and a version.
const FIRST_ITEM: usize = 34;

pub(crate) struct Compressor {
    vlr: LazVlr,
    table: ChunkTable,
    /// Records that wait for enough others to keep all cores busy.
    waiting: Vec<u8>,
    /// Where the offset of the table goes.
    start: u64,
}

impl Compressor {
    /// A known number of `points` is cut into chunks of one size, so that cores get equal shares.
    pub fn new(point_format: u8, extra_len: usize, points: Option<u64>) -> Result<Self> {
        let chunk_points = match points.filter(|&points| points > USUAL_CHUNK_POINTS) {
            Some(points) => points.div_ceil(points.div_ceil(USUAL_CHUNK_POINTS)),
            None => USUAL_CHUNK_POINTS,
        };
        let builder = LazVlrBuilder::default().with_point_format(point_format, extra_len as u16);
        let vlr = builder.map_err(Error::new)?.with_fixed_chunk_size(chunk_points as u32).build();
        let mut bytes = Vec::new();
        vlr.write_to(&mut bytes)?;
        // The crate calls its wave packets version 2. There is only a version 1, and LASzip insists.
        if let Some(item) =
            vlr.items().iter().position(|it| it.item_type() == LazItemType::WavePacket13)
        {
            bytes[FIRST_ITEM + 6 * item + 4] = 1;
        }
        let vlr = LazVlr::from_buffer(bytes).map_err(Error::new)?;
        Ok(Self { vlr, table: ChunkTable::default(), waiting: Vec::new(), start: 0 })
    }

    /// The data of the record that says how the points are compressed.
    pub fn description(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.vlr.write_to(&mut bytes)?;
        Ok(bytes)
    }

    pub fn begin(&mut self, sink: &mut Sink) -> Result<()> {
        self.start = sink.stream_position()?;
        Ok(sink.write_all(&[0; ChunkTable::OFFSET_SIZE])?)
    }

    fn chunk_len(&self) -> usize {
        self.vlr.chunk_size() as usize * self.vlr.items_size() as usize
    }

    pub fn write(&mut self, sink: &mut Sink, mut records: &[u8]) -> Result<()> {
        let lot_len = self.chunk_len() * 8 * rayon::current_num_threads().min(16);
        while let Some(part) = records.split_off(..records.len().min(lot_len - self.waiting.len()))
            && !part.is_empty()
        {
            self.waiting.extend_from_slice(part);
            if self.waiting.len() == lot_len {
                self.flush(sink)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, sink: &mut Sink) -> Result<()> {
        let compress = |records| {
            catch_unwind(AssertUnwindSafe(|| {
                compress_chunk(records, &self.vlr).map_err(Error::new)
            }))
            .unwrap_or_else(|_| {
                Err(Error::new("the points cannot be compressed; write .las instead"))
            })
        };
        let chunks: Vec<_> = self.waiting.par_chunks(self.chunk_len()).map(compress).collect();
        self.waiting.clear();
        for chunk in chunks {
            let (chunk, point_count) = (chunk?, self.vlr.chunk_size().into());
            self.table.push(ChunkTableEntry { point_count, byte_count: chunk.len() as u64 });
            sink.write_all(&chunk)?;
        }
        Ok(())
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<()> {
        self.flush(sink)?;
        let table_start = sink.stream_position()?;
        self.table.write_to(&mut *sink, &self.vlr)?;
        sink.seek(SeekFrom::Start(self.start))?;
        Ok(sink.write_all(&table_start.to_le_bytes())?)
    }
}

fn compress_chunk(records: &[u8], vlr: &LazVlr) -> laz::Result<Vec<u8>> {
    type Bytes = Cursor<Vec<u8>>;
    fn run(
        mut coder: impl RecordCompressor<Bytes>,
        records: &[u8],
        vlr: &LazVlr,
    ) -> laz::Result<Vec<u8>> {
        coder.set_fields_from(vlr.items())?;
        coder.compress_many(records)?;
        coder.done()?;
        Ok(coder.into_inner().into_inner())
    }
    match has_layers(vlr) {
        true => run(LayeredPointRecordCompressor::new(Bytes::default()), records, vlr),
        false => run(SequentialPointRecordCompressor::new(Bytes::default()), records, vlr),
    }
}
