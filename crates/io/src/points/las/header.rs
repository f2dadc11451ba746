//! The public header block, with the records around the points.

use std::io::BufReader;

use super::fields::{self, LasField};
use super::grid::Grid;
use super::info::WKT_CRS;
use super::vlr::{self, Vlr};
use super::{get, put};
use crate::error::fail;
use crate::input::{Input, read_bytes};
use crate::{Error, Result};

/// Where the header's values are.
pub(super) mod at {
    pub const SOURCE_ID: usize = 4;
    pub const GLOBAL_ENCODING: usize = 6;
    pub const VERSION: usize = 24;
    pub const SYSTEM: usize = 26;
    pub const SOFTWARE: usize = 58;
    pub const HEADER_LEN: usize = 94;
    pub const POINTS_START: usize = 96;
    pub const VLR_COUNT: usize = 100;
    pub const POINT_FORMAT: usize = 104;
    pub const RECORD_LEN: usize = 105;
    pub const LEGACY_POINTS: usize = 107;
    pub const LEGACY_RETURNS: usize = 111;
    pub const SCALE: usize = 131;
    pub const OFFSET: usize = 155;
    pub const BOUNDS: usize = 179;
    pub const WAVEFORMS_START: usize = 227;
    pub const EVLR_START: usize = 235;
    pub const EVLR_COUNT: usize = 243;
    pub const POINTS: usize = 247;
    pub const RETURNS: usize = 255;
    pub const TIME_BOUNDS: usize = 375;
    pub const TIME_OFFSET: usize = 391;
}

pub(super) const LEN_1_0: usize = 227;
pub(super) const LEN_1_3: usize = 235;
pub(super) const LEN_1_4: usize = 375;
const LEN_1_5: usize = 393;
pub(super) const COMPRESSED: u8 = 0x80;
const POINT_FORMAT_BITS: u8 = 0x3f;

/// All of a file but its points, its compression and its spatial index.
#[derive(Clone, Debug)]
pub(crate) struct LasHeader {
    pub(super) block: Vec<u8>,
    pub(super) vlrs: Vec<Vlr>,
    /// What stands between the last record and the points.
    pub(super) padding: Vec<u8>,
    pub(super) evlrs: Vec<Vlr>,
    pub(super) grid: Grid,
    pub(super) point_format: u8,
    pub(super) field_names: Vec<String>,
    is_merged: bool,
    pub record_len: usize,
    pub fields: Vec<LasField>,
}

/// Where a file's points are.
pub(super) struct Body {
    pub start: u64,
    pub end: u64,
    pub points: u64,
    pub laszip: Option<Vec<u8>>,
}

impl LasHeader {
    pub(super) fn read(input: &Input) -> Result<(Self, Body)> {
        let mut source = BufReader::new(input.at(0));
        let mut block = read_bytes(&mut source, input.len().min(4))?;
        if block != b"LASF" {
            fail!("this is not a LAS or LAZ file");
        }
        block.extend(read_bytes(&mut source, LEN_1_0 as u64 - 4)?);
        let [major, minor]: [u8; 2] = get(&block, at::VERSION);
        if major != 1 || minor > 5 {
            fail!("LAS {major}.{minor} is not supported; 1.0 to 1.5 are");
        }
        let len = usize::from(get::<u16>(&block, at::HEADER_LEN));
        let least_len = match minor {
            ..=3 => LEN_1_0,
            4 => LEN_1_4,
            _ => LEN_1_5,
        };
        if len < least_len {
            return Err(Error::damaged(format!(
                "a header of {len} bytes is too short for LAS 1.{minor}"
            )));
        }
        block.extend(read_bytes(&mut source, (len - LEN_1_0) as u64)?);

        let start = u64::from(get::<u32>(&block, at::POINTS_START));
        let before_points = read_bytes(
            &mut source,
            start
                .checked_sub(len as u64)
                .ok_or_else(|| Error::damaged("the points begin inside the header"))?,
        )?;
        let mut padding = before_points.as_slice();
        let mut vlrs = (0..get::<u32>(&block, at::VLR_COUNT))
            .map(|_| Vlr::read(&mut padding, false))
            .collect::<Result<Vec<_>>>()?;

        let (evlr_start, evlr_count) = match minor {
            4.. => (get(&block, at::EVLR_START), get::<u32>(&block, at::EVLR_COUNT)),
            3 if len >= LEN_1_3 => {
                let waveforms: u64 = get(&block, at::WAVEFORMS_START);
                (
                    waveforms,
                    u32::from(
                        waveforms > start && get::<u16>(&block, at::GLOBAL_ENCODING) & 2 != 0,
                    ),
                )
            }
            _ => (0, 0),
        };
        let mut source = BufReader::new(input.at(evlr_start));
        let mut evlrs =
            (0..evlr_count).map(|_| Vlr::read(&mut source, true)).collect::<Result<Vec<_>>>()?;

        let laszip = match vlrs.iter().find(|record| record.is(vlr::LASZIP)) {
            _ if block[at::POINT_FORMAT] & COMPRESSED == 0 => None,
            Some(record) => Some(record.data.clone()),
            None => {
                return Err(Error::damaged("the points are compressed, but no record says how"));
            }
        };
        for records in [&mut vlrs, &mut evlrs] {
            records.retain(|record| !record.is(vlr::LASZIP) && !record.is_index());
        }
        let points = point_count(&block);
        let end = if evlr_count > 0 { evlr_start } else { input.len() };
        Ok((
            Self::assemble(block, vlrs, padding.to_vec(), evlrs)?,
            Body { start, end, points, laszip },
        ))
    }

