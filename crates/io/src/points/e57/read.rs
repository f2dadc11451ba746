//! Going through the scans of a file.

use std::io::BufReader;
use std::sync::mpsc::{self, SyncSender};

use e57::{E57Reader, PointCloud};

use super::columns::{self, Column, field_name};
use super::pose::Pose;
use super::scan::Rows;
use crate::error::fail;
use crate::input::{Input, read_bytes};
use crate::opened::{FileInfo, Opened};
use crate::records::MAX_COLUMNS;
use crate::{Cloud, Error, Result};

const BATCH_VALUES: usize = 1 << 19;

pub(crate) fn open(input: Input) -> Result<Opened> {
    check_length(&input)?;
    let mut reader = E57Reader::new(BufReader::new(input.clone())).map_err(Error::damaged)?;
    let scans = reader.pointclouds();
    let mut info = FileInfo {
        points: scans.iter().try_fold(0, |sum: u64, scan| sum.checked_add(scan.records)),
        ..FileInfo::default()
    };
    for name in scans.iter().flat_map(|scan| &scan.prototype).map(|record| field_name(&record.name))
    {
        info.fields.extend((!info.fields.contains(&name)).then_some(name));
        if info.fields.len() > MAX_COLUMNS {
            fail!("the points have more than {MAX_COLUMNS} fields");
        }
    }
    for number in
        (0..scans.len()).filter(|&number| Pose::new(scans[number].transform.as_ref()).is_broken)
    {
        input.warn(format!(
            "the quaternion of scan {number} is no rotation, so that scan is not turned"
        ));
    }
    let columns = columns::of(&scans);
    let no_scan = PointCloud::default();
    let mut empty = Rows { scan: &no_scan, records: &[] }.cloud(&columns, number(&scans, 0));
    empty.set_crs(reader.coordinate_metadata().map(str::trim).filter(|crs| !crs.is_empty()));
    let names = empty.names().into_iter().cloned();
    let meanings = names.zip(columns.iter().map(|column| column.meaning.clone())).collect();

    // The library's iterator borrows its reader, so the two live on a thread of their own.
    let (sender, batches) = mpsc::sync_channel(1);
    let mut start = Some(move || {
        let end = send_scans(&mut reader, &scans, &columns, &sender);
        // Nobody listens if the reader was dropped early.
        let _ = sender.send(end.map(|()| Vec::new()).map_err(Error::damaged));
    });
    let mut opened = Opened::new(info, empty, move || {
        if let Some(work) = start.take() {
            std::thread::Builder::new().spawn(work)?;
        }
        batches.recv().map_err(|_| Error::damaged("a scan cannot be decoded"))?
    });
    opened.schema().meanings = meanings;
    Ok(opened)
}

fn number(scans: &[PointCloud], index: usize) -> Option<u32> {
    (scans.len() > 1).then_some(index as u32)
}

fn check_length(input: &Input) -> Result<()> {
    let header = read_bytes(&mut input.clone(), 48)?;
    if !header.starts_with(b"ASTM-E57") {
        fail!("this is not an E57 file");
    }
    input.expect(bytemuck::pod_read_unaligned(&header[16..24]), 1, "bytes")
}

fn send_scans(
    reader: &mut E57Reader<BufReader<Input>>,
    scans: &[PointCloud],
    columns: &[Column],
    sender: &SyncSender<Result<Vec<Cloud>>>,
) -> e57::Result<()> {
    for (index, scan) in scans.iter().enumerate() {
        let mut points = reader.pointcloud_raw(scan)?;
        let batch_points = (BATCH_VALUES / (3 + columns.len())).max(1);
        loop {
            let records = points.by_ref().take(batch_points).collect::<e57::Result<Vec<_>>>()?;
            if records.is_empty() {
                break;
            }
            let cloud = Rows { scan, records: &records }.cloud(columns, number(scans, index));
            if sender.send(Ok(vec![cloud])).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}
