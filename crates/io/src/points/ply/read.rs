//! Reading the `vertex` element, in any encoding and beside any other elements.

use std::io::{BufReader, Seek};

use super::body;
use super::header::{Element, Header, Property};
use crate::ascii::{Section, open_section};
use crate::error::fail;
use crate::input::Input;
use crate::meaning::vocabulary::AXES;
use crate::opened::Opened;
use crate::records::{self, Field};
use crate::{Cloud, Result};

pub(crate) fn open(input: Input) -> Result<Opened> {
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
    for axis in AXES {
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
    let faces = header.elements.iter().filter(|element| element.name == "face");
    opened.info.faces = faces.map(|element| element.count).max().unwrap_or(0);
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
    let (vertices, end) = (&header.elements[position], start.at(source.stream_position()?));
    end.warn_of_more_rows(vertices.count, records::record_len(&fields))?;
    let source = start.at(vertices_start);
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
    let section = Section {
        first_line: header.lines + 1,
        newline: header.newline,
        rows_before: rows(&header.elements[..position]),
        rows: vertices.count,
        rows_after: rows(&header.elements[position + 1..]),
        trailing_lists: vertices.has_lists(),
    };
    open_section(start, &section, fields, Cloud::from_columns)
}
