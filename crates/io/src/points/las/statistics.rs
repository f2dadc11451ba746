//! What a header says about its points, gathered as they are written.

use super::bytes::{get, put};
use super::header::at;
use crate::Result;
use crate::error::fail;
use crate::meaning::{LasHeader, Steps};
use crate::packed::Layout;

pub(super) struct Statistics {
    record_len: usize,
    return_mask: u8,
    /// Where a record has its time, if the header states the span of times.
    time_offset: Option<usize>,
    least: [i32; 3],
    most: [i32; 3],
    by_return: [u64; 16],
    /// The latest and the earliest of the times that are not zero.
    times: Option<[f64; 2]>,
}

impl Statistics {
    pub fn new(header: &LasHeader, layout: &Layout) -> Self {
        let has_time = header.minor_version() >= 5 && !matches!(header.point_format(), 0 | 2);
        let time = layout.fields.iter().find(|field| has_time && field.name == "gps_time");
        Self {
            record_len: layout.record_len,
            return_mask: if header.point_format() < 6 { 0b111 } else { 0b1111 },
            time_offset: time.map(|field| field.offset),
            least: [i32::MAX; 3],
            most: [i32::MIN; 3],
            by_return: [0; 16],
            times: None,
        }
    }

    pub fn add(&mut self, records: &[u8]) {
        for record in records.chunks_exact(self.record_len) {
            let steps: [i32; 3] = get(record, 0);
            self.least = [0, 1, 2].map(|i| self.least[i].min(steps[i]));
            self.most = [0, 1, 2].map(|i| self.most[i].max(steps[i]));
            self.by_return[usize::from(record[14] & self.return_mask)] += 1;
            if let Some(time) =
                self.time_offset.map(|at| get::<f64>(record, at)).filter(|&time| time != 0.0)
            {
                let [latest, earliest] = self.times.unwrap_or([time; 2]);
                self.times = Some([latest.max(time), earliest.min(time)]);
            }
        }
    }

    /// Sets the grid, the bounds and the counts.
    pub fn put_into(&self, header: &mut LasHeader, grid: [Steps; 3]) -> Result<()> {
        let (points, minor) = (self.by_return.iter().sum::<u64>(), header.minor_version());
        let has_wide_counts = minor >= 4;
        if !has_wide_counts && points > u32::MAX.into() {
            fail!("LAS 1.{minor} holds at most {} points, not {points}", u32::MAX);
        }
        let has_legacy_counts =
            !has_wide_counts || (header.point_format() < 6 && points <= u32::MAX.into());
        let legacy = |count: u64| if has_legacy_counts { count as u32 } else { 0 };
        let bounds = |i: usize| {
            let [a, b] = [self.least[i], self.most[i]].map(|step| grid[i].value(step.into()));
            if points == 0 { [0.0; 2] } else { [a.max(b), a.min(b)] }
        };

        let block = &mut header.block;
        put(block, at::SCALE, grid.map(|steps| steps.scale));
        put(block, at::OFFSET, grid.map(|steps| steps.offset));
        put(block, at::BOUNDS, [0, 1, 2].map(bounds));
        put(block, at::LEGACY_POINTS, legacy(points));
        put(
            block,
            at::LEGACY_RETURNS,
            [1, 2, 3, 4, 5].map(|number| legacy(self.by_return[number])),
        );
        if has_wide_counts {
            put(block, at::POINTS, points);
            put::<[u64; 15]>(block, at::RETURNS, std::array::from_fn(|i| self.by_return[i + 1]));
        }
        if minor >= 5 {
            put(block, at::TIME_BOUNDS, self.times.unwrap_or_default());
        }
        Ok(())
    }
}
