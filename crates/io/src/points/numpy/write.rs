//! Writing points as one array, or as an array for each attribute.

use std::path::Path;

use crate::meaning::vocabulary::{AXES, plain_name};
use crate::numpy::{self, ArchiveWriter};
use crate::output::Sink;
use crate::values::Scalar;
use crate::writing::{Batches, Spool, Table};
use crate::{Result, Written, records};

/// One `[N, F]` array: f32 if the coordinates are and that holds every attribute, else f64.
pub(crate) fn write_matrix(
    sink: &mut Sink,
    source: &mut dyn Batches,
    mut table: Table,
) -> Result<Written> {
    table.drop_text();
    table.drop_metadata();
    let coordinate_type = table.coordinate_type;
    let all_fit = table.columns.iter().all(|column| column.clone().try_as(Scalar::F32));
    let scalar = if all_fit { coordinate_type } else { Scalar::F64 };
    table.retain(|column| column.try_as(scalar));
    let names = table.names();
    numpy::write_header(sink, scalar, &[table.rows as usize, names.len()])?;
    table.for_each(source, |batch, columns| {
        let axes = batch.coordinates().as_type(coordinate_type).as_type(scalar).columns();
        records::write_binary(sink, &[&axes.each_ref(), columns].concat())
    })?;
    Ok(table.written(names))
}

/// `points` of shape `[N, 3]`, and an array for each attribute.
pub(crate) fn write_archive(
    sink: &mut Sink,
    source: &mut dyn Batches,
    mut table: Table,
    folder: &Path,
) -> Result<Written> {
    table.drop_text();
    table.drop_metadata();
    rename(&mut table);
    let (rows, scalar) = (table.rows as usize, table.coordinate_type);
    let mut arrays = vec![("points".to_owned(), scalar, vec![rows, 3])];
    let names = table.names();
    arrays.extend(
        names.iter().cloned().zip(table.scalars()).skip(3).map(|(name, it)| (name, it, vec![rows])),
    );
    let len = |(_, scalar, shape): &(_, Scalar, Vec<usize>)| {
        (scalar.size() * shape.iter().product::<usize>()) as u64
    };
    let mut spool = Spool::new(folder, arrays.iter().map(len))?;
    table.for_each(source, |batch, columns| {
        spool.append(0, batch.coordinates().as_type(scalar).flattened().bytes())?;
        (1..).zip(columns).try_for_each(|(index, values)| spool.append(index, values.bytes()))
    })?;
    let mut archive = ArchiveWriter::new(sink);
    for (index, (name, scalar, shape)) in arrays.iter().enumerate() {
        archive.add(name, *scalar, shape, spool.column(index)?)?;
    }
    archive.finish()?;
    Ok(table.written(names))
}

/// An archive takes any name that is no path. But a reader takes arrays x, y and z for the points.
fn rename(table: &mut Table) {
    let is_there =
        |axis: &&str| table.columns.iter().any(|column| plain_name(&column.name) == *axis);
    let has_all_axes = AXES.iter().all(is_there);
    for column in &mut table.columns {
        column.name = match &*column.name {
            "points" => "points_".into(),
            name @ ("" | "_" | "x" | "y" | "z") => format!("attribute_{name}"),
            name if has_all_axes && AXES.contains(&&*plain_name(name)) => {
                format!("attribute_{name}")
            }
            name => name.replace(|c: char| c.is_control() || "/\\".contains(c), "_"),
        };
    }
    table.make_names_unique();
}
