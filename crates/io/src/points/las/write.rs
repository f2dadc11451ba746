//! Writing a header, records and points.

use std::borrow::Cow;
use std::io::{Seek, Write};

use rayon::prelude::*;

use super::grid::Grid;
use super::header::{COMPRESSED, LEN_1_3, at};
use super::vlr::{self, Vlr};
use super::{LasHeader, compression, encode, fields, get, put};
use crate::error::fail;
use crate::output::Sink;
use crate::{Cloud, Error, Result, WriteOptions, Written};

pub(in crate::points) fn write(
    sink: &mut Sink,
    cloud: &Cloud,
    compress: bool,
    options: &WriteOptions,
) -> Result<Written> {
    let (mut header, records, dropped) = match unmoved_records(cloud, options) {
        Some((header, records)) => (header.clone(), Cow::Borrowed(records), Vec::new()),
        None => placed_records(cloud, options)?,
    };
    describe_points(&mut header, &records)?;

    let mut compression = None;
    header.block[at::POINT_FORMAT] = header.point_format;
    if compress {
        let extra_len = header.record_len - fields::standard(header.point_format).1;
        let layout = compression::layout(header.point_format, extra_len, cloud.len())?;
        let laszip = compression.insert(layout);
        let mut data = Vec::new();
        laszip.write_to(&mut data)?;
        header.vlrs.push(Vlr::new(vlr::LASZIP, data));
        header.block[at::POINT_FORMAT] |= COMPRESSED;
    }
    let points_start =
        header.block.len() + header.vlrs.iter().map(Vlr::len).sum::<usize>() + header.padding.len();
    put(
        &mut header.block,
        at::POINTS_START,
        u32::try_from(points_start).map_err(|_| Error::new("the header's records pass 4 GiB"))?,
    );
    put(&mut header.block, at::VLR_COUNT, header.vlrs.len() as u32);

    sink.write_all(&header.block)?;
    write_records(sink, &header.vlrs)?;
    sink.write_all(&header.padding)?;
    match compression {
        Some(laszip) => compression::compress(sink, laszip, &records)?,
        None => sink.write_all(&records)?,
    }
    locate_extended_records(&mut header, sink.seek(std::io::SeekFrom::End(0))?);
    write_records(sink, &header.evlrs)?;
    sink.rewind()?;
    sink.write_all(&header.block)?;
    Ok(Written { fields: header.field_names, dropped })
}

/// The source's own records, if each still says where its point is.
fn unmoved_records<'a>(
    cloud: &'a Cloud,
    options: &WriteOptions,
) -> Option<(&'a LasHeader, &'a [u8])> {
    let (header, records) = cloud.records().filter(|_| options.scale.is_none())?;
    let is_unmoved = |(row, record)| {
        let position = cloud.coordinates().get(row);
        header.grid.position(record) == position && position.iter().all(|value| value.is_finite())
    };
    let rows = records.par_chunks_exact(header.record_len).enumerate();
    rows.all(is_unmoved).then_some((header, records))
}

/// Records on a grid that holds every point, their header, and the attributes left out.
fn placed_records<'a>(
    cloud: &Cloud,
    options: &WriteOptions,
) -> Result<(LasHeader, Cow<'a, [u8]>, Vec<String>)> {
    let source = cloud.las_header.as_ref().map(|header| header.grid);
    let grid = Grid::choose(cloud.coordinates(), source, options)?;
    let (mut header, mut records, dropped) = match cloud.records() {
        Some((header, records)) => (header.clone(), records.to_vec(), Vec::new()),
        None => encode::records(cloud)?,
    };
    let place = |(row, record): (usize, &mut [u8])| {
        put(record, 0, grid.steps(cloud.coordinates().get(row)))
    };
    records.par_chunks_exact_mut(header.record_len).enumerate().for_each(place);
    header.grid = grid;
    Ok((header, Cow::Owned(records), dropped))
}

fn write_records(sink: &mut Sink, records: &[Vlr]) -> Result<()> {
    Ok(records
        .iter()
        .flat_map(|record| [&record.head, &record.data])
        .try_for_each(|bytes| sink.write_all(bytes))?)
}

/// Sets the grid, the bounds and the counts.
fn describe_points(header: &mut LasHeader, records: &[u8]) -> Result<()> {
    let return_mask = if header.point_format < 6 { 0b111 } else { 0b1111 };
    let (mut least, mut most, mut by_return) = ([i32::MAX; 3], [i32::MIN; 3], [0_u64; 16]);
    for record in records.chunks_exact(header.record_len) {
        let steps: [i32; 3] = get(record, 0);
        least = [0, 1, 2].map(|i| least[i].min(steps[i]));
        most = [0, 1, 2].map(|i| most[i].max(steps[i]));
        by_return[usize::from(record[14] & return_mask)] += 1;
    }
    let points = (records.len() / header.record_len) as u64;
    let [a, b] = [least, most]
        .map(|steps| if points == 0 { [0.0; 3] } else { header.grid.position_of(steps) });
    let has_wide_counts = header.minor_version() >= 4;
    if !has_wide_counts && points > u32::MAX.into() {
        fail!("LAS 1.{} holds at most {} points, not {points}", header.minor_version(), u32::MAX);
    }
    let has_legacy_counts =
        !has_wide_counts || (header.point_format < 6 && points <= u32::MAX.into());
    let legacy = |count: u64| if has_legacy_counts { count as u32 } else { 0 };

    if header.minor_version() >= 5 {
        let times = time_bounds(header, records);
        put(&mut header.block, at::TIME_BOUNDS, times);
    }
    let block = &mut header.block;
    put(block, at::SCALE, header.grid.scale);
    put(block, at::OFFSET, header.grid.offset);
    put(block, at::BOUNDS, [0, 1, 2].map(|i| [a[i].max(b[i]), a[i].min(b[i])]));
    put(block, at::LEGACY_POINTS, legacy(points));
    put(block, at::LEGACY_RETURNS, [1, 2, 3, 4, 5].map(|number| legacy(by_return[number])));
    if has_wide_counts {
        put(block, at::POINTS, points);
        put::<[u64; 15]>(block, at::RETURNS, std::array::from_fn(|i| by_return[i + 1]));
    }
    Ok(())
}

/// The latest and the earliest of the GPS times that are not zero, or zeros.
fn time_bounds(header: &LasHeader, records: &[u8]) -> [f64; 2] {
    let field = header.fields.iter().find(|field| field.name == "gps_time");
    let times = field.and_then(|field| field.decode(records, header.record_len).values.to_f64());
    let times = || times.iter().flatten().copied().filter(|&time| time != 0.0);
    [f64::max, f64::min].map(|pick| times().reduce(pick).unwrap_or(0.0))
}

fn locate_extended_records(header: &mut LasHeader, start: u64) {
    if header.minor_version() >= 3 && header.block.len() >= LEN_1_3 {
        let waveforms = header.evlrs.iter().position(|record| record.is(vlr::WAVEFORMS));
        let before = |index| header.evlrs[..index].iter().map(Vlr::len).sum::<usize>() as u64;
        put(
            &mut header.block,
            at::WAVEFORMS_START,
            waveforms.map_or(0, |index| start + before(index)),
        );
    }
    if header.minor_version() >= 4 {
        put(&mut header.block, at::EVLR_START, if header.evlrs.is_empty() { 0 } else { start });
        put(&mut header.block, at::EVLR_COUNT, header.evlrs.len() as u32);
    }
}
