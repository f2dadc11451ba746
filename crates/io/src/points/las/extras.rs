//! Defining extra bytes for the attributes that have no standard field.

use super::descriptor::{self, Descriptor, LONGEST_NAME};
use crate::meaning::{Change, Conversion, Fill, LasOrigin};
use crate::packed::Field;
use crate::writing::{Column, Table, one_word};

/// As many as one variable-length record holds.
const MOST_DESCRIPTORS: usize = u16::MAX as usize / descriptor::LEN;
/// What is left of a long name, with room for a number that makes it unique.
const SHORTENED_NAME: usize = LONGEST_NAME - 5;

/// Puts the table's columns in the order of their bytes, and gives their definitions.
pub(super) fn define(table: &mut Table, standard: &[Field]) -> Vec<Descriptor> {
    let names: Vec<_> = table.columns.iter().map(|column| column.name.clone()).collect();
    table.rename(|name| {
        let is_taken = standard.iter().any(|field| field.name.eq_ignore_ascii_case(name));
        let mut word = one_word(&if is_taken { format!("{name}_original") } else { name.into() });
        word.truncate(if word.len() > LONGEST_NAME { SHORTENED_NAME } else { LONGEST_NAME });
        word
    });
    let mut waiting: Vec<_> = table.columns.drain(..).zip(names).collect();
    let mut descriptors = Vec::new();
    while !waiting.is_empty() {
        if descriptors.len() == MOST_DESCRIPTORS {
            table.dropped.extend(waiting.drain(..).map(|(column, _)| column.profile.name));
        } else if let Some((descriptor, columns)) = as_defined(&mut waiting) {
            descriptors.push(descriptor);
            table.columns.extend(columns);
        } else {
            let (column, _) = waiting.remove(0);
            descriptors.push(as_it_is(&column, &mut table.warnings));
            table.columns.push(column);
        }
    }
    descriptors
}

fn origin(column: &Column) -> Option<(Descriptor, usize, bool)> {
    match &column.profile.meaning.las {
        Some(LasOrigin::Extra { descriptor, element, is_changed }) => {
            Some((Descriptor::from_bytes(descriptor)?, *element, *is_changed))
        }
        _ => None,
    }
}

/// Takes the first column, and the rest of its array, if their own definition still holds them.
fn as_defined(waiting: &mut Vec<(Column, String)>) -> Option<(Descriptor, Vec<Column>)> {
    let (mut descriptor, ..) = origin(&waiting[0].0)?;
    let (scalar, count) = descriptor.shape()?;
    let place = |element| {
        let is_it = |(other, own, _)| other == descriptor && own == element;
        waiting.iter().position(|(column, _)| origin(column).is_some_and(is_it))
    };
    let places: Vec<_> = (0..count).map(place).collect::<Option<_>>()?;
    let mut columns: Vec<_> = places.iter().map(|&place| waiting[place].0.clone()).collect();

    let has_gaps = columns.iter().any(|column| column.profile.extent.missing > 0);
    let new_no_data =
        scalar.spare_value().filter(|_| has_gaps && descriptor.fill(0) == Fill::Natural);
    new_no_data.into_iter().for_each(|no_data| descriptor.set_no_data(no_data));
    for (element, column) in columns.iter_mut().enumerate() {
        let (extent, steps, fill) =
            (column.profile.extent, descriptor.steps(element), descriptor.fill(element));
        let stored =
            [extent.min, extent.max].map(|end| steps.map_or(end, |steps| steps.step(end).round()));
        let [least, greatest] = scalar.limits();
        let holds = match steps {
            _ if extent.is_empty() => true,
            None => extent.fits(scalar),
            Some(_) if scalar.is_float() => true,
            Some(_) => {
                column.is_on_steps && stored.iter().all(|end| (least..=greatest).contains(end))
            }
        };
        let is_spare_used = new_no_data.is_some_and(|no_data| stored.contains(&(no_data as f64)));
        if !holds
            || is_spare_used
            || (extent.missing > 0 && fill == Fill::Natural && !scalar.is_float())
        {
            return None;
        }
        let change = steps.map_or(Change::None, Change::ToSteps);
        column.conversion = Conversion { change, scalar: Some(scalar), fill, ..column.conversion };
        column.name.clone_from(&waiting[places[element]].1);
        if origin(column).is_some_and(|(.., is_changed)| is_changed) {
            descriptor.forget_bounds();
        }
    }
    let mut place = 0..;
    waiting.retain(|_| place.next().is_some_and(|place| !places.contains(&place)));
    Some((descriptor, columns))
}

/// A definition of the column's own type, with the description that it had.
fn as_it_is(column: &Column, warnings: &mut Vec<String>) -> Descriptor {
    let scalar = column.scalar().expect("text has been dropped");
    let mut descriptor = Descriptor::new(&column.name, scalar);
    if let Fill::NoData(no_data) = column.conversion.fill {
        descriptor.set_no_data(no_data);
    }
    if let Some((earlier, ..)) = origin(column) {
        descriptor.take_description(&earlier);
        warnings.push(format!(
            "{} is stored as plain {}, since its earlier definition no longer holds it",
            column.name,
            scalar.name()
        ));
    }
    descriptor
}
