//! `pointmill sample`

mod calls;
mod means;
mod survivors;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use pointmill::{Dropped, Rule};
use pointmill_io::{Cloud, Encoding, Format, WriteOptions, write_points};
use serde_json::json;

use calls::Calls;
use means::Means;
use survivors::Survivors;

use crate::failure::{Usage, wrong_usage};
use crate::flags::{Common, GridFlags, Reading, check_output, numbers};
use crate::inputs::Inputs;
use crate::matrix::{Float, Matrix, axis_named, numeric_attribute};
use crate::progress;
use crate::summary::Summary;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum RuleFlag {
    Center,
    Corner,
    First,
    Lowest,
    Highest,
    Random,
}

#[derive(Clone, Copy, ValueEnum)]
enum ReductionFlag {
    Mean,
}

#[derive(Clone, Copy, ValueEnum)]
enum EncodingFlag {
    Binary,
    Ascii,
    Compressed,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  pointmill sample survey.laz -o thin.laz --cell-size 0.1
  pointmill sample tiles/*.laz -o ground.laz --cell-size 1 --dimensions 2 --rule lowest
  pointmill sample scan.pcd -o centroids.ply --cell-size 0.02 --reduce mean")]
pub struct Sample {
    /// Point files, thinned as one cloud
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
    /// The point file to write; its extension gives the format
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Which point of a cell to keep
    #[arg(long, default_value = "center")]
    rule: RuleFlag,
    /// The coordinate or attribute that lowest and highest compare [default: z]
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    /// The seed of the random rule [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Write each cell's centroid instead of one of its points
    #[arg(long, value_name = "HOW", conflicts_with = "rule")]
    reduce: Option<ReductionFlag>,
    /// About the most points to give the device at once; the result is the same [default: by its memory]
    #[arg(long, value_name = "POINTS", value_parser = numbers::count)]
    batch: Option<usize>,
    /// Allow rounding the coordinates: to f32, or to the steps of a LAS file
    #[arg(long, help_heading = "Writing")]
    narrow: bool,
    /// Round the coordinates of a LAS or LAZ output to steps of this size
    #[arg(long, value_name = "STEP", value_parser = numbers::positive, help_heading = "Writing")]
    scale: Option<f64>,
    /// How a PLY or PCD output is stored [default: binary, but ascii for a PCD of f64]
    #[arg(long, help_heading = "Writing")]
    encoding: Option<EncodingFlag>,
    #[command(flatten)]
    grid: GridFlags,
    #[command(flatten)]
    reading: Reading,
}

/// How a cell's points become one.
enum Method {
    /// The rule, and the attribute that is its fourth column.
    Pick(Rule, Option<String>),
    Mean(Means),
}

impl Sample {
    pub fn run(self, common: &Common) -> Result<Summary> {
        let format = check_output(&self.output, Format::POINT_OUTPUTS, &self.inputs)?;
        let write_options = self.write_options(format)?;
        let grid = self.grid.resolve(3)?;
        let (rule, scored_attribute) = self.rule()?;
        let mut summary = Summary::default();
        let inputs = Inputs::open(&self.inputs, self.reading.options(), &mut summary)?;
        if let Some(name) = &scored_attribute {
            numeric_attribute(&inputs.common, name)?;
        }
        let method = match self.reduce {
            Some(ReductionFlag::Mean) => Method::Mean(Means::new(&inputs.common)),
            None => Method::Pick(rule, scored_attribute),
        };
        let averaged = match &method {
            Method::Mean(means) => Some(means.attributes().to_vec()),
            Method::Pick(..) => None,
        };
        let engine = common.engine(inputs.estimated_points, inputs.is_f64())?;
        let mut calls = Calls::new(&engine, grid, self.batch);
        let (cloud, points) = match inputs.is_f64() {
            true => thin::<f64>(inputs, &mut calls, method),
            false => thin::<f32>(inputs, &mut calls, method),
        }?;

        let _progress = progress::spinner("writing");
        let written = write_points(&self.output, &cloud, &write_options)?;
        summary.warn_of(
            &written.dropped,
            &format!("left out, as .{} cannot hold them", format.extension()),
        );
        let Dropped { non_finite, out_of_range, .. } = calls.dropped;
        if cloud.is_empty() {
            summary.warn("no point was kept");
        }
        let thinned = points - (cloud.len() + non_finite + out_of_range) as u64;
        summary
            .add("points", points)
            .add("kept", cloud.len())
            .add(
                "dropped",
                json!({"thinned": thinned, "non_finite": non_finite, "out_of_range": out_of_range}),
            )
            .add("fields", written.fields)
            .add("averaged", averaged)
            .add("dropped_fields", written.dropped)
            .wrote(&self.output, &engine);
        Ok(summary)
    }

    fn rule(&self) -> Result<(Rule, Option<String>)> {
        if self.by.is_some() && !matches!(self.rule, RuleFlag::Lowest | RuleFlag::Highest) {
            wrong_usage!("--by goes with --rule lowest or highest");
        }
        if self.seed.is_some() && self.rule != RuleFlag::Random {
            wrong_usage!("--seed goes with --rule random");
        }
        let axis = self.by.as_deref().map_or(Some(2), axis_named);
        let rule = match self.rule {
            RuleFlag::Center => Rule::Center,
            RuleFlag::Corner => Rule::Corner,
            RuleFlag::First => Rule::First,
            RuleFlag::Lowest => Rule::Lowest(axis.unwrap_or(3)),
            RuleFlag::Highest => Rule::Highest(axis.unwrap_or(3)),
            RuleFlag::Random => Rule::Random(self.seed.unwrap_or(0)),
        };
        Ok((rule, self.by.clone().filter(|_| axis.is_none())))
    }

    fn write_options(&self, format: Format) -> Result<WriteOptions> {
        // No centroid lies on a step, so asking for them in LAS is asking for rounding.
        let rounds_centroids = self.reduce.is_some() && matches!(format, Format::Las | Format::Laz);
        let mut options = WriteOptions::default().narrow(self.narrow || rounds_centroids);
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
        options.check(format).map_err(|error| Usage(error.to_string()))?;
        Ok(options)
    }
}

/// Thins the survivors together with each new lot of points, while the next lot is being read.
/// No score depends on another point, so this keeps what one call on everything would.
///
/// Gives the kept points and the number read.
fn thin<T: Float>(
    mut inputs: Inputs,
    calls: &mut Calls,
    mut method: Method,
) -> Result<(Cloud, u64)> {
    let mut matrix = Matrix::<T>::new(match &method {
        Method::Pick(_, attribute) => Vec::from_iter(attribute.clone()),
        Method::Mean(_) => Vec::new(),
    });
    let (mut survivors, mut points) = (Survivors::default(), 0);
    let mut lot = inputs.read(calls.lot_size(0))?;
    while !lot.is_empty() {
        let (earlier, next_size) = (survivors.len(), calls.lot_size(survivors.len()));
        let fresh = survivors.add(lot);
        points += (survivors.len() - earlier) as u64;
        lot = std::thread::scope(|scope| {
            let next = scope.spawn(|| inputs.read(next_size));
            let rows = matrix.fill(survivors.pieces());
            let kept = match &mut method {
                Method::Pick(rule, _) => calls.winners(rows, *rule)?,
                Method::Mean(means) => {
                    means.add(&calls.groups(rows)?, earlier, &survivors.pieces()[fresh..])
                }
            };
            survivors.retain(&kept);
            next.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })?;
    }
    drop(matrix);
    let mut cloud = inputs.join(survivors.into_pieces());
    if let Method::Mean(means) = method {
        means.apply(&mut cloud)?;
    }
    Ok((cloud, points))
}