    /// A LAS 1.4 header without a date, so that the same points give the same file.
    pub(super) fn blank() -> Result<Self> {
        let mut block = vec![0; LEN_1_4];
        put(&mut block, 0, *b"LASF");
        put(&mut block, at::GLOBAL_ENCODING, WKT_CRS);
        put(&mut block, at::VERSION, [1_u8, 4]);
        put(&mut block, at::SYSTEM, *b"OTHER");
        put(&mut block, at::SOFTWARE, *b"pointmill");
        put(&mut block, at::HEADER_LEN, LEN_1_4 as u16);
        put(&mut block, at::POINT_FORMAT, 6_u8);
        put(&mut block, at::RECORD_LEN, fields::standard(6).1 as u16);
        put(&mut block, at::SCALE, [1.0_f64; 3]);
        Self::assemble(block, Vec::new(), Vec::new(), Vec::new())
    }

    /// This header with another layout of the records.
    pub(super) fn with_layout(
        &self,
        point_format: u8,
        extra_bytes: Vec<u8>,
        extra_len: usize,
    ) -> Result<Self> {
        let Self { mut block, mut vlrs, padding, mut evlrs, .. } = self.clone();
        block[at::POINT_FORMAT] = point_format;
        put(&mut block, at::RECORD_LEN, (fields::standard(point_format).1 + extra_len) as u16);
        for records in [&mut vlrs, &mut evlrs] {
            records.retain(|record| !record.is(vlr::EXTRA_BYTES));
        }
        vlrs.extend((extra_len > 0).then(|| Vlr::new(vlr::EXTRA_BYTES, extra_bytes)));
        Self::assemble(block, vlrs, padding, evlrs)
    }

    fn assemble(block: Vec<u8>, vlrs: Vec<Vlr>, padding: Vec<u8>, evlrs: Vec<Vlr>) -> Result<Self> {
        let point_format = block[at::POINT_FORMAT] & POINT_FORMAT_BITS;
        if point_format > 10 {
            fail!("point format {point_format} is not supported; 0 to 10 are");
        }
        let grid = Grid { scale: get(&block, at::SCALE), offset: get(&block, at::OFFSET) };
        if !grid.scale.iter().all(|scale| scale.is_normal())
            || !grid.offset.iter().all(|offset| offset.is_finite())
        {
            return Err(Error::damaged(format!(
                "the scale is {:?} and the offset {:?}",
                grid.scale, grid.offset
            )));
        }
        let record_len = usize::from(get::<u16>(&block, at::RECORD_LEN));
        let descriptors = vlrs.iter().chain(&evlrs).find(|record| record.is(vlr::EXTRA_BYTES));
        let (fields, field_names) = fields::of_record(
            point_format,
            record_len,
            descriptors.map_or(&[], |record| &record.data),
        )?;
        Ok(Self {
            block,
            vlrs,
            padding,
            evlrs,
            grid,
            point_format,
            field_names,
            is_merged: false,
            record_len,
            fields,
        })
    }

    pub(super) fn minor_version(&self) -> u8 {
        self.block[at::VERSION + 1]
    }

    /// Whether records under either header mean the same, apart from their coordinates.
    pub fn same_records(&self, other: &Self) -> bool {
        (self.point_format, self.record_len, &self.fields)
            == (other.point_format, other.record_len, &other.fields)
    }

    /// This header for its own points together with those of another file, if that changes it.
    pub fn merged_with(&self, other: &Self) -> Option<Self> {
        if self.is_merged || self.block == other.block {
            return None;
        }
        let mut merged = Self { is_merged: true, ..self.clone() };
        put(&mut merged.block, at::SOURCE_ID, 0_u16);
        merged.block[at::SYSTEM..at::SOFTWARE].fill(0);
        put(&mut merged.block, at::SYSTEM, *b"MERGE");
        let records = merged.vlrs.iter_mut().chain(&mut merged.evlrs);
        for record in records.filter(|record| record.is(vlr::EXTRA_BYTES)) {
            fields::forget_bounds(&mut record.data);
        }
        Some(merged)
    }
}

/// Of two counts that differ the greater is taken, so that points are missed only with an error.
fn point_count(block: &[u8]) -> u64 {
    let legacy = u64::from(get::<u32>(block, at::LEGACY_POINTS));
    let count = if block[at::VERSION + 1] >= 4 { get(block, at::POINTS) } else { 0 };
    let has_legacy_count = block[at::POINT_FORMAT] & POINT_FORMAT_BITS < 6;
    if has_legacy_count || count == 0 { count.max(legacy) } else { count }
}
