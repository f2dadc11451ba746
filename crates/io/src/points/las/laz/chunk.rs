//! Decoding one chunk, so that no damage to it takes the decoder down.

use std::io::{self, BufRead, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};

use laz::record::{
    LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor,
};
use laz::{LazItem, LazItemType, LazVlr};

use super::point14::{self, Point14};
use super::shallow::Shallow;
use crate::input::{expect_room, read_bytes};
use crate::points::las::bytes::get;
use crate::{Error, Result};

/// Point formats from 6 on store each field's values as a layer of their own.
pub(super) fn has_layers(vlr: &LazVlr) -> bool {
    vlr.items().first().is_some_and(|item| item.version() > 2)
}

pub(super) struct Chunk<'a, R> {
    decoder: Box<dyn RecordDecompressor<Shallow<R>> + Send + 'a>,
    /// Only a chunk of layers states it.
    pub stated_points: Option<u64>,
}

impl<'a, R: BufRead + Seek + Send + Sync + 'a> Chunk<'a, R> {
    /// Begins a chunk that has at most `len` bytes.
    pub fn new(mut source: R, len: u64, vlr: &LazVlr) -> Result<Self> {
        if !has_layers(vlr) {
            let mut decoder = SequentialPointRecordDecompressor::new(Shallow::new(source));
            decoder.set_fields_from(vlr.items()).map_err(Error::damaged)?;
            return Ok(Self { decoder: Box::new(decoder), stated_points: None });
        }
        let is_point = |item: &LazItem| item.item_type() == LazItemType::Point14;
        let (first, others) = (&vlr.items()[0], vlr.items()[1..].to_vec());
        if !is_point(first) || first.version() > 4 || others.iter().any(is_point) {
            return Err(Error::damaged("the compressed fields are not those of a point format"));
        }
        let start = source.stream_position()?;
        let points = check_layers(&mut source, len, vlr)?;
        source.seek(io::SeekFrom::Start(start))?;
        let mut decoder = LayeredPointRecordDecompressor::new(Shallow::new(source));
        decoder.add_field_decompressor(Point14::new(first.version(), points));
        decoder.set_fields_from(&others).map_err(Error::damaged)?;
        Ok(Self { decoder: Box::new(decoder), stated_points: Some(points.into()) })
    }

    pub fn decode(&mut self, records: &mut [u8]) -> Result<()> {
        self.decoder.get_mut().restart();
        guarded(|| self.decoder.decompress_many(records).map_err(Error::damaged))
    }

    /// The source, after what has been decoded.
    pub fn into_source(self) -> R {
        self.decoder.box_into_inner().into_inner()
    }
}

/// A chunk of layers starts with a raw record, a count and the size of each layer. The decoder
/// would allocate those sizes before it finds that the bytes are missing. Gives the count.
fn check_layers(mut chunk: impl Read, len: u64, vlr: &LazVlr) -> Result<u32> {
    let layers_of = |item: &LazItem| match item.item_type() {
        LazItemType::Point14 => point14::LAYERS as u64,
        LazItemType::RGBNIR14 => 2,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::Byte14(count) => u64::from(count),
        _ => 0,
    };
    let layers: u64 = vlr.items().iter().map(layers_of).sum();
    let head = read_bytes(&mut chunk, vlr.items_size() + 4 + 4 * layers)?;
    let words = head[vlr.items_size() as usize..].chunks_exact(4).map(|word| get::<u32>(word, 0));
    let bytes = words.skip(1).map(u64::from).sum();
    expect_room(len.saturating_sub(head.len() as u64), bytes, 1, "compressed bytes in a chunk")?;
    Ok(get(&head, vlr.items_size() as usize))
}

/// The decoder panics on some damaged streams.
pub(super) fn guarded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(Error::damaged("the compressed points cannot be decoded")))
}

/// Whether the bytes have the run of ones that erased storage leaves. Sound ones may have it too.
pub(super) fn has_run_of_ones(mut stream: impl Read) -> io::Result<bool> {
    const RUN: [u8; 8] = [0xff; 8];
    let mut window = Vec::new();
    while (&mut stream).take(1 << 16).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, &RUN).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(RUN.len()));
    }
    Ok(false)
}
