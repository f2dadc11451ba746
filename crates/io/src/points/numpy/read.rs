//! Reading points from a matrix, from records, or from an array for each column.

use std::io::Read;

use crate::error::fail;
use crate::input::{Input, read_bytes};
use crate::meaning::vocabulary::{AXES, find_name};
use crate::numpy::{self, Element, Record, Stored};
use crate::opened::{Opened, given_names, positional_names};
use crate::records::{self, MAX_COLUMNS};
use crate::{Attribute, Cloud, Format, ReadOptions, Result};

/// What the array of the points, or a record's field of three numbers for them, is usually called.
const USUAL_NAMES: [&str; 6] = ["points", "xyz", "vertices", "position", "pos", "point"];

/// Neighbouring columns that one stream gives row by row.
struct Columns {
    record: Record,
    source: Box<dyn Read + Send>,
}

impl Columns {
    /// One stream for an array in C order, or one for each column in Fortran order.
    fn of(array: &Stored, element: Element, names: Vec<String>) -> Result<Vec<Self>> {
        let groups = names.chunks(if array.fortran_order { 1 } else { names.len() });
        let stream = |(index, names): (usize, &[String])| {
            let source = array.elements_from(index * array.shape[0] * element.size())?;
            Ok(Self { record: Record::of_row(names, element), source })
        };
        groups.enumerate().map(stream).collect()
    }

    fn read(&mut self, rows: usize) -> Result<Vec<Attribute>> {
        let Record { columns, len, .. } = &self.record;
        let bytes = read_bytes(&mut self.source, (rows * len) as u64)?;
        let column = |(name, offset, element): &(String, usize, Element)| {
            Attribute::new(name, element.gather(&bytes, *len, *offset))
        };
        Ok(columns.iter().map(column).collect())
    }
}

pub(crate) fn open(input: &Input, format: Format, options: &ReadOptions) -> Result<Opened> {
    let mut arrays = numpy::open(input, format)?;
    let is_vector = |array: &&Stored| array.shape.len() == 1 && array.element.is_some();
    let vectors: Vec<_> = arrays.iter().filter(is_vector).collect();
    let axis = |axis| {
        find_name(vectors.iter().map(|array| &array.name), axis)
            .map(|index| vectors[index].shape[0])
    };
    let (rows, mut streams) = match AXES.map(axis) {
        [Some(x), Some(y), Some(z)] if options.array.is_none() && x == y && x == z => {
            (x, Vec::new())
        }
        _ => take_points(&mut arrays, options)?,
    };

    let mut unread: Vec<_> =
        streams.iter().flat_map(|stream| stream.record.unread.clone()).collect();
    for array in arrays {
        let (element, names) = match (&array.shape[..], array.element) {
            (&[len], Some(element)) if len == rows => (element, vec![array.name.clone()]),
            (&[len, width @ 1..=MAX_COLUMNS], Some(element)) if len == rows => {
                (element, (0..width).map(|i| format!("{}_{i}", array.name)).collect())
            }
            _ => {
                unread.push(array.name);
                continue;
            }
        };
        streams.extend(Columns::of(&array, element, names)?);
    }
    let columns = streams.iter().flat_map(|stream| &stream.record.columns);
    let fields: Vec<_> = columns.map(|(name, ..)| name.clone()).collect();
    let row_len: usize = streams.iter().map(|stream| stream.record.len).sum();
    let batch_rows = records::batch_rows(row_len.max(8 * fields.len()));
    let mut opened = Opened::counted(fields, rows as u64, batch_rows, move |rows| {
        let mut columns = Vec::new();
        for stream in &mut streams {
            columns.extend(stream.read(rows)?);
        }
        Cloud::from_columns(columns)
    })?;
    opened.info.unread = unread;
    Ok(opened)
}

/// Takes the array that holds the points out of `arrays`. Gives its rows and its columns.
fn take_points(arrays: &mut Vec<Stored>, options: &ReadOptions) -> Result<(usize, Vec<Columns>)> {
    let fits = |array: &Stored| {
        matches!((&array.shape[..], &array.record), ([_, 3..=usize::MAX], None) | ([_], Some(_)))
    };
    let wanted = "a list of points, of shape [N, 3 or more]";
    let array = arrays.remove(Stored::choose(
        arrays,
        options.array.as_deref(),
        &USUAL_NAMES,
        wanted,
        fits,
    )?);
    let width = array.record.as_ref().map_or_else(|| array.shape[1], |record| record.columns.len());
    if width > MAX_COLUMNS {
        fail!("{} has more than {MAX_COLUMNS} columns; each point must be a row", array.describe());
    }
    let Some(mut record) = array.record.clone() else {
        let names = given_names(options, width)?.unwrap_or_else(|| positional_names(width));
        return Ok((array.shape[0], Columns::of(&array, array.numeric_element()?, names)?));
    };
    name_axes(&mut record, options)?;
    Ok((array.shape[0], vec![Columns { record, source: array.elements_from(0)? }]))
}

/// Where no fields are called x, y and z, the caller's names count, or else the parts of one field.
fn name_axes(record: &mut Record, options: &ReadOptions) -> Result<()> {
    let find = |names: [String; 3]| {
        let places =
            names.map(|name| find_name(record.columns.iter().map(|column| &column.0), &name));
        places.into_iter().collect::<Option<Vec<_>>>()
    };
    if find(AXES.map(Into::into)).is_some() {
        return Ok(());
    }
    let parts_of = |field: &&str| {
        [["0", "1", "2"], AXES]
            .into_iter()
            .find_map(|parts| find(parts.map(|part| format!("{field}_{part}"))))
    };
    let names: Vec<(usize, String)> = match given_names(options, record.columns.len())? {
        Some(names) => names.into_iter().enumerate().collect(),
        None => USUAL_NAMES
            .iter()
            .find_map(parts_of)
            .into_iter()
            .flatten()
            .zip(AXES.map(Into::into))
            .collect(),
    };
    names.into_iter().for_each(|(place, name)| record.columns[place].0 = name);
    Ok(())
}
