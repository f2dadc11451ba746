//! What every format's reader gives once it has read a header.

use std::io::Read;
use std::sync::Arc;

use crate::attribute::Attribute;
use crate::cloud::Cloud;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::meaning::Schema;
use crate::meaning::vocabulary::{AXES, find_name};
use crate::options::ReadOptions;
use crate::records::{self, Field};

/// What a point file says about itself before its points are read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FileInfo {
    /// The fields of a point, coordinates included, as the file names them.
    pub fields: Vec<String>,
    /// The number of points, if the format states it.
    pub points: Option<u64>,
    /// The fields that are passed over, such as lists.
    pub unread: Vec<String>,
    /// The header of a LAS or LAZ file.
    pub las: Option<LasInfo>,
    /// The number of faces, if the points are the vertices of a mesh. Faces are not read.
    pub faces: u64,
}

/// What the header of a LAS or LAZ file says.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LasInfo {
    /// Major and minor version.
    pub version: [u8; 2],
    /// The point data record format, 0 to 10.
    pub point_format: u8,
    /// The size of a step on each axis.
    pub scale: [f64; 3],
    /// The position of step 0.
    pub offset: [f64; 3],
    /// The coordinate reference system, as WKT or `EPSG:n`.
    pub crs: Option<String>,
    /// The GPS second that `gps_time` counts from, or `None` if it counts from the start of a week.
    pub time_origin: Option<u64>,
}

/// Gives the next batches of a file, or none at its end.
pub(crate) type Decoder = Box<dyn FnMut() -> Result<Vec<Cloud>> + Send>;

/// Opens a file again, without working out its layout a second time.
pub(crate) type Reopen = Arc<dyn Fn(Input) -> Result<Opened> + Send + Sync>;

/// A file whose header has been read and checked.
pub(crate) struct Opened {
    pub info: FileInfo,
    /// Every batch has its attributes, in the same order and of the same types.
    pub empty: Cloud,
    pub decoder: Decoder,
    pub reopen: Option<Reopen>,
}

impl Opened {
    pub fn new(
        info: FileInfo,
        empty: Cloud,
        decoder: impl FnMut() -> Result<Vec<Cloud>> + Send + 'static,
    ) -> Self {
        Self { info, empty, decoder: Box::new(decoder), reopen: None }
    }

    /// A file of `points` rows. `read` gives the next so many; it is first asked for none.
    pub fn counted(
        fields: Vec<String>,
        points: u64,
        batch_rows: usize,
        mut read: impl FnMut(usize) -> Result<Cloud> + Send + 'static,
    ) -> Result<Self> {
        let (empty, mut left) = (read(0)?, points);
        let decoder = move || {
            let rows = left.min(batch_rows as u64);
            left -= rows;
            Ok(if rows == 0 { Vec::new() } else { vec![read(rows as usize)?] })
        };
        Ok(Self::new(
            FileInfo { fields, points: Some(points), ..FileInfo::default() },
            empty,
            decoder,
        ))
    }

    /// A file of `points` binary records, whose columns `finish` turns into a cloud.
    pub fn records(
        mut source: impl Read + Send + 'static,
        fields: Vec<Field>,
        points: u64,
        finish: impl Fn(Vec<Attribute>) -> Result<Cloud> + Send + 'static,
    ) -> Result<Self> {
        let names = fields.iter().map(|field| field.name.clone()).collect();
        let batch_rows = records::batch_rows(records::record_len(&fields));
        Self::counted(names, points, batch_rows, move |rows| {
            finish(records::read(&mut source, &fields, rows)?)
        })
    }

    /// Where the reader states what holds for all batches.
    pub fn schema(&mut self) -> &mut Schema {
        Arc::make_mut(&mut self.empty.schema)
    }
}

/// The names that the caller gave to a file's `count` columns, if any.
pub(crate) fn given_names(options: &ReadOptions, count: usize) -> Result<Option<Vec<String>>> {
    let Some(names) = &options.columns else { return Ok(None) };
    let cause = if names.len() != count {
        format!("{} columns were named, but the file has {count}", names.len())
    } else if let Some(axis) = AXES.iter().find(|axis| find_name(names.iter(), axis).is_none()) {
        format!("none of the columns was named {axis}")
    } else {
        return Ok(Some(names.clone()));
    };
    Err(Error::new(cause).settled_by("columns", positional_names(count.max(3)).join(",")))
}

/// x, y, z, column4, column5 and so on.
pub(crate) fn positional_names(count: usize) -> Vec<String> {
    (0..count)
        .map(|index| AXES.get(index).map_or_else(|| unnamed(index), |&axis| axis.into()))
        .collect()
}

pub(crate) fn unnamed(index: usize) -> String {
    format!("column{}", index + 1)
}
