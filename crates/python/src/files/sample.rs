//! Grid sampling of files that may be larger than memory.

use pointmill_stream::SampleOptions;
use pyo3::prelude::*;

use super::points::PointFile;
use super::reading::{Source, SourceArguments};
use crate::arguments::{self, GridArguments, choice};
use crate::engine::Engine;
use crate::error::stream_exception;
use crate::fork::detached;

/// The points read, and of those the ones outside the box, unmatched, not finite and out of range.
type Counts = [u64; 5];

/// Returns what is kept, the counts, the attributes that hold means, and warnings.
#[pyfunction]
pub fn sample_files(
    py: Python<'_>,
    engine: &Engine,
    source: SourceArguments<'_>,
    grid: GridArguments<'_>,
    rule: &str,
    by: &str,
    seed: i128,
    reduce: Option<&str>,
    labels: Vec<String>,
) -> PyResult<(PointFile, Counts, Vec<String>, Vec<String>)> {
    let options = SampleOptions::new(arguments::grid(grid)?).labels(labels);
    let mut options = match rule {
        "lowest" => options.lowest(by),
        "highest" => options.highest(by),
        other => options.rule(arguments::rule(other, 2, seed)?),
    };
    if let Some(how) = reduce {
        options = choice("reduce", how, &[("mean", SampleOptions::mean)])?(options);
    }
    let (engine, source) = (engine.usable()?, Source::new(source)?);
    detached(py, || {
        let mut files = source.open()?;
        let sampled =
            pointmill_stream::sample(engine, &mut files, &options).map_err(stream_exception)?;
        let (read, dropped) = (files.counts(), sampled.dropped);
        let [non_finite, out_of_range] =
            [dropped.non_finite, dropped.out_of_range].map(|n| n as u64);
        let counts = [read.points, read.outside_clip, read.unmatched, non_finite, out_of_range];
        Ok((PointFile(sampled.cloud), counts, sampled.averaged, files.warnings()))
    })
}
