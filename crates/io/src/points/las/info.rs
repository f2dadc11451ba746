//! What a header says about the meaning of its points.

use super::get;
use super::header::{LasHeader, at};
use super::vlr::Vlr;

/// Flags of the global encoding.
const STANDARD_TIME: u16 = 1;
pub(super) const WKT_CRS: u16 = 1 << 4;
const OFFSET_TIME: u16 = 1 << 6;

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
    /// The GPS second that `gps_time` counts from, or `None` if it counts from the start of a week.
    pub time_origin: Option<u64>,
}

impl LasHeader {
    /// A file may hold both kinds, and then a flag says which one counts.
    pub fn crs(&self) -> Option<String> {
        let records = || self.vlrs.iter().chain(&self.evlrs);
        let (wkt, keys) = (records().find_map(Vlr::wkt), records().find_map(Vlr::geo_keys));
        if self.minor_version() < 4 || self.has(WKT_CRS) { wkt.or(keys) } else { keys.or(wkt) }
    }

    fn has(&self, flag: u16) -> bool {
        get::<u16>(&self.block, at::GLOBAL_ENCODING) & flag != 0
    }

    fn time_origin(&self) -> Option<u64> {
        let has_offset = self.minor_version() >= 5 && self.has(OFFSET_TIME);
        let millions = if has_offset { get::<u16>(&self.block, at::TIME_OFFSET) } else { 1000 };
        (self.minor_version() >= 2 && self.has(STANDARD_TIME))
            .then_some(u64::from(millions) * 1_000_000)
    }

    pub(super) fn info(&self) -> LasInfo {
        LasInfo {
            version: get(&self.block, at::VERSION),
            point_format: self.point_format,
            scale: self.grid.scale,
            offset: self.grid.offset,
            crs: self.crs(),
            time_origin: self.time_origin(),
        }
    }
}
