//! Reading any point file in batches.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use super::{e57, las, numpy, pcd, ply, raw, text};
use crate::error::about;
use crate::input::Input;
use crate::opened::{Decoder, FileInfo, Opened, Reopen};
use crate::{Cloud, Format, ReadOptions, Result};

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
    pub(crate) reopen: Option<Reopen>,
    ready: VecDeque<Cloud>,
}

impl PointReader {
    /// Reads and checks the header. A text file with attributes is looked through once, since
    /// only all of its values tell what its columns are.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Self> {
        Self::start(path.as_ref(), options, None)
    }

    /// `reopen` is that of an earlier reader of the file.
    pub(crate) fn start(
        path: &Path,
        options: &ReadOptions,
        reopen: Option<Reopen>,
    ) -> Result<Self> {
        about(path, || {
            let input = Input::open(path)?;
            let start = input.clone();
            let opened = match (reopen, Format::of(path, Format::POINT_INPUTS)?) {
                (Some(reopen), _) => reopen(start),
                (_, Format::Las | Format::Laz) => las::open(start),
                (_, Format::Ply) => ply::open(start),
                (_, Format::Pcd) => pcd::open(start),
                (_, Format::E57) => e57::open(start),
                (_, Format::Raw) => raw::open(start, path, options),
                (_, format @ (Format::Npy | Format::Npz)) => numpy::open(&start, format, options),
                _ => text::open(start, options),
            };
            let Opened { info, empty, decoder, reopen } = opened?;
            let (decoder, ready) = (Some(decoder), VecDeque::new());
            Ok(Self { path: path.into(), input, info, empty, decoder, reopen, ready })
        })
    }

    /// What is odd about the file, as far as it has been read, in a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        let about_file = |warning| format!("{}: {warning}", self.path.display());
        self.input.warnings().iter().map(about_file).collect()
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
        let mut batch = self.ready.pop_front()?;
        batch.schema = self.empty.schema.clone();
        Some(Ok(batch))
    }
}
