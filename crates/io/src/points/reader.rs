//! Reading any point file in batches.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{LasInfo, e57, las, numpy, pcd, ply, raw, text};
use crate::cloud::find_name;
use crate::coordinates::AXES;
use crate::error::about;
use crate::input::Input;
use crate::records::{self, Field};
use crate::{Attribute, Cloud, Error, Format, ReadOptions, Result};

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
}

/// Gives the next batches of a file, or none at its end.
pub(super) type Decoder = Box<dyn FnMut() -> Result<Vec<Cloud>> + Send>;

/// A file whose header has been read and checked.
pub(super) struct Opened {
    pub info: FileInfo,
    pub empty: Cloud,
    pub decoder: Decoder,
}

impl Opened {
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
        let info = FileInfo { fields, points: Some(points), ..FileInfo::default() };
        Ok(Self { info, empty, decoder: Box::new(decoder) })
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
}

/// The points of a file, as batches in the file's order.
///
/// Memory stays bounded whatever the size of the file, except for a compressed PCD file, whose
/// body is one block. After an error there are no more batches.
pub struct PointReader {
    path: PathBuf,
    input: Input,
    info: FileInfo,
    empty: Cloud,
    decoder: Option<Decoder>,
    ready: VecDeque<Cloud>,
}

impl PointReader {
    /// Reads and checks the header.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        let path = path.as_ref();
        about(path, || {
            let input = Input::open(path)?;
            let start = input.clone();
            let Opened { info, empty, decoder } = match Format::of(path, Format::POINT_INPUTS)? {
                Format::Las | Format::Laz => las::open(start),
                Format::Ply => ply::open(start),
                Format::Pcd => pcd::open(start),
                Format::E57 => e57::open(start),
                Format::Raw => raw::open(start, path, options),
                format @ (Format::Npy | Format::Npz) => numpy::open(&start, format, options),
                _ => text::open(start, options),
            }?;
            Ok(Self {
                path: path.into(),
                input,
                info,
                empty,
                decoder: Some(decoder),
                ready: VecDeque::new(),
            })
        })
    }

    /// What the header says.
    pub fn info(&self) -> &FileInfo {
        &self.info
    }

    /// A cloud without points that has the file's coordinate type and attributes.
    pub fn empty_cloud(&self) -> Cloud {
        self.empty.clone()
    }

    /// About how many of the file's bytes have been read, and its size.
    pub fn progress(&self) -> (u64, u64) {
        (self.input.bytes_read().min(self.input.len()), self.input.len())
    }
}

impl Iterator for PointReader {
    type Item = Result<Cloud>;

    fn next(&mut self) -> Option<Result<Cloud>> {
        if self.ready.is_empty() {
            let mut decoder = self.decoder.take()?;
            match decoder() {
                Ok(batches) if batches.is_empty() => return None,
                Ok(batches) => self.ready = batches.into(),
                Err(error) => return Some(Err(error.in_file(&self.path))),
            }
            self.decoder = Some(decoder);
        }
        self.ready.pop_front().map(Ok)
    }
}

/// Reads a whole point file.
pub fn read_points(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Cloud> {
    let reader = PointReader::open(path, options)?;
    let mut cloud = reader.empty_cloud();
    cloud.append(reader.collect::<Result<Vec<_>>>()?);
    Ok(cloud)
}

/// The names that the caller gave to a file's `count` columns, if any.
pub(super) fn given_names(options: &ReadOptions, count: usize) -> Result<Option<Vec<String>>> {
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
pub(super) fn positional_names(count: usize) -> Vec<String> {
    (0..count)
        .map(|index| AXES.get(index).map_or_else(|| unnamed(index), |&axis| axis.into()))
        .collect()
}

pub(super) fn unnamed(index: usize) -> String {
    format!("column{}", index + 1)
}
