//! Where each cloud of a packed batch begins.

use std::ops::Range;
use std::sync::Arc;

use crate::{Error, Result, check_count};

/// Checked `batch_splits`.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Batch {
    splits: Arc<[i64]>,
}

impl Batch {
    /// Without `splits`, all `points` are one cloud.
    pub(crate) fn new(splits: Option<Arc<[i64]>>, points: usize) -> Result<Self> {
        Self::named(splits, points, "batch_splits", "points")
    }

    /// The same, where errors call the splits `name` and the points `unit`.
    pub(crate) fn named(
        splits: Option<Arc<[i64]>>,
        points: usize,
        name: &str,
        unit: &str,
    ) -> Result<Self> {
        let end = check_count(unit, points as u128)? as i64;
        let splits = splits.unwrap_or_else(|| [0, end].into());
        if splits.is_empty() {
            return Err(Error::invalid(name, "empty", "it must start with 0"));
        }
        let clouds = check_count("clouds", splits.len() as u128 - 1)?;
        if splits[0] == 0 && splits[clouds] == end && splits.is_sorted() {
            return Ok(Self { splits });
        }
        let mut previous = 0;
        for (position, &value) in splits.iter().enumerate() {
            if let Some(rule) = broken_split_rule(position, clouds, previous, value, end, unit) {
                return Err(Error::invalid_at(name, &[position], value, rule));
            }
            previous = value;
        }
        unreachable!("some split breaks a rule")
    }

    /// One value more than there are clouds, from 0 up to the number of points.
    pub fn splits(&self) -> &[i64] {
        &self.splits
    }

    /// The indices of the points of `cloud`.
    pub fn range(&self, cloud: usize) -> Range<usize> {
        self.splits[cloud] as usize..self.splits[cloud + 1] as usize
    }

    pub fn clouds(&self) -> usize {
        self.splits.len() - 1
    }
}

/// The rule, if any, that `value` breaks at `position` of splits whose `last` one must be `end`.
pub(crate) fn broken_split_rule(
    position: usize,
    last: usize,
    previous: i64,
    value: i64,
    end: i64,
    unit: &str,
) -> Option<String> {
    if position == 0 && value != 0 {
        Some("the first split must be 0".into())
    } else if position > 0 && value < previous {
        Some(format!("it must not be less than the split before it, {previous}"))
    } else if position == last && value != end {
        Some(format!("the last split must be the number of {unit}, {end}"))
    } else if value > end {
        Some(format!("it must not be more than the number of {unit}, {end}"))
    } else {
        None
    }
}
