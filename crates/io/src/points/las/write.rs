//! Writing a header, records and points.

use std::io::{Seek, SeekFrom, Write};

use rayon::prelude::*;

use super::bytes::put;
use super::encode::Encoder;
use super::grid::Fit;
use super::header::{COMPRESSED, LEN_1_3, at};
use super::laz::Compressor;
use super::statistics::Statistics;
use super::{fields, vlr};
use crate::meaning::{LasHeader, Steps, Vlr};
use crate::output::Sink;
use crate::writing::{Batches, Table};
use crate::{Cloud, Error, Result, WriteOptions, Written};

pub(crate) fn write(
    sink: &mut Sink,
    source: &mut dyn Batches,
    compress: bool,
    options: &WriteOptions,
) -> Result<Written> {
    let empty = source.empty();
    let schema = &*empty.schema;
    let mut header = schema.las.as_deref().cloned().unwrap_or_else(LasHeader::blank);
    let source_format = header.point_format();
    let mut fit = Fit::new(schema.las.as_ref().map(|header| header.grid()));
    let keeps_records = empty.records.is_some() && options.fields.is_none();
    let is_unmoved = keeps_records && options.scale.is_none() && source.is_unmoved();

    let (mut encoding, mut points) = (None, source.known_len());
    if !keeps_records {
        let mut table = Table::survey(source, options, |batch| fit.add(batch.coordinates()))?;
        points = Some(table.rows);
        encoding = Some((Encoder::new(&mut table, &mut header)?, table));
    } else if !is_unmoved {
        source.for_each(&mut |batch| {
            fit.add(batch.coordinates());
            Ok(())
        })?;
    }
    let grid = if is_unmoved { header.grid() } else { fit.choose(options)? };
    if schema.is_merged {
        header.mark_as_merged();
    }
    let has_crs = header.set_crs(schema.crs.as_deref());
    let is_upgraded = source_format < 6 && header.point_format() >= 6;
    let keeps_keys = is_upgraded && !header.turn_keys_into_wkt();

    let fields = header.fields()?;
    let mut statistics = Statistics::new(&header, &fields.layout);
    let mut compressor = begin(sink, &mut header, compress, fields.layout.record_len, points)?;
    let mut put_down = |records: &[u8]| {
        statistics.add(records);
        match &mut compressor {
            Some(compressor) => compressor.write(sink, records),
            None => Ok(sink.write_all(records)?),
        }
    };
    let mut written = match encoding {
        Some((encoder, mut table)) => {
            table.for_each(source, |batch, columns| {
                put_down(&placed(encoder.records(batch.len(), columns), batch, grid))
            })?;
            table.written(fields.names)
        }
        None => {
            source.for_each(&mut |batch| {
                let records = &batch.records.as_ref().expect("every batch has records").bytes;
                if is_unmoved {
                    put_down(records)
                } else {
                    put_down(&placed(records.clone(), batch, grid))
                }
            })?;
            Written { fields: fields.names, ..Written::default() }
        }
    };
    compressor.map_or(Ok(()), |compressor| compressor.finish(sink))?;
    statistics.put_into(&mut header, grid)?;
    end(sink, &mut header)?;

    written.dropped.extend((!has_crs).then(|| "CRS".into()));
    written.warnings.extend(keeps_keys.then(|| {
        "this point format wants its coordinate system as WKT, but some of it stays as GeoTIFF keys".into()
    }));
    Ok(written)
}

/// `records` with the batch's coordinates in them.
fn placed(mut records: Vec<u8>, batch: &Cloud, grid: [Steps; 3]) -> Vec<u8> {
    let record_len = (records.len() / batch.len().max(1)).max(1);
    records.par_chunks_exact_mut(record_len).enumerate().for_each(|(row, record)| {
        let position = batch.coordinates().get(row);
        put(record, 0, [0, 1, 2].map(|axis| grid[axis].step(position[axis]).round() as i32));
    });
    records
}

/// Writes all that comes before the points.
fn begin(
    sink: &mut Sink,
    header: &mut LasHeader,
    compress: bool,
    record_len: usize,
    points: Option<u64>,
) -> Result<Option<Compressor>> {
    let point_format = header.point_format();
    let extra_len = record_len - fields::standard(point_format).record_len;
    let mut compressor =
        compress.then(|| Compressor::new(point_format, extra_len, points)).transpose()?;
    header.block[at::POINT_FORMAT] = point_format | if compress { COMPRESSED } else { 0 };
    if let Some(compressor) = &compressor {
        header.vlrs.push(Vlr::new(vlr::LASZIP, compressor.description()?));
    }
    let start =
        header.block.len() + header.vlrs.iter().map(Vlr::len).sum::<usize>() + header.padding.len();
    let start = u32::try_from(start).map_err(|_| Error::new("the header's records pass 4 GiB"))?;
    put(&mut header.block, at::POINTS_START, start);
    put(&mut header.block, at::VLR_COUNT, header.vlrs.len() as u32);

    sink.write_all(&header.block)?;
    write_records(sink, &header.vlrs)?;
    sink.write_all(&header.padding)?;
    compressor.as_mut().map_or(Ok(()), |compressor| compressor.begin(sink))?;
    Ok(compressor)
}

/// Writes all that comes after the points, and the header as it now stands.
fn end(sink: &mut Sink, header: &mut LasHeader) -> Result<()> {
    let start = sink.seek(SeekFrom::End(0))?;
    if header.minor_version() >= 3 && header.block.len() >= LEN_1_3 {
        let waveforms = header.evlrs.iter().position(|record| record.is(vlr::WAVEFORMS));
        let before = |index| header.evlrs[..index].iter().map(Vlr::len).sum::<usize>() as u64;
        let waveforms_start = waveforms.map_or(0, |index| start + before(index));
        put(&mut header.block, at::WAVEFORMS_START, waveforms_start);
    }
    if header.minor_version() >= 4 {
        put(&mut header.block, at::EVLR_START, if header.evlrs.is_empty() { 0 } else { start });
        put(&mut header.block, at::EVLR_COUNT, header.evlrs.len() as u32);
    }
    write_records(sink, &header.evlrs)?;
    sink.rewind()?;
    Ok(sink.write_all(&header.block)?)
}

fn write_records(sink: &mut Sink, records: &[Vlr]) -> Result<()> {
    Ok(records
        .iter()
        .flat_map(|record| [&record.head, &record.data])
        .try_for_each(|bytes| sink.write_all(bytes))?)
}
