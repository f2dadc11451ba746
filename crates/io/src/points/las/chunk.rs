//! Damage to a compressed chunk that would take the decoder down instead of giving an error.

use std::io::{self, Read};

use laz::{LazItem, LazItemType, LazVlr};

use super::get;
use crate::input::{expect_room, read_bytes};
use crate::{Error, Result};

/// The layer of GPS times, which is the last of the standard fields.
const TIME_LAYER: usize = 8;

/// A chunk of point format 6 or later starts with a raw record, a count and the size of each
/// layer. The decoder would allocate those sizes before it finds that the bytes are missing.
fn layer_sizes(mut chunk: impl Read, len: u64, vlr: &LazVlr) -> Result<Vec<u64>> {
    let layers_of = |item: &LazItem| match item.item_type() {
        LazItemType::Point14 => TIME_LAYER as u64 + 1,
        LazItemType::RGBNIR14 => 2,
        LazItemType::RGB14 | LazItemType::WavePacket14 => 1,
        LazItemType::Byte14(count) => u64::from(count),
        _ => 0,
    };
    let layers: u64 = vlr.items().iter().map(layers_of).sum();
    if layers == 0 {
        return Ok(Vec::new());
    }
    read_bytes(&mut chunk, vlr.items_size() + 4)?;
    let sizes = read_bytes(&mut chunk, 4 * layers)?;
    let sizes: Vec<_> = sizes.chunks_exact(4).map(|size| get::<u32>(size, 0).into()).collect();
    let room = len.saturating_sub(vlr.items_size() + 4 + 4 * layers);
    expect_room(room, sizes.iter().sum(), 1, "compressed bytes in a chunk")?;
    Ok(sizes)
}

/// Checks the layers' sizes, and refuses GPS times with the run of ones that erased storage leaves.
///
/// The decoder copies the layers first, which hides its recursion from a
/// [`Shallow`](super::shallow::Shallow) source. Only the layer of times is free of honest runs.
pub(super) fn check(chunk: impl Read, len: u64, vlr: &LazVlr) -> Result<()> {
    let mut chunk = chunk.take(len);
    let sizes = layer_sizes(&mut chunk, len, vlr)?;
    if !vlr.items().iter().any(|item| item.item_type() == LazItemType::Point14) {
        return Ok(());
    }
    io::copy(&mut (&mut chunk).take(sizes[..TIME_LAYER].iter().sum()), &mut io::sink())?;
    if has_run_of_ones(chunk.take(sizes[TIME_LAYER]))? {
        return Err(Error::damaged("some compressed points have been overwritten with ones"));
    }
    Ok(())
}

fn has_run_of_ones(mut stream: impl Read) -> io::Result<bool> {
    const RUN: [u8; 8] = [0xff; 8];
    // No stream starts with four such bytes, and the decoder never recovers from them.
    let mut window = RUN[..4].to_vec();
    while (&mut stream).take(1 << 16).read_to_end(&mut window)? > 0 {
        if memchr::memmem::find(&window, &RUN).is_some() {
            return Ok(true);
        }
        window.drain(..window.len().saturating_sub(RUN.len()));
    }
    Ok(false)
}
