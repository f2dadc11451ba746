//! The members of an `.npz` file, as streams that can be read side by side.

use std::io::{self, BufReader, Read};

use flate2::CrcReader;
use flate2::read::DeflateDecoder;
use zip::{CompressionMethod, ZipArchive};

use crate::error::fail;
use crate::input::Input;
use crate::{Error, Format, Result};

/// Deflate cannot shrink data by more than this.
const GREATEST_RATIO: u64 = 1032;

/// Where the bytes of one `.npy` file are.
pub(super) struct Member {
    start: Input,
    pub len: u64,
    deflated: bool,
    checksum: Option<u32>,
}

/// The arrays in a file, with their names.
pub(super) fn members(input: &Input, format: Format) -> Result<Vec<(String, Member)>> {
    if format == Format::Npy {
        let member =
            Member { start: input.at(0), len: input.len(), deflated: false, checksum: None };
        return Ok(vec![("arr_0".into(), member)]);
    }
    let mut archive = ZipArchive::new(BufReader::new(input.at(0))).map_err(Error::damaged)?;
    let mut arrays = Vec::new();
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(Error::damaged)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        let Some(name) = name.strip_suffix(".npy") else { continue };
        let deflated = entry.compression() == CompressionMethod::DEFLATE;
        if !deflated && entry.compression() != CompressionMethod::STORE {
            fail!("the array {name:?} is compressed in a way that NumPy does not use");
        }
        let start = input.at(entry.data_start().unwrap_or(u64::MAX));
        let ratio = if deflated { GREATEST_RATIO } else { 1 };
        let len = entry.size().min(start.remaining().saturating_mul(ratio));
        arrays.push((name.into(), Member { start, len, deflated, checksum: Some(entry.crc32()) }));
    }
    Ok(arrays)
}

impl Member {
    /// A reader that begins `offset` bytes into the member.
    pub fn read_from(&self, offset: u64) -> Result<Box<dyn Read + Send>> {
        let Some(checksum) = self.checksum else {
            return Ok(Box::new(self.start.at(offset)));
        };
        let start = self.start.clone();
        let bytes: Box<dyn Read + Send> =
            if self.deflated { Box::new(DeflateDecoder::new(start)) } else { Box::new(start) };
        let mut reader = Checked { bytes: CrcReader::new(bytes.take(self.len)), checksum };
        io::copy(&mut (&mut reader).take(offset), &mut io::sink())?;
        Ok(Box::new(reader))
    }
}

/// Compares the checksum as the last byte is read.
struct Checked {
    bytes: CrcReader<io::Take<Box<dyn Read + Send>>>,
    checksum: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        if self.bytes.get_ref().limit() == 0 && self.bytes.crc().sum() != self.checksum {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "an array does not match its checksum",
            ));
        }
        Ok(count)
    }
}
