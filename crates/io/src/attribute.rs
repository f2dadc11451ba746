//! A named column.

use crate::values::Values;

/// One named value for each point.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attribute {
    /// The name, as the file spells it.
    pub name: String,
    /// The values, in the order of the points.
    pub values: Values,
}

impl Attribute {
    /// Names a column of values.
    pub fn new(name: impl Into<String>, values: impl Into<Values>) -> Self {
        Self { name: name.into(), values: values.into() }
    }
}
