//! PLY: the `vertex` element, in any encoding and beside any other elements.

mod body;
mod header;

use std::io::{BufReader, Seek, Write};

use header::{Element, Header, Property, TYPE_NAMES};

use super::reader::Opened;
use super::text;
use super::writer::{Table, one_word};
use crate::error::fail;
use crate::input::Input;
use crate::output::Sink;
use crate::records::{self, Field};
use crate::values::Scalar;
use crate::{Attribute, Cloud, Encoding, Error, Result, Values, color};

pub(super) fn open(input: Input) -> Result<Opened> {
    let header = Header::read(&input)?;
    let Some(position) = header.elements.iter().position(|element| element.name == "vertex") else {
        fail!("the file has no vertex element");
    };
    let vertices = &header.elements[position];
    let fields: Vec<Field> = vertices
        .properties
        .iter()
        .filter(|property| property.list.is_none())
        .map(|property| property.field.clone())
        .collect();
    for axis in crate::coordinates::AXES {
        if !fields.iter().any(|field| field.name.eq_ignore_ascii_case(axis)) {
            fail!("the vertex element has no {axis} property");
        }
    }
    let start = input.at(header.len);
    let mut opened = if header.ascii {
        open_ascii(start, &header, position, fields)
    } else {
        open_binary(start, &header, position, fields)
    }?;
    let name = |property: &Property| property.field.name.clone();
    opened.info.fields = vertices.properties.iter().map(name).collect();
    opened.info.unread =
        vertices.properties.iter().filter(|property| property.list.is_some()).map(name).collect();
    Ok(opened)
}

fn open_binary(
    start: Input,
    header: &Header,
    position: usize,
    fields: Vec<Field>,
) -> Result<Opened> {
    // Going through every element finds both the vertices and a file that is cut off after them.
    let (mut source, mut vertices_start) = (BufReader::new(start.clone()), 0);
    for (index, element) in header.elements.iter().enumerate() {
        if index == position {
            vertices_start = source.stream_position()?;
        }
        body::skip(&mut source, element)?;
    }
    let (vertices, source) = (&header.elements[position], start.at(vertices_start));
    if vertices.has_lists() {
        return Opened::records(
            body::WithoutLists::new(source, vertices.clone()),
            fields,
            vertices.count,
            Cloud::from_columns,
        );
    }
    Opened::records(source, fields, vertices.count, Cloud::from_columns)
}

fn open_ascii(
    start: Input,
    header: &Header,
    position: usize,
    fields: Vec<Field>,
) -> Result<Opened> {
    let vertices = &header.elements[position];
    if vertices.properties.iter().take(fields.len()).any(|property| property.list.is_some()) {
        fail!("in an ASCII file, a vertex's lists must come after its other properties");
    }
    let rows = |elements: &[Element]| {
        let filled = elements.iter().filter(|element| !element.properties.is_empty());
        filled.fold(0_u64, |sum, element| sum.saturating_add(element.count))
    };
    start.expect(rows(&header.elements), 1, "rows")?;
    let section = text::Section {
        first_line: header.lines + 1,
        newline: header.newline,
        rows_before: rows(&header.elements[..position]),
        rows: vertices.count,
        rows_after: rows(&header.elements[position + 1..]),
        trailing_lists: vertices.has_lists(),
    };
    text::open_section(start, &section, fields, Cloud::from_columns)
}

pub(super) fn write(sink: &mut Sink, table: &mut Table, encoding: Encoding) -> Result<()> {
    color::to_eight_bits(&mut table.columns);
    let fits = |values: &Values| !matches!(values.scalar(), None | Some(Scalar::I64 | Scalar::U64));
    table.convert(fits, |values| {
        [Scalar::I32, Scalar::U32, Scalar::F64]
            .into_iter()
            .find_map(|scalar| values.exactly_as(scalar))
    });
    table.rename(|name| match name {
        "normal_x" | "normal_y" | "normal_z" => name.replace("ormal_", ""),
        _ => one_word(name),
    });
    if encoding == Encoding::Ascii {
        write_header(sink, "ascii", &table.columns, None)?;
        return records::write_ascii(sink, &table.columns, b' ');
    }
    write_header(sink, "binary_little_endian", &table.columns, None)?;
    records::write_binary(sink, &table.columns)
}

pub(crate) fn write_header(
    sink: &mut Sink,
    encoding: &str,
    columns: &[Attribute],
    faces: Option<usize>,
) -> Result<()> {
    writeln!(sink, "ply\nformat {encoding} 1.0\nelement vertex {}", columns[0].values.len())?;
    for Attribute { name, values } in columns {
        let entry = TYPE_NAMES.iter().find(|(scalar, ..)| Some(*scalar) == values.scalar());
        let (_, type_name, _) =
            entry.ok_or_else(|| Error::new(format!("PLY has no type for {name}")))?;
        writeln!(sink, "property {type_name} {name}")?;
    }
    if let Some(faces) = faces {
        writeln!(sink, "element face {faces}\nproperty list uchar int vertex_indices")?;
    }
    Ok(writeln!(sink, "end_header")?)
}
