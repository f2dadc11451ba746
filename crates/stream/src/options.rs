//! How the points of a cell become one.

use pointmill::{Grid, Rule};

use crate::matrix::axis_named;

/// How to sample files. Of [`rule`](Self::rule), [`lowest`](Self::lowest),
/// [`highest`](Self::highest) and [`mean`](Self::mean), the last one called counts.
#[derive(Clone, Debug)]
pub struct SampleOptions {
    pub(crate) grid: Grid,
    pub(crate) keep: Keep,
    pub(crate) labels: Vec<String>,
    pub(crate) batch: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Keep {
    Rule(Rule),
    Extreme { attribute: String, is_highest: bool },
    Mean,
}

impl SampleOptions {
    /// Keeps the point nearest each cell's centre. The grid cuts x, y and z, or the first of them.
    pub fn new(grid: Grid) -> Self {
        Self { grid, keep: Keep::Rule(Rule::Center), labels: Vec::new(), batch: None }
    }

    /// Keeps the point that a rule of the engine picks. Its columns are x, y and z.
    pub fn rule(self, rule: Rule) -> Self {
        Self { keep: Keep::Rule(rule), ..self }
    }

    /// Keeps the point with the least value of a coordinate or an attribute, the first among equals.
    ///
    /// Attributes are compared exactly. A point whose value is missing counts as not finite.
    pub fn lowest(self, name: &str) -> Self {
        self.extreme(name, false)
    }

    /// As [`lowest`](Self::lowest), for the greatest value.
    pub fn highest(self, name: &str) -> Self {
        self.extreme(name, true)
    }

    fn extreme(self, name: &str, is_highest: bool) -> Self {
        match axis_named(name) {
            Some(axis) if is_highest => self.rule(Rule::Highest(axis)),
            Some(axis) => self.rule(Rule::Lowest(axis)),
            None => Self { keep: Keep::Extreme { attribute: name.into(), is_highest }, ..self },
        }
    }

    /// Gives each cell's centroid. Measurements are averaged over the points that have them,
    /// normals are brought back to unit length, and labels are those of the cell's first point.
    pub fn mean(self) -> Self {
        Self { keep: Keep::Mean, ..self }
    }

    /// Attributes that [`mean`](Self::mean) must take for labels, although their names do not say so.
    pub fn labels(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { labels: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// About the most points to give the device at once, by default as many as its memory takes.
    /// A device's limit on one array lowers it. It never changes the result.
    pub fn batch(self, points: usize) -> Self {
        Self { batch: Some(points), ..self }
    }
}
