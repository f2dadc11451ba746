//! Choosing a point format, and filling its standard fields.

use super::fields;
use crate::meaning::{Change, Extent, Fill, LasOrigin, Range, Steps};
use crate::packed::Field;
use crate::values::Scalar;
use crate::writing::{Column, Table};

/// A column that was defined as extra bytes stays that, whatever its name.
fn find<'a>(columns: &'a [Column], name: &str) -> Option<(usize, &'a Column)> {
    columns.iter().enumerate().find(|(_, column)| {
        column.profile.is(name)
            && !matches!(column.profile.meaning.las, Some(LasOrigin::Extra { .. }))
    })
}

/// The smallest format that has a field for each standard attribute. Formats 0 to 5 are for
/// points that come from one, and only while its narrow fields hold them.
pub(super) fn point_format(columns: &[Column], source: Option<u8>) -> u8 {
    let column = |name| find(columns, name).map(|(_, column)| column);
    let has = |name| column(name).is_some();
    let exceeds = |name, most: f64| column(name).is_some_and(|it| it.profile.extent.max > most);
    let has_color = ["red", "green", "blue"].into_iter().all(has);
    let has_nir = has_color && has("nir");
    // Offsets into waveforms mean nothing without the header that describes those.
    let has_waves = column("wavepacket_offset").is_some_and(|it| it.profile.meaning.las.is_some());
    let is_extended = source.is_none_or(|format| format >= 6)
        || has_nir
        || ["scan_angle", "overlap", "scanner_channel"].into_iter().any(has)
        || column("scan_angle_rank").is_some_and(|it| !it.profile.extent.fits(Scalar::I8))
        || exceeds("classification", 31.0)
        || exceeds("return_number", 7.0)
        || exceeds("number_of_returns", 7.0);
    match (is_extended, has_waves) {
        (false, false) => u8::from(has("gps_time")) + 2 * u8::from(has_color),
        (false, true) => 4 + u8::from(has_color),
        (true, false) => 6 + u8::from(has_color) + u8::from(has_nir),
        (true, true) => 9 + u8::from(has_color),
    }
}

/// Takes the columns of the format's standard fields out of `table`, each with its field's place.
/// An attribute whose own numbers do not survive in its field also stays in the table.
pub(super) fn take_columns(table: &mut Table, point_format: u8) -> Vec<(usize, Column)> {
    let mut taken = Vec::new();
    for (place, field) in fields::standard(point_format).fields.iter().enumerate() {
        let stand_in =
            || find(&table.columns, "scan_angle_rank").filter(|_| field.name == "scan_angle");
        let Some((index, original)) = find(&table.columns, &field.name).or_else(stand_in) else {
            continue;
        };
        let mut column = original.clone();
        column.give_usual_name(&field.name);
        let is_whole = convert(&mut column, field);
        if is_whole && !column.profile.standard.is_some_and(|standard| standard.is_stand_in) {
            table.columns.remove(index);
        } else {
            let original = &mut table.columns[index];
            if original.name.eq_ignore_ascii_case(&field.name) {
                original.give_usual_name(&format!("{}_original", original.name));
            } else if column.profile.standard.is_some_and(|it| !it.is_stand_in) {
                // Under another program's name it would pass for the field itself.
                original.give_usual_name(&format!("{}_original", field.name));
            }
            if !is_whole {
                let how = match column.conversion.change {
                    Change::Rescale { from, to } => {
                        format!("is scaled from the range {from} to that of {to}")
                    }
                    _ => "does not hold every value as it is".into(),
                };
                table.warnings.push(format!(
                    "{} {how}; the input's numbers are in the extra bytes {}",
                    field.name, original.name
                ));
            }
            column.is_copy = true;
        }
        taken.push((place, column));
    }
    taken
}

/// Sets how `column` fills `field`. False if the attribute's numbers cannot be had back from it.
fn convert(column: &mut Column, field: &Field) -> bool {
    let (extent, range) = (column.profile.extent, column.profile.meaning.range);
    // Return numbers count from 1.
    let default = i128::from(matches!(&*field.name, "return_number" | "number_of_returns"));
    // A LAS file with 8-bit colour stays one.
    let is_las_color = column.scalar() != Some(Scalar::U8)
        && column.profile.meaning.las.is_some()
        && (range == Some(Range::BYTE) && extent.is_whole);
    column.conversion.scalar = Some(field.scalar);
    column.conversion.fill = Fill::Default(default);
    let fits =
        extent.fits(field.scalar) && (field.scalar.is_float() || extent.is_within(field.limits()));
    if column.profile.is_channel() {
        let from = range.filter(|_| !is_las_color).unwrap_or(Range::WORD);
        column.rescale(from, Range::WORD, field.scalar, 0);
        return true;
    }
    column.conversion.change = if column.profile.is_intensity() {
        let from = intensity_range(range, &extent);
        if from == Range::WORD { Change::None } else { Change::Rescale { from, to: Range::WORD } }
    } else if field.name == "scan_angle"
        && (column.profile.is("scan_angle_rank") || !extent.is_whole)
    {
        column.conversion.change = Change::ToSteps(Steps::SCAN_ANGLE);
        return extent.min >= -180.0 && extent.max <= 180.0;
    } else if fits || field.scalar.is_float() {
        Change::None
    } else {
        Change::Within(field.limits())
    };
    fits && column.conversion.change == Change::None
}

/// Counts go into the field as they are. Values on no usual scale are stretched over it.
fn intensity_range(range: Option<Range>, extent: &Extent) -> Range {
    match range {
        _ if extent.is_empty() => Range::WORD,
        Some(range) if range.is_counts() => Range::WORD,
        Some(range) => range,
        None if Range::WORD.covers(extent) && (extent.is_whole || extent.max >= 255.0) => {
            Range::WORD
        }
        None => {
            let low = extent.min.clamp(f64::from(f32::MIN), 0.0);
            Range::new(low, extent.max.clamp(low + f64::EPSILON * (1.0 - low), f64::from(f32::MAX)))
        }
    }
}
