//! How to write a point file, and what the summary says of it.

use anyhow::Result;
use clap::{Args, ValueEnum};
use pointmill_io::{Coordinates, Encoding, Format, PointFiles, WriteOptions, Written};
use serde_json::Value;

use super::numbers;
use crate::failure::Usage;
use crate::summary::Summary;

#[derive(Clone, Copy, ValueEnum)]
enum EncodingFlag {
    Binary,
    Ascii,
    Compressed,
}

#[derive(Args)]
#[command(next_help_heading = "Writing")]
pub struct Writing {
    /// Write only these attributes after x, y and z; none if no name follows
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', num_args = 0..=1)]
    fields: Option<Vec<String>>,
    /// Allow rounding the coordinates: to f32, or to the steps of a LAS file
    #[arg(long)]
    narrow: bool,
    /// Round the coordinates of a LAS or LAZ output to steps of this size
    #[arg(long, value_name = "STEP", value_parser = numbers::positive)]
    scale: Option<f64>,
    /// How a PLY or PCD output is stored [default: binary, but ascii for a PCD of f64]
    #[arg(long)]
    encoding: Option<EncodingFlag>,
}

impl Writing {
    pub fn options(&self, format: Format) -> Result<WriteOptions> {
        let mut options = WriteOptions::default().narrow(self.narrow);
        if let Some(encoding) = self.encoding {
            options = options.encoding(match encoding {
                EncodingFlag::Binary => Encoding::Binary,
                EncodingFlag::Ascii => Encoding::Ascii,
                EncodingFlag::Compressed => Encoding::Compressed,
            });
        }
        if let Some(scale) = self.scale {
            options = options.scale(scale);
        }
        if let Some(names) = &self.fields {
            options = options.fields(names.iter().map(|name| name.trim()));
        }
        options.check(format).map_err(|error| Usage(error.to_string()))?;
        Ok(options)
    }

    /// Begins a summary with what there is to say about `files` on their way into `format`.
    pub fn summary_of(&self, files: &PointFiles, format: Format) -> Summary {
        let mut summary = Summary::default();
        summary.warn_all(files.warnings());
        let is_f64 = matches!(files.empty_cloud().coordinates(), Coordinates::F64(_));
        if format == Format::Pcd && is_f64 && !self.narrow {
            summary.warn("PCL reads f64 coordinates as zeros; --narrow rounds them to f32 for it");
        }
        summary
    }
}

impl Summary {
    /// Says what went into a point file. Some input lacked the `incomplete` attributes.
    pub fn add_written(&mut self, written: Written, format: Format, incomplete: &[String]) {
        let Written { fields, dropped, renamed, warnings, .. } = written;
        self.warn_of(&dropped, &format!("left out, as .{} cannot hold them", format.extension()));
        self.warn_all(warnings);
        let pairs: Vec<_> = renamed.iter().map(|(old, new)| format!("{old} to {new}")).collect();
        self.add("fields", fields)
            .add("dropped_fields", dropped)
            .add("incomplete_fields", incomplete)
            .add_as("renamed_fields", Value::from_iter(renamed), Some(pairs.join(", ")));
    }
}
