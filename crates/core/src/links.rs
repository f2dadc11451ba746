//! Lists whose entries name rows of another array, or are -1.

use crate::error::position_in;
use crate::lists::Lists;
use crate::{Error, Result, Rows, View, Voxels, check_count};

/// Their shapes are checked. Unless they are trusted, a backend checks their contents.
#[doc(hidden)]
#[derive(Debug)]
pub struct Links<'a> {
    lists: Lists<'a>,
    limit: usize,
    /// What errors call the limit.
    limit_name: &'static str,
    is_trusted: bool,
}

impl<'a> Links<'a> {
    pub(crate) fn new(lists: Lists<'a>, limit: usize, limit_name: &'static str) -> Result<Self> {
        check_count("rows", limit as u128)?;
        Ok(Self { lists, limit, limit_name, is_trusted: false })
    }

    pub(crate) fn of_voxels(voxels: &'a Voxels) -> Result<Self> {
        let groups = &voxels.groups;
        let lists = Lists::new(groups.point_indices.view(), Some(groups.row_splits.view()))?;
        Ok(Self::new(lists, groups.points, "the points")?.trusted(true))
    }

    pub(crate) fn trusted(self, is_trusted: bool) -> Self {
        Self { is_trusted, ..self }
    }

    /// i32 or i64, with the entries in row-major order.
    pub fn indices(&self) -> &View<'a> {
        &self.lists.indices
    }

    pub fn rows(&self) -> &Rows<'a> {
        &self.lists.rows
    }

    pub fn row_count(&self) -> usize {
        self.lists.row_count()
    }

    /// The rows that entries can name.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Whether they are a backend's own i32 result. With splits they are then those of voxels, which
    /// have no -1 and name no row twice.
    pub fn is_trusted(&self) -> bool {
        self.is_trusted
    }

    /// As [`InvertJob::bad_split`](crate::InvertJob::bad_split).
    pub fn bad_split(&self, position: usize, previous: i64, value: i64) -> Error {
        self.lists.bad_split(position, previous, value)
    }

    /// The error for the first entry that is neither a row nor -1. It may outlive the arrays.
    pub fn bad_index(&self) -> impl Fn(usize, i64) -> Error + Send + Sync + use<> {
        let (name, shape) = (self.lists.name, self.indices().shape().to_vec());
        let (limit_name, limit) = (self.limit_name, self.limit);
        move |position, value| {
            let rule = format!("it must be at least -1 and less than {limit_name}, {limit}");
            Error::invalid_at(name, &position_in(&shape, position), value, rule)
        }
    }
}
