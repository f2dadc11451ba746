//! Fusing one frame. It waits once, unless the table or the volume must grow.

use std::ops::Deref;
use std::sync::Arc;

use pointmill_core::fusion::{IntegrateJob, Integrated, TsdfStorage};
use pointmill_core::{Result, check_count};
use pointmill_kernels::abi::FrameReport;

use super::bricks::Bricks;
use super::frame::{Frame, Table};
use crate::call::Call;
use crate::status::first_fault;

/// A table is at most half full, and this leaves room for a frame with twice the bricks expected.
const ENTRIES_A_BRICK: u64 = 4;

/// The whole operation.
pub fn integrate<C: Deref<Target = Call>>(
    begin: impl Fn() -> C,
    volume: &mut TsdfStorage,
    job: &IntegrateJob<'_>,
) -> Result<Integrated> {
    let call = &*begin();
    let bricks = volume.own(job.lattice(), |own: &Bricks| Arc::ptr_eq(&own.pool, call.pool()))?;
    if job.depth().is_empty() {
        return Ok(Integrated::default());
    }
    let frame = Frame::new(call, job)?;
    let (table, mut report) = attempt(call, begin, &frame, bricks, job)?;
    if let Some(pixel) = first_fault(report.out_of_range) {
        return Err(job.out_of_range(pixel));
    }
    let needed = bricks.count + (report.listed - report.stored) as usize;
    if needed > bricks.capacity {
        let no_room = |error| job.no_room(error, f32::from_bits(report.deepest));
        let grown = bricks.grown(call, needed).map_err(no_room)?;
        // SAFETY: these are a copy of the table's bricks, which had no room to add any.
        report = unsafe { frame.update(call, &grown, &table) }?;
        *bricks = grown;
    }
    bricks.count += report.added as usize;
    bricks.last_listed = report.listed as usize;
    Ok(job.result(wide(report.updated), report.missing as usize, report.clipped as usize))
}

/// Finds the frame's bricks in a table that is large enough, and updates them if they all fit.
fn attempt<C: Deref<Target = Call>>(
    call: &Call,
    begin: impl Fn() -> C,
    frame: &Frame,
    bricks: &Bricks,
    job: &IntegrateJob<'_>,
) -> Result<(Table, FrameReport)> {
    let try_with = |call: &Call, expected: u64| {
        let size = (ENTRIES_A_BRICK * expected).next_power_of_two();
        let size = check_count("entries in the table of a frame's blocks", size.into())? as u32;
        let table = frame.find(call, bricks, size)?;
        // SAFETY: the table has just been found for these bricks.
        let report = unsafe { frame.update(call, bricks, &table) }?;
        Ok((size, table, report))
    };
    let from_pixels = job.depth().len().div_ceil(call.tuning.pixels_a_brick);
    let (mut size, mut table, mut report) =
        try_with(call, bricks.last_listed.max(from_pixels) as u64)?;
    if let Some(pixel) = first_fault(report.too_far) {
        return Err(job.too_far(pixel, frame.reading(call, pixel)?));
    }
    let (least, deepest) = (wide(report.least_bricks), f32::from_bits(report.deepest));
    let no_room = |error| job.no_room(error, deepest);
    while report.listed > size / 2 {
        call.takes("fusion.larger-table");
        // Bands that cannot fit are refused before they are walked.
        let expected = least.max(size.into());
        let certain = least.max((size / 2).into());
        if certain > bricks.capacity as u64 {
            bricks.with_capacity(call, certain).map_err(no_room)?;
        }
        drop(table);
        // A new call has new scalars.
        (size, table, report) = try_with(&begin(), expected).map_err(no_room)?;
    }
    Ok((table, report))
}

fn wide([low, high]: [u32; 2]) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}
