//! Rows of little-endian f32 without a header, as in KITTI and nuScenes.

use std::path::Path;

use crate::format::has_ending;
use crate::input::Input;
use crate::opened::{Opened, given_names};
use crate::output::Sink;
use crate::records::{self, Field};
use crate::values::Scalar;
use crate::writing::{Batches, Table};
use crate::{Cloud, Coordinates, Error, ReadOptions, Result, Values, WriteOptions, Written};

const KITTI: &[&str] = &["x", "y", "z", "reflectance"];
const NUSCENES: &[&str] = &["x", "y", "z", "intensity", "ring"];

pub(super) fn open(input: Input, path: &Path, options: &ReadOptions) -> Result<Opened> {
    let usual = if has_ending(path, ".pcd.bin") { NUSCENES } else { KITTI };
    let given = given_names(options, options.columns.as_ref().map_or(0, Vec::len))?;
    let names = given.unwrap_or_else(|| usual.iter().map(|&name| name.into()).collect());
    let row_len = 4 * names.len() as u64;
    if !input.len().is_multiple_of(row_len) {
        let cause = format!(
            "{} bytes are not whole rows of {} f32 values: the file is cut off or has other columns",
            input.len(),
            names.len()
        );
        return Err(Error::new(cause).settled_by("columns", NUSCENES.join(",")));
    }
    let fields = names.into_iter().map(|name| Field::new(name, Scalar::F32)).collect();
    let points = input.len() / row_len;
    Opened::records(input, fields, points, Cloud::from_columns)
}

pub(super) fn write(
    sink: &mut Sink,
    source: &mut dyn Batches,
    options: &WriteOptions,
) -> Result<Written> {
    let mut table = Table::survey(source, options, |_| {})?;
    table.drop_metadata();
    table.retain(|column| column.try_as(Scalar::F32));
    table.for_each(source, |batch, columns| {
        let points = batch.coordinates().for_f32_format("a raw .bin file", options.narrow)?;
        let axes: [Values; 3] = Coordinates::F32(points).columns();
        records::write_binary(sink, &[&axes.each_ref(), columns].concat())
    })?;
    let fields = table.names();
    Ok(table.written(fields))
}
