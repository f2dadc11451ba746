//! The public header block, with the records around the points.

use std::io::BufReader;

use super::fields::{self, LasField};
use super::grid::Grid;
use super::vlr::{self, Vlr};
use super::{get, put};
use crate::error::fail;
use crate::input::{Input, read_bytes};
use crate::{Error, Result};

/// Where the header's values are.
pub(super) mod at {
    pub const GLOBAL_ENCODING: usize = 6;
    pub const VERSION: usize = 24;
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
}

pub(super) const LEN_1_0: usize = 227;
pub(super) const LEN_1_3: usize = 235;
pub(super) const LEN_1_4: usize = 375;
pub(super) const COMPRESSED: u8 = 0x80;
const WKT_CRS: u16 = 1 << 4;

/// What the header of a LAS or LAZ file says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LasInfo {
    /// Major and minor version.
    pub version: [u8; 2],
    /// The point data record format, 0 to 10.
    pub point_format: u8,
    /// The size of a step on each axis.
    pub scale: [f64; 3],
    /// The position of step 0.
    pub offset: [f64; 3],
    /// The coordinate reference system, as WKT or `EPSG:n`.
    pub crs: Option<String>,
}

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
        if major != 1 || minor > 4 {
            fail!("LAS {major}.{minor} is not supported; 1.0 to 1.4 are");
        }
        let len = usize::from(get::<u16>(&block, at::HEADER_LEN));
        if len < if minor == 4 { LEN_1_4 } else { LEN_1_0 } {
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
            4 => (get(&block, at::EVLR_START), get::<u32>(&block, at::EVLR_COUNT)),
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
        let legacy_points = get::<u32>(&block, at::LEGACY_POINTS).into();
        let points = if minor == 4 && get::<u64>(&block, at::POINTS) > 0 {
            get(&block, at::POINTS)
        } else {
            legacy_points
        };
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
        let point_format = block[at::POINT_FORMAT] & 0x3f;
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

    pub fn crs(&self) -> Option<String> {
        let records = || self.vlrs.iter().chain(&self.evlrs);
        records().find_map(Vlr::wkt).or_else(|| records().find_map(Vlr::geo_keys))
    }

    pub(super) fn info(&self) -> LasInfo {
        LasInfo {
            version: get(&self.block, at::VERSION),
            point_format: self.point_format,
            scale: self.grid.scale,
            offset: self.grid.offset,
            crs: self.crs(),
        }
    }
}
