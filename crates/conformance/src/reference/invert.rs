//! Inverting neighbour lists.

use ndarray::Array1;
use pointmill::Dropped;

use super::Refusal;
use super::packing::splits;

/// How the entries are cut into rows.
#[derive(Clone, Debug)]
pub enum Rows {
    /// Where each row begins, and where the last one ends. Not empty.
    Splits(Vec<i64>),
    /// The shape `[R, k]` of a dense array.
    Dense([usize; 2]),
}

/// Neighbour lists, with the options that change the answer.
#[derive(Clone, Debug)]
pub struct Lists {
    /// The entries, row by row.
    pub indices: Vec<i64>,
    /// How they are cut into rows.
    pub rows: Rows,
    /// How many targets there are.
    pub num_targets: usize,
    /// The value of the entries to skip.
    pub padding: Option<i64>,
}

/// As [`pointmill::Inverted`]. Attributes move by [`gather`](super::sample::gather) with
/// `permutation`.
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Inverted {
    pub indices: Array1<i64>,
    pub row_splits: Array1<i64>,
    pub permutation: Array1<i32>,
    pub dropped: Dropped,
}

/// Lists, for each target, the rows that name it.
pub fn invert(lists: &Lists) -> Result<Inverted, Refusal> {
    let row_splits = match &lists.rows {
        Rows::Splits(row_splits) => row_splits.clone(),
        &Rows::Dense([rows, width]) => splits(vec![width; rows]).to_vec(),
    };
    check_splits(&row_splits, lists.indices.len() as i64)?;
    let mut named_by = vec![Vec::new(); lists.num_targets];
    let mut dropped = Dropped::default();
    for (row, ends) in row_splits.windows(2).enumerate() {
        for entry in ends[0] as usize..ends[1] as usize {
            let target = lists.indices[entry];
            if Some(target) == lists.padding {
                dropped.padding += 1;
            } else if 0 <= target && target < lists.num_targets as i64 {
                named_by[target as usize].push((row as i64, entry as i32));
            } else {
                return Err(bad_index(lists, row, entry));
            }
        }
    }
    Ok(Inverted {
        indices: named_by.iter().flatten().map(|&(row, _)| row).collect(),
        row_splits: splits(named_by.iter().map(Vec::len)),
        permutation: named_by.iter().flatten().map(|&(_, entry)| entry).collect(),
        dropped,
    })
}

fn check_splits(row_splits: &[i64], entries: i64) -> Result<(), Refusal> {
    for (position, &split) in row_splits.iter().enumerate() {
        let before = row_splits[position.saturating_sub(1)];
        let rule = match split {
            _ if position == 0 && split != 0 => "the first split must be 0".into(),
            _ if split < before => {
                format!("it must not be less than the split before it, {before}")
            }
            _ if position + 1 == row_splits.len() && split != entries => {
                format!("the last split must be the number of entries, {entries}")
            }
            _ if split > entries => {
                format!("it must not be more than the number of entries, {entries}")
            }
            _ => continue,
        };
        return Err(Refusal::invalid(format_args!(
            "row_splits[{position}] is {split}, but {rule}"
        )));
    }
    Ok(())
}

fn bad_index(lists: &Lists, row: usize, entry: usize) -> Refusal {
    let place = match lists.rows {
        Rows::Splits(_) => vec![entry],
        Rows::Dense([_, width]) => vec![row, entry - row * width],
    };
    let or_padding = lists.padding.map(|value| format!(", or be the padding value, {value}"));
    Refusal::invalid(format_args!(
        "indices{place:?} is {}, but it must be at least 0 and less than num_targets, {}{}",
        lists.indices[entry],
        lists.num_targets,
        or_padding.unwrap_or_default()
    ))
}
