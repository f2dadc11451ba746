//! Reading the points, which stay in their records.

use std::sync::Arc;

use super::bytes::get;
use super::fields::Fields;
use super::header::at;
use super::laz::{self, Decompressor};
use crate::input::{Input, expect_room, read_bytes};
use crate::meaning::{Clock, LasHeader, Meaning, Schema};
use crate::opened::{FileInfo, LasInfo, Opened};
use crate::packed::{Layout, Records};
use crate::{Cloud, Coordinates, Result, records};

pub(crate) fn open(input: Input) -> Result<Opened> {
    let (header, body) = LasHeader::read(&input)?;
    let Fields { layout, meanings, names } = header.fields()?;
    let (grid, record_len, info) = (header.grid(), layout.record_len, info(&header));
    let schema = schema(header, &layout, meanings);
    let layout = Arc::new(layout);
    let cloud = move |bytes: Vec<u8>| {
        let records = Records { layout: layout.clone(), bytes };
        let mut cloud = Cloud::new(Coordinates::F64(records.positions(grid).collect()));
        cloud.records = Some(records);
        cloud
    };
    let (mut source, batch_rows) = (input.at(body.start), records::batch_rows(record_len));
    let room = body.end.saturating_sub(body.start);
    let decompressor = match &body.laszip {
        Some(laszip) => laz::open(source.clone(), room, laszip, body.points, record_len)?,
        None => None,
    };
    let mut opened = match decompressor {
        Some(Decompressor::Chunks(mut chunks)) => Opened::new(
            FileInfo { fields: names, points: Some(body.points), ..FileInfo::default() },
            cloud(Vec::new()),
            move || chunks.next(&cloud),
        ),
        Some(Decompressor::Stream(mut stream)) => {
            Opened::counted(names, body.points, batch_rows, move |rows| {
                stream.read(rows).map(&cloud)
            })?
        }
        None => {
            expect_room(room, body.points, record_len, "points")?;
            let uncounted = room / record_len as u64 - body.points;
            if uncounted > 0 && body.laszip.is_none() {
                input.warn(format!(
                    "the header counts {} points, but there is room for {uncounted} more, which are not read",
                    body.points
                ));
            }
            let read = move |rows| read_bytes(&mut source, (rows * record_len) as u64).map(&cloud);
            Opened::counted(names, body.points, batch_rows, read)?
        }
    };
    opened.info.las = Some(info);
    *opened.schema() = schema;
    Ok(opened)
}

fn info(header: &LasHeader) -> LasInfo {
    LasInfo {
        version: get(&header.block, at::VERSION),
        point_format: header.point_format(),
        scale: header.grid().map(|steps| steps.scale),
        offset: header.grid().map(|steps| steps.offset),
        crs: header.crs(),
        time_origin: match header.clock() {
            Clock::Week => None,
            Clock::Since(seconds) => Some(seconds),
        },
    }
}

fn schema(header: LasHeader, layout: &Layout, meanings: Vec<Meaning>) -> Schema {
    let names = layout.fields.iter().map(|field| field.name.clone());
    let mut schema = Schema {
        meanings: names.zip(meanings).collect(),
        crs: header.crs(),
        geo_keys: header.geo_keys(),
        in_degrees: header.is_in_degrees(),
        grid: Some(header.grid()),
        decimals: header.grid().iter().filter_map(|steps| steps.decimals()).max(),
        ..Schema::default()
    };
    if let Some(time) =
        schema.meanings.get_mut("gps_time").filter(|_| !matches!(header.point_format(), 0 | 2))
    {
        time.clock = Some(header.clock());
    }
    Schema { las: Some(Arc::new(header)), ..schema }
}
