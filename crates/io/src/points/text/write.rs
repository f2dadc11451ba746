//! Writing xyz, csv, tsv and pts files.

use std::borrow::Cow;
use std::io::Write;

use crate::meaning::vocabulary::CHANNELS;
use crate::meaning::{Change, Conversion, Fill, Steps};
use crate::output::Sink;
use crate::values::Scalar;
use crate::writing::{Batches, Table};
use crate::{Format, Result, Values, Written, records};

pub(crate) fn write(
    sink: &mut Sink,
    source: &mut dyn Batches,
    mut table: Table,
    format: Format,
) -> Result<Written> {
    let delimiter = match format {
        Format::Csv => b',',
        Format::Tsv => b'\t',
        _ => b' ',
    };
    if format == Format::Pts {
        keep_pts_columns(&mut table);
    }
    table.drop_metadata();
    table.rename(|name| inert(name.trim()));
    for column in &mut table.columns {
        let decimals = column.profile.meaning.steps.and_then(Steps::decimals);
        match (&mut column.conversion, decimals) {
            // Here a missing integer can simply be left out.
            (
                own @ Conversion {
                    scalar: Some(Scalar::I64 | Scalar::U64),
                    fill: Fill::Default(_),
                    ..
                },
                _,
            ) => own.scalar = None,
            (
                own @ Conversion { change: Change::None, scalar: Some(Scalar::F64), .. },
                Some(decimals),
            ) => own.change = Change::Decimals(decimals),
            _ => {}
        }
    }
    let names = table.names();
    if format == Format::Pts {
        writeln!(sink, "{}", table.rows)?;
    } else if format != Format::Xyz || names.len() > 3 {
        // Programs that expect only numbers in an xyz file pass over a comment.
        let mark = if format == Format::Xyz { "# " } else { "" };
        let names: Vec<_> = names.iter().map(|name| quote(name)).collect();
        writeln!(sink, "{mark}{}", names.join(&char::from(delimiter).to_string()))?;
    }

    // Text is read as f64, so f32 needs the digits that give the same value there.
    let decimals = table.schema.decimals.filter(|_| table.coordinate_type == Scalar::F64);
    let change = decimals.map_or(Change::None, Change::Decimals);
    let axis = Conversion { no_data: None, change, scalar: Some(Scalar::F64), fill: Fill::Natural };
    let mut altered = vec![0_usize; names.len()];
    table.for_each_with_axes(source, |columns| {
        let mut printable = Vec::new();
        for (index, &values) in columns.iter().enumerate() {
            let field = |text: &String| {
                let safe = inert(text);
                altered[index] += usize::from(safe != *text);
                quote(&safe)
            };
            printable.push(match values {
                _ if index < 3 => axis.apply(values).0,
                Values::Text(texts) => Cow::Owned(Values::Text(texts.iter().map(field).collect())),
                _ => Cow::Borrowed(values),
            });
        }
        records::write_ascii(
            sink,
            &printable.iter().map(|values| &**values).collect::<Vec<_>>(),
            delimiter,
        )
    })?;
    for (name, count) in names.iter().zip(altered).filter(|&(_, count)| count > 0) {
        table.warnings.push(format!(
            "{name}: {count} values are put on one line, or marked with ' as being no formula"
        ));
    }
    Ok(table.written(names))
}

/// A pts file has no names, so it holds only x, y, z, intensity and 8-bit colour, in that order.
fn keep_pts_columns(table: &mut Table) {
    let has_color = CHANNELS.iter().all(|name| table.position(name).is_some());
    table.retain(|column| {
        column.profile.is("intensity") || (has_color && column.profile.is_channel())
    });
    table.columns.sort_by_key(|column| CHANNELS.iter().position(|name| column.profile.is(name)));
    table.make_color_bytes();
}

/// Text that stays text: on one line, and not a formula to a spreadsheet.
fn inert(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    format!("{}{}", if is_formula { "'" } else { "" }, text.replace(['\r', '\n', '\0'], " "))
}

fn quote(text: &str) -> String {
    let bare = text.strip_prefix('\'').unwrap_or(text);
    if !bare.is_empty() && bare.chars().all(|c| c.is_alphanumeric() || "_.-:()[]".contains(c)) {
        text.into()
    } else {
        format!("\"{}\"", text.replace('"', "\"\""))
    }
}
