//! `pointmill convert`

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pointmill_io::{Format, list_point_files};
use serde_json::json;

use crate::flags::{Reading, Writing, check_output};
use crate::inputs;
use crate::summary::Summary;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill convert scan.e57 -o scan.laz --scale 0.0001
  pointmill convert tiles/ -o ground.laz --where classification=2
  pointmill convert survey.laz -o plot.csv --clip 636100,849000,636200,849100 --fields intensity")]
pub struct Convert {
    /// Point files or folders of them, written as one cloud
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The point file to write; its extension gives the format
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    reading: Reading,
}

impl Convert {
    pub fn run(self) -> Result<Summary> {
        let paths = list_point_files(&self.inputs)?;
        let format = check_output(&self.output, Format::POINT_OUTPUTS, paths)?;
        let options = self.writing.options(format)?;
        let mut files = inputs::open(&self.inputs, &self.reading)?;
        let written = files.write(&self.output, &options)?;

        let (mut summary, counts) = (self.writing.summary_of(&files, format), files.counts());
        if counts.non_finite > 0 {
            let count = counts.non_finite;
            summary.warn(format!("{count} points are left out, as LAS holds only finite ones"));
        }
        if counts.kept() == 0 {
            summary.warn("no point was kept");
        }
        summary
            .add("points", counts.points)
            .add("kept", counts.kept())
            .add("dropped", inputs::dropped(counts, json!({"non_finite": counts.non_finite})))
            .add_written(written, format, files.incomplete_attributes());
        summary.add("output", self.output.to_string_lossy());
        Ok(summary)
    }
}
