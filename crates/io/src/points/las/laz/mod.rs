//! LAZ, through the `laz` crate, which trusts the sizes and the symbols that a file states.

mod channel;
mod chunk;
mod compress;
mod decompress;
mod point14;
mod shallow;
mod times;

pub(super) use compress::Compressor;
pub(super) use decompress::{Decompressor, open};
