//! Telling a decimal comma from one that groups thousands.

use crate::ascii::dialect::{Cell, Dialect};
use crate::ascii::number::{Notation, is_number, readings};
use crate::error::excerpt;
use crate::{Decimal, Error, ReadOptions, Result};

/// The decimal mark that the coordinates use or, if they are all whole, the other columns.
pub(super) fn notation(
    rows: &[&[Cell]],
    axes: &[usize; 3],
    dialect: Dialect,
    options: &ReadOptions,
) -> Result<Notation> {
    if let Some(decimal) = options.decimal {
        return Ok(Notation { decimal, grouped: true });
    }
    let has_mark =
        |field: &&[u8]| field.iter().any(|byte| b".,".contains(byte)) && is_number(field);
    let mut fields: Vec<_> = rows
        .iter()
        .flat_map(|row| axes.iter().filter_map(|&axis| Some(row.get(axis)?.bytes)))
        .filter(has_mark)
        .collect();
    if fields.is_empty() {
        fields = rows
            .iter()
            .flat_map(|row| row.iter().map(|cell| cell.bytes))
            .filter(has_mark)
            .collect();
    }
    let only = |reading: usize| {
        fields.iter().filter(|field| readings(field)[1 - reading].is_none()).count()
    };
    let (points, commas) = (only(0), only(1));
    let with_comma = fields.iter().find(|field| field.contains(&b','));
    let decimal = match with_comma {
        _ if points != commas => {
            if points > commas {
                Decimal::Point
            } else {
                Decimal::Comma
            }
        }
        None => Decimal::Point,
        Some(_)
            if dialect.delimiter == b';' && fields.iter().all(|field| !field.contains(&b'.')) =>
        {
            Decimal::Comma
        }
        Some(field) => {
            let cause = format!(
                "the comma in {} may be a decimal mark or may group thousands",
                excerpt(field)
            );
            return Err(Error::new(cause).settled_by("decimal", "comma"));
        }
    };
    let grouped =
        fields.iter().any(|field| field.iter().filter(|byte| b".,".contains(byte)).count() > 1);
    Ok(Notation { decimal, grouped })
}
