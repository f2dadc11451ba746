//! The account that a writer gives.

/// What went into a point file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Written {
    /// The fields of each point, in the file's order.
    pub fields: Vec<String>,
    /// The attributes that the format cannot hold exactly, and `"CRS"` if that was lost.
    pub dropped: Vec<String>,
    /// The attributes that have another name in the file, each with that name.
    pub renamed: Vec<(String, String)>,
    /// Whatever else did not come through as it was, in a sentence each.
    pub warnings: Vec<String>,
}
