//! Warnings about LAS files whose values do not mean the same once they are together.

use std::path::Path;

use pointmill_io::LasInfo;

use crate::summary::Summary;

/// The first file that stated each thing, and what it stated.
#[derive(Default)]
pub struct Agreement<'a> {
    crs: Option<(&'a Path, String)>,
    time_origin: Option<(&'a Path, Option<u64>)>,
    waveforms: Option<(&'a Path, &'a Path)>,
}

impl<'a> Agreement<'a> {
    pub fn add(&mut self, path: &'a Path, las: &LasInfo, fields: &[String], summary: &mut Summary) {
        let has = |name: &str| fields.iter().any(|field| field == name);
        let differences = [
            (
                differs(&mut self.crs, path, las.crs.clone()),
                "state different coordinate systems; no point is reprojected",
            ),
            (
                differs(&mut self.time_origin, path, has("gps_time").then_some(las.time_origin)),
                "count GPS time from different moments; no time is converted",
            ),
            (
                differs(&mut self.waveforms, path, has("wavepacket_offset").then_some(path)),
                "refer to waveforms of their own, which are not joined",
            ),
        ];
        for (first, difference) in differences {
            if let Some(first) = first {
                summary.warn(format!("{} and {} {difference}", first.display(), path.display()));
            }
        }
    }
}

/// The file that first stated something else than `path` does.
fn differs<'a, T: PartialEq + Clone>(
    first: &mut Option<(&'a Path, T)>,
    path: &'a Path,
    stated: Option<T>,
) -> Option<&'a Path> {
    let stated = stated?;
    let (first_path, first_stated) = first.get_or_insert((path, stated.clone()));
    (*first_stated != stated).then_some(*first_path)
}
