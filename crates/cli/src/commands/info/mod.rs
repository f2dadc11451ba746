//! `pointmill info`

mod tally;

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use anyhow::Result;
use clap::Args;
use pointmill_io::{
    BlockVolume, Format, LasInfo, Piece, PointFiles, Volume, list_point_files, read_volume,
};
use serde_json::json;

use tally::Tally;

use super::mesh::{unit, value_range};
use crate::failure::wrong_usage;
use crate::flags::Reading;
use crate::inputs;
use crate::summary::Summary;

/// How far reading may run ahead of measuring.
const BATCHES_AHEAD: usize = 16;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill info survey.laz
  pointmill info tiles/ --where classification=2
  pointmill info sweep.bin --columns x,y,z,intensity,ring --json")]
pub struct Info {
    /// Point files, folders of them, or volumes
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The volume of a NIfTI series, counted from 0
    #[arg(long, value_name = "N")]
    volume: Option<u64>,
    #[command(flatten)]
    reading: Reading,
}

impl Info {
    pub fn run(self) -> Result<Summary> {
        let (mut summary, mut total) = (Summary::default(), Tally::default());
        if let [file] = &self.files[..]
            && !file.is_dir()
        {
            self.describe(file, &mut summary, &mut total)?;
            return Ok(summary);
        }
        for given in &self.files {
            for file in self.files_in(given, &mut summary)? {
                let mut part = Summary::default();
                part.add("file", file.to_string_lossy());
                self.describe(&file, &mut part, &mut total)?;
                summary.add_file(part);
            }
        }
        total.describe(&mut summary);
        Ok(summary)
    }

    /// The files of a folder that the other commands would read.
    fn files_in(&self, given: &Path, summary: &mut Summary) -> Result<Vec<PathBuf>> {
        if !given.is_dir() {
            return Ok(list_point_files([given])?);
        }
        let files = PointFiles::open([given], &self.reading.options())?;
        summary.warn_all(files.warnings());
        Ok(files.files().map(|(path, _)| path.into()).collect())
    }

    fn describe(&self, file: &Path, summary: &mut Summary, total: &mut Tally) -> Result<()> {
        let options = self.volume.into_iter().fold(self.reading.options(), |it, n| it.volume(n));
        let format = Format::of(file, &[Format::POINT_INPUTS, Format::VOLUME_INPUTS].concat())?;
        summary.add("format", format.extension());
        // A NumPy file may hold either.
        let describe_volume = || match BlockVolume::is_in(file) {
            true => BlockVolume::read(file).map(|volume| describe_fused(&volume, summary)),
            false => read_volume(file, &options).map(|volume| describe_dense(&volume, summary)),
        };
        match Format::VOLUME_INPUTS.contains(&format).then(describe_volume) {
            Some(Ok(())) if !self.reading.filter()?.is_empty() => {
                wrong_usage!(
                    "--where and --clip are for points, but {} is a volume",
                    file.display()
                )
            }
            Some(Ok(())) => {}
            Some(Err(error))
                if format == Format::Nifti
                    || BlockVolume::is_in(file)
                    || error.remedy().is_some()
                    || error.io_kind().is_some() =>
            {
                return Err(error.into());
            }
            _ if self.volume.is_some() => wrong_usage!("--volume is for a NIfTI series"),
            _ => total.add(&describe_points(inputs::open(&[file], &self.reading)?, summary)?),
        }
        Ok(())
    }
}

fn describe_points(mut file: PointFiles, summary: &mut Summary) -> Result<Tally> {
    let mut tally = Tally::default();
    tally.add_points(file.empty_cloud());
    let (sender, batches) = mpsc::sync_channel::<Piece>(BATCHES_AHEAD);
    std::thread::scope(|scope| {
        scope.spawn(|| batches.into_iter().for_each(|piece| tally.add_points(&piece.cloud)));
        // Moved in here, so that an error ends the other thread too.
        let sender = sender;
        while let pieces = file.read(1)?
            && !pieces.is_empty()
        {
            for piece in pieces {
                sender.send(piece)?;
            }
        }
        anyhow::Ok(())
    })?;
    let ((_, info), empty) = (file.files().next().expect("one file"), file.empty_cloud());
    tally.describe(summary);
    summary.warn_all(file.warnings());
    summary
        .add("dropped", inputs::dropped(file.counts(), json!({})))
        .add("coordinate_type", if inputs::is_f64(&file) { "f64" } else { "f32" })
        .add("fields", info.fields.clone());
    if let Some(LasInfo { version: [major, minor], point_format, scale, offset, .. }) = info.las {
        summary
            .add("las_version", format!("{major}.{minor}"))
            .add("point_format", point_format)
            .add("scale", scale)
            .add("offset", offset);
    }
    summary.add_as("crs", empty.crs(), empty.crs_name()).add_as("crs_name", empty.crs_name(), None);
    Ok(tally)
}

fn describe_fused(volume: &BlockVolume, summary: &mut Summary) {
    // As the user typed it, without the digits that widening an f32 adds.
    let decimal = |number: f32| number.to_string().parse().unwrap_or(f64::from(number));
    summary
        .add("blocks", volume.coords.nrows())
        .add("spacing", decimal(volume.spacing))
        .add("truncation", decimal(volume.truncation))
        .add("origin", volume.origin.map(decimal))
        .add("max_weight", volume.max_weight.map(decimal))
        .add("has_color", volume.colors.is_some());
}

fn describe_dense(volume: &Volume, summary: &mut Summary) {
    let range = value_range(volume.values.view());
    summary
        .add("shape", volume.values.shape())
        .add("min", range.map(|[min, _]| min))
        .add("max", range.map(|[_, max]| max))
        .add("has_weights", volume.weights.is_some())
        .add("affine", json!(volume.affine))
        .add("unit", unit(volume.space));
}
