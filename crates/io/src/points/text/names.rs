//! Deciding which columns are x, y and z, and what the others are called.

use std::collections::HashSet;

use super::census::Tally;
use crate::ascii::dialect::Cell;
use crate::ascii::number::is_number;
use crate::ascii::rows::integer;
use crate::meaning::vocabulary::{AXES, without_unit};
use crate::opened::{positional_names, unnamed};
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
    let plain: Vec<_> = names.iter().map(|name| without_unit(name)).collect();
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

/// Whether a header gives the points by their longitude.
pub(super) fn are_degrees(names: &[String]) -> bool {
    let is_longitude =
        |&index: &usize| SYNONYMS[2][0].contains(&without_unit(&names[index]).as_str());
    axes(names).is_some_and(|[x, ..]| x.iter().any(is_longitude))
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
    let mut names: Vec<_> = (0..width).map(unnamed).collect();

    // Points' numbers are whole and seldom repeat, in whatever order they come.
    let first: Option<Vec<i64>> = fields(numeric[0]).map(integer).collect();
    let may_number_rows = first.is_some_and(|numbers| {
        let distinct = numbers.iter().collect::<HashSet<_>>().len();
        distinct > 1 && 10 * distinct >= 9 * numbers.len()
    });
    let has_fractions =
        |&column: &usize| fields(column).any(|field| integer::<i64>(field).is_none());
    if numeric.len() > 3
        && may_number_rows
        && numeric[1..3].iter().all(has_fractions)
        && !has_counts
    {
        assign(&mut names, &numeric, &["id", "x", "y", "z"]);
        let cause = format!(
            "there is no header, and column {} may be x or the points' numbers",
            numeric[0] + 1
        );
        return Err(Error::new(cause).settled_by("columns", names.join(",")));
    }
    assign(&mut names, &numeric, &AXES);
    Ok(names)
}

/// Names the other columns of a file without a header, by all that they hold.
pub(super) fn by_contents(names: &mut [String], tallies: &[Tally], has_counts: bool) {
    let others: Vec<_> =
        (0..names.len()).filter(|&column| !AXES.contains(&&*names[column])).collect();
    let is_after_z = |column: usize| names[..column].iter().any(|name| name == "z");
    let numeric: Vec<_> = (others.iter().copied())
        .filter(|&column| is_after_z(column) && tallies[column].is_mostly_numbers())
        .collect();
    let are_bytes = |columns: &[usize]| columns.iter().all(|&column| tallies[column].is_bytes());
    let usual: &[_] = match numeric[..] {
        [_] if has_counts => &["intensity"],
        [_, _, _] if are_bytes(&numeric) => &["r", "g", "b"],
        [_, _, _, last] if are_bytes(&numeric) && tallies[last].is_all_255() && !has_counts => {
            &["r", "g", "b", "alpha"]
        }
        [_, _, _, _] if are_bytes(&numeric[1..]) => &["intensity", "r", "g", "b"],
        _ => &[],
    };
    assign(names, &numeric, usual);
    for column in others.into_iter().filter(|&column| tallies[column].is_blank()) {
        names[column] = "_".into();
    }
}

fn assign(names: &mut [String], columns: &[usize], new: &[&str]) {
    columns.iter().zip(new).for_each(|(&column, &name)| names[column] = name.into())
}
