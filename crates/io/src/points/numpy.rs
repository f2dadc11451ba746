//! Points in NumPy arrays.

use std::io::Read;

use super::reader::{Opened, given_names, positional_names};
use super::writer::{Table, one_word};
use crate::cloud::find_name;
use crate::coordinates::AXES;
use crate::error::fail;
use crate::input::{Input, read_bytes};
use crate::numpy::{self, Element, Stored};
use crate::output::Sink;
use crate::records::{self, MAX_COLUMNS};
use crate::values::Scalar;
use crate::{Array, Attribute, Cloud, Coordinates, Format, ReadOptions, Result, Values};

/// Neighbouring columns that one stream gives row by row.
struct Columns {
    names: Vec<String>,
    element: Element,
    source: Box<dyn Read + Send>,
}

impl Columns {
    /// One stream for an array in C order, or one for each column in Fortran order.
    fn of(array: &Stored, names: Vec<String>) -> Result<Vec<Self>> {
        let element = array.numeric_element()?;
        let groups = names.chunks(if array.fortran_order { 1 } else { names.len() });
        let stream = |(index, names): (usize, &[String])| {
            let source = array.elements_from(index * array.shape[0] * element.size())?;
            Ok(Self { names: names.to_vec(), element, source })
        };
        groups.enumerate().map(stream).collect()
    }

    fn read(&mut self, rows: usize) -> Result<Vec<Attribute>> {
        let size = self.element.size();
        let stride = size * self.names.len();
        let bytes = read_bytes(&mut self.source, (rows * stride) as u64)?;
        let column =
            |(index, name)| Attribute::new(name, self.element.gather(&bytes, stride, index * size));
        Ok(self.names.iter().enumerate().map(column).collect())
    }
}

pub(super) fn open(input: &Input, format: Format, options: &ReadOptions) -> Result<Opened> {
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
        _ => {
            let fits = |array: &Stored| {
                matches!(
                    (&array.shape[..], &array.fields),
                    ([_, 3..=usize::MAX], None) | ([_], Some(_))
                )
            };
            let usual = ["points", "xyz", "vertices"];
            let array = arrays.remove(Stored::choose(
                &arrays,
                options.array.as_deref(),
                &usual,
                "a list of points, of shape [N, 3 or more]",
                fits,
            )?);
            if let Some(fields) = array.fields.clone() {
                let mut opened = Opened::records(
                    array.elements_from(0)?,
                    fields,
                    array.shape[0] as u64,
                    Cloud::from_columns,
                )?;
                opened.info.unread = arrays.into_iter().map(|array| array.name).collect();
                return Ok(opened);
            }
            let width = array.shape[1];
            if width > MAX_COLUMNS {
                fail!(
                    "{} has more than {MAX_COLUMNS} columns; each point must be a row",
                    array.describe()
                );
            }
            let names = given_names(options, width)?.unwrap_or_else(|| positional_names(width));
            (array.shape[0], Columns::of(&array, names)?)
        }
    };

    let mut unread = Vec::new();
    for array in arrays {
        let names = match (&array.shape[..], array.element) {
            (&[len], Some(_)) if len == rows => vec![array.name.clone()],
            (&[len, width @ 1..=MAX_COLUMNS], Some(_)) if len == rows => {
                (0..width).map(|i| format!("{}_{i}", array.name)).collect()
            }
            _ => {
                unread.push(array.name);
                continue;
            }
        };
        streams.extend(Columns::of(&array, names)?);
    }
    let fields: Vec<_> = streams.iter().flat_map(|stream| stream.names.clone()).collect();
    let batch_rows = records::batch_rows(8 * fields.len());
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

/// One `[N, F]` array: f32 if the coordinates are and that holds every attribute, else f64.
pub(super) fn write_matrix(sink: &mut Sink, table: &mut Table) -> Result<()> {
    table.drop_text();
    let is_f32 = |values: &Values| values.scalar() == Some(Scalar::F32);
    let fits_f32 = |column: &Attribute| {
        is_f32(&column.values) || column.values.exactly_as(Scalar::F32).is_some()
    };
    let scalar = if is_f32(&table.columns[0].values) && table.columns.iter().all(fits_f32) {
        Scalar::F32
    } else {
        Scalar::F64
    };
    table.convert(|values| values.scalar() == Some(scalar), |values| values.exactly_as(scalar));
    numpy::write_header(sink, scalar, &[table.rows(), table.columns.len()])?;
    records::write_binary(sink, &table.columns)
}

/// `points` of shape `[N, 3]`, and an array for each attribute.
pub(super) fn write_archive(sink: &mut Sink, table: &mut Table) -> Result<()> {
    table.drop_text();
    table.rename(|name| if name == "points" { "points_".into() } else { one_word(name) });
    let rows = table.rows();
    let coordinates = Coordinates::from_axes([0, 1, 2].map(|axis| &table.columns[axis].values))?;
    let mut arrays = vec![("points", Array::new([rows, 3], coordinates.flattened())?)];
    for column in &table.columns[3..] {
        arrays.push((&column.name, Array::new([rows], column.values.clone())?));
    }
    numpy::write_archive(sink, &arrays)
}
