//! E57: every scan in turn, moved by its pose.

use std::io::BufReader;
use std::sync::mpsc::{self, SyncSender};

use e57::{CartesianCoordinate, E57Reader, Point, PointCloud, RecordDataType, RecordName};

use super::reader::{FileInfo, Opened};
use crate::color::CHANNELS;
use crate::input::Input;
use crate::values::Scalar;
use crate::{Attribute, Cloud, Coordinates, Error, Result, Values};

const BATCH_POINTS: usize = 1 << 16;

/// The attributes that every scan has.
#[derive(Clone, Copy)]
struct Layout {
    intensity: bool,
    color: Option<Scalar>,
    grid: bool,
    several_scans: bool,
}

impl Layout {
    fn of(scans: &[PointCloud]) -> Self {
        let all = |has: fn(&PointCloud) -> bool| !scans.is_empty() && scans.iter().all(has);
        let reds = scans
            .iter()
            .flat_map(|scan| &scan.prototype)
            .filter(|record| record.name == RecordName::ColorRed);
        let types = reds.map(|red| match red.data_type {
            RecordDataType::Integer { min: 0.., max: ..=255 } => Scalar::U8,
            RecordDataType::Integer { min: 0.., max: ..=65535 } => Scalar::U16,
            _ => Scalar::F32,
        });
        Self {
            intensity: all(PointCloud::has_intensity),
            color: types.max_by_key(|scalar| scalar.size()).filter(|_| all(PointCloud::has_color)),
            grid: all(PointCloud::has_row_column),
            several_scans: scans.len() > 1,
        }
    }

    fn reads(self, name: &RecordName) -> bool {
        use RecordName::*;
        match name {
            CartesianX | CartesianY | CartesianZ | CartesianInvalidState => true,
            SphericalRange | SphericalAzimuth | SphericalElevation | SphericalInvalidState => true,
            Intensity | IsIntensityInvalid => self.intensity,
            ColorRed | ColorGreen | ColorBlue | IsColorInvalid => self.color.is_some(),
            RowIndex | ColumnIndex => self.grid,
            _ => false,
        }
    }

    fn cloud(self, points: &[Point], scan: usize) -> Cloud {
        let position = |point: &Point| match point.cartesian {
            CartesianCoordinate::Valid { x, y, z } => [x, y, z],
            _ => [f64::NAN; 3],
        };
        let mut attributes = Vec::new();
        let mut add = |name: &str, scalar, get: &dyn Fn(&Point) -> f64| {
            attributes.push(Attribute::new(
                name,
                Values::rounded(&points.iter().map(get).collect::<Vec<_>>(), scalar),
            ));
        };
        if self.intensity {
            add("intensity", Scalar::F32, &|point| point.intensity.unwrap_or(f32::NAN).into());
        }
        if let Some(scalar) = self.color {
            for (i, name) in CHANNELS.into_iter().enumerate() {
                add(name, scalar, &|point| {
                    point
                        .color
                        .as_ref()
                        .map_or(0.0, |color| [color.red, color.green, color.blue][i].into())
                });
            }
        }
        if self.grid {
            add("row", Scalar::I32, &|point| point.row as f64);
            add("column", Scalar::I32, &|point| point.column as f64);
        }
        if self.several_scans {
            add("scan", Scalar::U32, &|_| scan as f64);
        }
        Cloud::with_attributes(Coordinates::F64(points.iter().map(position).collect()), attributes)
    }
}

pub(super) fn open(input: Input) -> Result<Opened> {
    check_length(&input)?;
    let mut reader = E57Reader::new(BufReader::new(input)).map_err(Error::damaged)?;
    let scans = reader.pointclouds();
    let layout = Layout::of(&scans);
    let mut info = FileInfo {
        points: scans.iter().try_fold(0, |sum: u64, scan| sum.checked_add(scan.records)),
        ..FileInfo::default()
    };
    for record in scans.iter().flat_map(|scan| &scan.prototype) {
        let name = field_name(&record.name);
        if !info.fields.contains(&name) {
            info.unread.extend((!layout.reads(&record.name)).then(|| name.clone()));
            info.fields.push(name);
        }
    }

    // The library's iterator borrows its reader, so the two live on a thread of their own.
    let (sender, batches) = mpsc::sync_channel(1);
    let mut start = Some(move || {
        let end = send_scans(&mut reader, &scans, layout, &sender);
        // Nobody listens if the reader was dropped early.
        let _ = sender.send(end.map(|()| Vec::new()).map_err(Error::damaged));
    });
    let decoder = move || {
        if let Some(work) = start.take() {
            std::thread::Builder::new().spawn(work)?;
        }
        batches.recv().map_err(|_| Error::damaged("a scan cannot be decoded"))?
    };
    Ok(Opened { info, empty: layout.cloud(&[], 0), decoder: Box::new(decoder) })
}

fn check_length(input: &Input) -> Result<()> {
    let header = crate::input::read_bytes(&mut input.clone(), 48)?;
    if !header.starts_with(b"ASTM-E57") {
        return Err(Error::new("this is not an E57 file"));
    }
    input.expect(bytemuck::pod_read_unaligned(&header[16..24]), 1, "bytes")
}

fn field_name(name: &RecordName) -> String {
    if let RecordName::Unknown { name, .. } = name {
        return name.clone();
    }
    let mut text = format!("{name:?}");
    text[..1].make_ascii_lowercase();
    text
}

fn send_scans(
    reader: &mut E57Reader<BufReader<Input>>,
    scans: &[PointCloud],
    layout: Layout,
    sender: &SyncSender<Result<Vec<Cloud>>>,
) -> e57::Result<()> {
    for (index, scan) in scans.iter().enumerate() {
        let mut points = reader.pointcloud_simple(scan)?;
        points.apply_pose(true);
        points.spherical_to_cartesian(true);
        points.intensity_to_color(false);
        points.normalize_intensity(false);
        points.normalize_color(false);
        loop {
            let batch = points.by_ref().take(BATCH_POINTS).collect::<e57::Result<Vec<_>>>()?;
            if batch.is_empty() {
                break;
            }
            if sender.send(Ok(vec![layout.cloud(&batch, index)])).is_err() {
                return Ok(());
            }
        }
    }
    Ok(())
}
