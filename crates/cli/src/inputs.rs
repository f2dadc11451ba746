//! Reading one or several point files, with progress.

use std::path::PathBuf;

use anyhow::Result;
use indicatif::ProgressBar;
use pointmill_io::{Cloud, Coordinates, PointReader, ReadOptions};

use crate::agreement::Agreement;
use crate::progress;
use crate::summary::Summary;

/// About what a line of text takes, to guess how many points a file has.
const BYTES_PER_LINE: u64 = 30;

/// Some points of the file with this number.
pub struct Piece {
    pub file: usize,
    pub cloud: Cloud,
}

/// The points of all files in order, with one file open at a time.
pub struct Inputs<'a> {
    paths: &'a [PathBuf],
    options: ReadOptions,
    /// No points, but the coordinate type and the attributes that all files have.
    pub common: Cloud,
    pub estimated_points: u64,
    file: usize,
    reader: Option<PointReader>,
    finished_bytes: u64,
    bar: ProgressBar,
}

impl<'a> Inputs<'a> {
    /// Checks every header first, so that a bad last file does not waste the work on the others.
    pub fn open(paths: &'a [PathBuf], options: ReadOptions, summary: &mut Summary) -> Result<Self> {
        let (mut empty_clouds, mut unread) = (Vec::new(), Vec::new());
        let (mut bytes, mut estimated_points) = (0, 0_u64);
        let mut agreement = Agreement::default();
        for path in paths {
            let reader = PointReader::open(path, &options)?;
            let (info, (_, len)) = (reader.info(), reader.progress());
            if len == 0 {
                summary.warn(format!("{} is empty", path.display()));
            }
            bytes += len;
            estimated_points =
                estimated_points.saturating_add(info.points.unwrap_or(len / BYTES_PER_LINE));
            unread.extend(info.unread.iter().cloned());
            empty_clouds.push(reader.empty_cloud());
            if let Some(las) = &info.las {
                agreement.add(path, las, &info.fields, summary);
            }
        }
        unread.sort();
        unread.dedup();
        summary.warn_of(&unread, "not read");
        let mut common = empty_clouds.remove(0);
        summary.warn_of(&common.append(empty_clouds), "left out, as not every input has them");
        let bar = progress::bar("reading", bytes);
        Ok(Self {
            paths,
            options,
            common,
            estimated_points,
            file: 0,
            reader: None,
            finished_bytes: 0,
            bar,
        })
    }

    pub fn is_f64(&self) -> bool {
        matches!(self.common.coordinates(), Coordinates::F64(_))
    }

    /// The next pieces, with at least `points` points unless the last file ends first.
    pub fn read(&mut self, points: usize) -> Result<Vec<Piece>> {
        let (mut pieces, mut count) = (Vec::new(), 0);
        while count < points && self.file < self.paths.len() {
            let reader = match &mut self.reader {
                Some(reader) => reader,
                none => none.insert(PointReader::open(&self.paths[self.file], &self.options)?),
            };
            let (batch, (done, len)) = (reader.next().transpose()?, reader.progress());
            self.bar.set_position(self.finished_bytes + done);
            match batch {
                Some(cloud) => {
                    count += cloud.len();
                    pieces.push(Piece { file: self.file, cloud });
                }
                None => {
                    self.finished_bytes += len;
                    (self.file, self.reader) = (self.file + 1, None);
                }
            }
        }
        Ok(pieces)
    }

    /// `pieces` as one cloud, with what all files have in common.
    pub fn join(self, pieces: Vec<Piece>) -> Cloud {
        let mut cloud = self.common;
        cloud.append(pieces.into_iter().map(|piece| piece.cloud));
        cloud
    }

    pub fn read_all(mut self) -> Result<Cloud> {
        let pieces = self.read(usize::MAX)?;
        Ok(self.join(pieces))
    }
}
