//! The public header block, with the records around the points.

use std::io::BufReader;

use super::bytes::{get, put};
use super::descriptor::{self, Descriptor};
use super::fields::{self, Fields};
use super::vlr;
use crate::error::fail;
use crate::input::{Input, read_bytes};
use crate::meaning::{Clock, LasHeader, Steps, Vlr};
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

const LEN_1_0: usize = 227;
pub(super) const LEN_1_3: usize = 235;
const LEN_1_4: usize = 375;
const LEN_1_5: usize = 393;
pub(super) const COMPRESSED: u8 = 0x80;
const POINT_FORMAT_BITS: u8 = 0x3f;

/// Flags of the global encoding.
const STANDARD_TIME: u16 = 1;
pub(super) const WKT_CRS: u16 = 1 << 4;
const OFFSET_TIME: u16 = 1 << 6;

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
        // Some writers count a record that they then leave out.
        let mut vlrs = (0..get::<u32>(&block, at::VLR_COUNT))
            .map_while(|_| (padding.len() >= vlr::HEAD_LEN).then(|| Vlr::read(&mut padding, false)))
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
        let header = Self { block, vlrs, padding: padding.to_vec(), evlrs };
        header.check()?;
        Ok((header, Body { start, end, points, laszip }))
    }

    /// A LAS 1.4 header without a date, so that the same points give the same file.
    pub(super) fn blank() -> Self {
        let mut block = vec![0; LEN_1_4];
        put(&mut block, 0, *b"LASF");
        put(&mut block, at::GLOBAL_ENCODING, WKT_CRS);
        put(&mut block, at::VERSION, [1_u8, 4]);
        put(&mut block, at::SYSTEM, *b"OTHER");
        put(&mut block, at::SOFTWARE, *b"pointmill");
        put(&mut block, at::HEADER_LEN, LEN_1_4 as u16);
        put(&mut block, at::POINT_FORMAT, 6_u8);
        Self { block, vlrs: Vec::new(), padding: Vec::new(), evlrs: Vec::new() }
    }

    fn check(&self) -> Result<()> {
        let [scale, offset]: [[f64; 3]; 2] = get(&self.block, at::SCALE);
        if self.point_format() > 10 {
            fail!("point format {} is not supported; 0 to 10 are", self.point_format());
        }
        if !scale.iter().all(|one| one.is_normal()) || !offset.iter().all(|one| one.is_finite()) {
            return Err(Error::damaged(format!(
                "the scale is {scale:?} and the offset {offset:?}"
            )));
        }
        Ok(())
    }

    pub(super) fn minor_version(&self) -> u8 {
        self.block[at::VERSION + 1]
    }

    pub(super) fn point_format(&self) -> u8 {
        self.block[at::POINT_FORMAT] & POINT_FORMAT_BITS
    }

    pub(super) fn grid(&self) -> [Steps; 3] {
        let [scale, offset] = [at::SCALE, at::OFFSET].map(|at| get::<[f64; 3]>(&self.block, at));
        [0, 1, 2].map(|axis| Steps { scale: scale[axis], offset: offset[axis] })
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &Vlr> {
        self.vlrs.iter().chain(&self.evlrs)
    }

    pub(super) fn remove_records(&mut self, is_unwanted: impl Fn(&Vlr) -> bool) {
        self.vlrs.retain(|record| !is_unwanted(record));
        self.evlrs.retain(|record| !is_unwanted(record));
    }

    pub(super) fn fields(&self) -> Result<Fields> {
        let descriptors = self.records().find(|record| record.is(vlr::EXTRA_BYTES));
        let record_len = get::<u16>(&self.block, at::RECORD_LEN).into();
        fields::of_record(self.point_format(), record_len, descriptors.map_or(&[], |it| &it.data))
    }

    pub(super) fn has(&self, flag: u16) -> bool {
        get::<u16>(&self.block, at::GLOBAL_ENCODING) & flag != 0
    }

    pub(super) fn set(&mut self, flag: u16, is_on: bool) {
        let others = get::<u16>(&self.block, at::GLOBAL_ENCODING) & !flag;
        put(&mut self.block, at::GLOBAL_ENCODING, others | if is_on { flag } else { 0 });
    }

    pub(super) fn clock(&self) -> Clock {
        match self.minor_version() {
            minor if minor < 2 || !self.has(STANDARD_TIME) => Clock::Week,
            5.. if self.has(OFFSET_TIME) => {
                Clock::Since(u64::from(get::<u16>(&self.block, at::TIME_OFFSET)) * 1_000_000)
            }
            _ => Clock::STANDARD,
        }
    }

    pub(super) fn set_clock(&mut self, clock: Clock) {
        if clock == self.clock() {
            return;
        }
        let has_offset = clock != Clock::Week && clock != Clock::STANDARD;
        self.raise_version(if has_offset {
            5
        } else if clock == Clock::Week {
            0
        } else {
            2
        });
        self.set(STANDARD_TIME, clock != Clock::Week);
        self.set(OFFSET_TIME, has_offset);
        if let (true, Clock::Since(seconds)) = (has_offset, clock) {
            put(&mut self.block, at::TIME_OFFSET, (seconds / 1_000_000) as u16);
        }
    }

    /// Makes this a header of at least LAS 1.`minor`.
    pub(super) fn raise_version(&mut self, minor: u8) {
        let len_of = |minor| match minor {
            ..=2 => LEN_1_0,
            3 => LEN_1_3,
            4 => LEN_1_4,
            _ => LEN_1_5,
        };
        if minor > self.minor_version() {
            self.block.truncate(len_of(self.minor_version()));
            self.block.resize(len_of(minor), 0);
            self.block[at::VERSION + 1] = minor;
            put(&mut self.block, at::HEADER_LEN, len_of(minor) as u16);
        }
    }

    /// Gives the records another layout, and the file a version that has it.
    pub(super) fn set_layout(&mut self, point_format: u8, descriptors: &[Descriptor]) {
        if point_format != self.point_format() {
            self.raise_version([0, 0, 2, 2, 3, 3, 4][usize::from(point_format.min(6))]);
        }
        let shapes = descriptors.iter().filter_map(Descriptor::shape);
        let extra_len: usize = shapes.map(|(scalar, count)| count * scalar.size()).sum();
        let record_len = fields::standard(point_format).record_len + extra_len;
        self.block[at::POINT_FORMAT] = point_format;
        put(&mut self.block, at::RECORD_LEN, u16::try_from(record_len).unwrap_or(u16::MAX));
        let data: Vec<_> = descriptors.iter().flat_map(|descriptor| descriptor.0).collect();
        let earlier = self.records().find(|record| record.is(vlr::EXTRA_BYTES));
        if earlier.is_some_and(|earlier| earlier.data == data) {
            return;
        }
        self.remove_records(|record| record.is(vlr::EXTRA_BYTES));
        self.vlrs.extend((extra_len > 0).then(|| Vlr::new(vlr::EXTRA_BYTES, data)));
    }

    /// Takes out what held for one source only.
    pub(super) fn mark_as_merged(&mut self) {
        put(&mut self.block, at::SOURCE_ID, 0_u16);
        self.block[at::SYSTEM..at::SOFTWARE].fill(0);
        put(&mut self.block, at::SYSTEM, *b"MERGE");
        let records = self.vlrs.iter_mut().chain(&mut self.evlrs);
        for record in records.filter(|record| record.is(vlr::EXTRA_BYTES)) {
            for bytes in record.data.as_chunks_mut::<{ descriptor::LEN }>().0 {
                let mut descriptor = Descriptor(*bytes);
                descriptor.forget_bounds();
                *bytes = descriptor.0;
            }
        }
    }
}

/// Of two counts that differ the greater is taken, so that points are missed only with an error.
fn point_count(block: &[u8]) -> u64 {
    let legacy = u64::from(get::<u32>(block, at::LEGACY_POINTS));
    let count = if block[at::VERSION + 1] >= 4 { get(block, at::POINTS) } else { 0 };
    let has_legacy_count = block[at::POINT_FORMAT] & POINT_FORMAT_BITS < 6;
    if has_legacy_count || count == 0 { count.max(legacy) } else { count }
}
