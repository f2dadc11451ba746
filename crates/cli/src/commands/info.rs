//! `pointmill info`

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Result;
use clap::Args;
use pointmill_io::{Cloud, Coordinates, Format, LasInfo, PointReader, Volume, read_volume};
use serde_json::json;

use super::mesh::value_range;
use crate::flags::Reading;
use crate::progress;
use crate::summary::Summary;

/// How far reading may run ahead of measuring.
const BATCHES_AHEAD: usize = 16;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill info survey.laz
  pointmill info sweep.bin --columns x,y,z,intensity,ring --json")]
pub struct Info {
    /// A point file or a volume
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub fn run(self) -> Result<Summary> {
        let options = self.reading.options();
        let format =
            Format::of(&self.file, &[Format::POINT_INPUTS, Format::VOLUME_INPUTS].concat())?;
        let mut summary = Summary::default();
        summary.add("format", format.extension());
        // A NumPy file may hold either.
        let volume =
            Format::VOLUME_INPUTS.contains(&format).then(|| read_volume(&self.file, &options));
        match volume {
            Some(Ok(volume)) => describe_volume(&volume, &mut summary),
            Some(Err(error)) if format == Format::Nifti || error.remedy().is_some() => {
                return Err(error.into());
            }
            _ => describe_points(PointReader::open(&self.file, &options)?, &mut summary)?,
        }
        Ok(summary)
    }
}

fn describe_points(mut reader: PointReader, summary: &mut Summary) -> Result<()> {
    let bar = progress::bar("reading", reader.progress().1);
    let (mut points, mut finite_points, mut corners) = (0_u64, 0_u64, Vec::new());
    let (sender, batches) = mpsc::sync_channel::<Cloud>(BATCHES_AHEAD);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for batch in batches {
                points += batch.len() as u64;
                finite_points += batch.coordinates().finite_len() as u64;
                corners.extend(batch.coordinates().bounds().into_iter().flatten());
            }
        });
        // Moved in here, so that an error ends the other thread too.
        let sender = sender;
        while let Some(batch) = reader.next().transpose()? {
            sender.send(batch)?;
            bar.set_position(reader.progress().0);
        }
        anyhow::Ok(())
    })?;
    let bounds = Coordinates::F64(corners).bounds();
    let is_f32 = matches!(reader.empty_cloud().coordinates(), Coordinates::F32(_));
    summary
        .add("points", points)
        .add("finite_points", finite_points)
        .add("min", json!(bounds.map(|[min, _]| min)))
        .add("max", json!(bounds.map(|[_, max]| max)))
        .add("coordinate_type", if is_f32 { "f32" } else { "f64" })
        .add("fields", reader.info().fields.clone());
    if let Some(LasInfo { version: [major, minor], point_format, scale, offset, crs, .. }) =
        reader.info().las.clone()
    {
        summary
            .add("las_version", format!("{major}.{minor}"))
            .add("point_format", point_format)
            .add("scale", scale)
            .add("offset", offset)
            .add("crs", crs);
    }
    Ok(())
}

fn describe_volume(volume: &Volume, summary: &mut Summary) {
    let range = value_range(volume.values.view());
    summary
        .add("shape", volume.values.shape())
        .add("min", range.map(|[min, _]| min))
        .add("max", range.map(|[_, max]| max))
        .add("has_weights", volume.weights.is_some())
        .add("affine", json!(volume.affine));
}
