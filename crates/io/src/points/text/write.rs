//! Writing xyz, csv, tsv and pts files.

use std::io::Write;

use crate::cloud::find_attribute;
use crate::output::Sink;
use crate::points::writer::Table;
use crate::values::Scalar;
use crate::{Format, Result, Values, color, records};

pub(in crate::points) fn write(sink: &mut Sink, table: &mut Table, format: Format) -> Result<()> {
    let delimiter = match format {
        Format::Csv => b',',
        Format::Tsv => b'\t',
        _ => b' ',
    };
    // Text is read as f64, so f32 needs the digits that give the same value there.
    for column in &mut table.columns[..3] {
        if let Values::F32(_) = column.values {
            column.values = column.values.exactly_as(Scalar::F64).expect("f64 holds every f32");
        }
    }
    if format == Format::Pts {
        keep_pts_columns(table);
        writeln!(sink, "{}", table.rows())?;
    } else if format != Format::Xyz || table.columns.len() > 3 {
        // Programs that expect only numbers in an xyz file pass over a comment.
        let mark = if format == Format::Xyz { "# " } else { "" };
        let names: Vec<_> = table.columns.iter().map(|column| quote(&column.name)).collect();
        writeln!(sink, "{mark}{}", names.join(&char::from(delimiter).to_string()))?;
    }
    for column in &mut table.columns {
        if let Values::Text(texts) = &mut column.values {
            texts.iter_mut().for_each(|text| *text = quote(text));
        }
    }
    records::write_ascii(sink, &table.columns, delimiter)
}

/// A pts file has no names, so it holds only x, y, z, intensity and 8-bit colour, in that order.
fn keep_pts_columns(table: &mut Table) {
    table.drop_text();
    let intensity =
        ["intensity", "reflectance"].iter().find_map(|name| find_attribute(&table.columns, name));
    let channels = color::to_eight_bits(&mut table.columns);
    let kept: Vec<_> = (0..3).chain(intensity).chain(channels.into_iter().flatten()).collect();
    let mut columns: Vec<_> = table.columns.drain(..).map(Some).collect();
    table.columns.extend(kept.iter().filter_map(|&index| columns[index].take()));
    table.dropped.extend(columns.into_iter().flatten().map(|column| column.name));
}

/// One field that stays text: on one line, and not a formula to a spreadsheet.
fn quote(text: &str) -> String {
    let guard =
        if text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err() {
            "'"
        } else {
            ""
        };
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_.-:()[]".contains(c));
    if is_plain {
        format!("{guard}{text}")
    } else {
        format!("\"{guard}{}\"", text.replace('"', "\"\"").replace(['\r', '\n', '\0'], " "))
    }
}
