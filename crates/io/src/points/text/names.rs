//! Deciding which columns are x, y and z, and what the others are called.

use super::dialect::Cell;
use super::number::is_number;
use super::rows::integer;
use crate::cloud::plain_name;
use crate::coordinates::AXES;
use crate::points::reader::{positional_names, unnamed};
use crate::{Error, Result};

/// Names for each axis. An earlier group wins, so `height` beside `z` is an attribute.
const SYNONYMS: [[&[&str]; 3]; 3] = [
    [&["x"], &["y"], &["z"]],
    [
        &["easting", "east", "posx", "positionx", "xcoord", "coordx", "pointx", "xm", "points0"],
        &["northing", "north", "posy", "positiony", "ycoord", "coordy", "pointy", "ym", "points1"],
        &["elevation", "elev", "posz", "positionz", "zcoord", "coordz", "pointz", "zm", "points2"],
    ],
    [&["longitude", "lon", "lng", "long"], &["latitude", "lat"], &["height", "altitude", "alt"]],
];

/// The columns that a header gives for x, y and z: for each, all that share the best name.
pub(super) fn axes(names: &[String]) -> Option<[Vec<usize>; 3]> {
    // A unit, as in `X (m)` or `x[ft]`, is not part of the name.
    let plain: Vec<_> = names
        .iter()
        .map(|name| plain_name(name.split(['(', '[']).next().unwrap_or(name)))
        .collect();
    let find = |axis: usize| {
        let matching = |group: &[&[&str]; 3]| {
            (0..plain.len())
                .filter(|&index| group[axis].contains(&plain[index].as_str()))
                .collect::<Vec<_>>()
        };
        SYNONYMS.iter().map(matching).find(|columns| !columns.is_empty())
    };
    Some([find(0)?, find(1)?, find(2)?])
}

/// A header's names, with the coordinates called x, y and z in the case that the file uses.
pub(super) fn from_header(mut names: Vec<String>) -> Result<Vec<String>> {
    let remedy = |cause: String, count: usize| {
        Err(Error::new(cause).settled_by("columns", positional_names(count.max(3)).join(",")))
    };
    let Some(axes) = axes(&names) else {
        return remedy(
            format!(
                "the header does not say which columns are x, y and z; it has: {}",
                names.join(", ")
            ),
            names.len(),
        );
    };
    for (columns, axis) in axes.iter().zip(AXES) {
        let [column] = columns[..] else {
            return remedy(
                format!("the header has {} columns for {axis}", columns.len()),
                names.len(),
            );
        };
        if !names[column].eq_ignore_ascii_case(axis) {
            names[column] = axis.into();
        }
    }
    Ok(names
        .into_iter()
        .enumerate()
        .map(|(index, name)| if name.is_empty() { unnamed(index) } else { name })
        .collect())
}

/// Names for `width` columns without a header: the first three that hold numbers are x, y and z.
pub(super) fn without_header(
    rows: &[&[Cell]],
    width: usize,
    has_counts: bool,
) -> Result<Vec<String>> {
    let fields = |column: usize| rows.iter().filter_map(move |row| Some(row.get(column)?.bytes));
    let is_numeric = |&column: &usize| {
        rows.is_empty() || 2 * fields(column).filter(|field| is_number(field)).count() >= rows.len()
    };
    let numeric: Vec<_> = (0..width).filter(is_numeric).collect();
    if numeric.len() < 3 {
        return Err(Error::new(format!(
            "only {} of the {width} columns hold numbers, and a point needs three",
            numeric.len()
        )));
    }
    let mut names: Vec<_> = (0..width)
        .map(
            |column| {
                if fields(column).all(<[u8]>::is_empty) { "_".into() } else { unnamed(column) }
            },
        )
        .collect();
    let mut assign = |columns: &[usize], new: &[&str]| {
        columns.iter().zip(new).for_each(|(&column, &name)| names[column] = name.into())
    };

    let first: Option<Vec<i64>> = fields(numeric[0]).map(integer).collect();
    let counts_rows =
        first.is_some_and(|numbers| numbers.len() > 2 && numbers.is_sorted_by(|a, b| a < b));
    let has_fractions =
        |&column: &usize| fields(column).any(|field| integer::<i64>(field).is_none());
    if numeric.len() > 3 && counts_rows && numeric[1..4].iter().all(has_fractions) && !has_counts {
        assign(&numeric, &["id", "x", "y", "z"]);
        let cause = format!(
            "there is no header, and column {} may be x or the points' numbers",
            numeric[0] + 1
        );
        return Err(Error::new(cause).settled_by("columns", names.join(",")));
    }
    assign(&numeric, &AXES);
    let are_bytes = |columns: &[usize]| {
        columns.iter().all(|&column| fields(column).all(|field| integer::<u8>(field).is_some()))
    };
    match &numeric[3..] {
        rest @ [_] if has_counts => assign(rest, &["intensity"]),
        rest @ [_, _, _] if are_bytes(rest) => assign(rest, &["r", "g", "b"]),
        rest @ [_, _, _, _] if are_bytes(&rest[1..]) => assign(rest, &["intensity", "r", "g", "b"]),
        _ => {}
    }
    Ok(names)
}
