//! Reading the files in order, with one open at a time.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::folder::list_point_files;
use crate::error::fail;
use crate::filter::{Filter, Filtered};
use crate::format::has_ending;
use crate::merge::{Merge, Part};
use crate::opened::{FileInfo, Reopen};
use crate::{Cloud, Error, PointReader, ReadOptions, Result};

/// About what a line of text takes, to guess how many points a file has.
const BYTES_PER_LINE: u64 = 30;
/// The most points that are held before a filter has seen them.
const UNFILTERED_POINTS: usize = 1 << 21;

/// The points of several files, filtered and merged. The files may be larger than memory.
///
/// The result has every attribute of any file, with missing values where a file lacks one. Colours,
/// intensities and scan angles are brought to one scale. [`warnings`](Self::warnings) names what
/// does not go together.
///
/// ```no_run
/// use pointmill_io::{Filter, PointFiles, ReadOptions, WriteOptions};
///
/// let ground = Filter::default().condition("classification=2".parse()?);
/// let mut files = PointFiles::open(["tiles"], &ReadOptions::default())?.filter(ground)?;
/// files.write("ground.laz", &WriteOptions::default())?;
/// # Ok::<(), pointmill_io::Error>(())
/// ```
pub struct PointFiles {
    pub(super) files: Vec<File>,
    pub(super) parts: Vec<Part>,
    pub(super) merge: Merge,
    pub(super) filter: Filter,
    options: ReadOptions,
    /// Whether `merge` rests on all the values that it depends on.
    is_settled: bool,
    warnings: Vec<String>,
    pass: Pass,
    progress: Box<dyn FnMut(u64, u64) + Send>,
}

impl std::fmt::Debug for PointFiles {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let paths = Vec::from_iter(self.files.iter().map(|file| &file.path));
        f.debug_struct("PointFiles").field("files", &paths).finish_non_exhaustive()
    }
}

pub(super) struct File {
    path: PathBuf,
    len: u64,
    pub info: FileInfo,
    reopen: Option<Reopen>,
}

/// How far reading has come.
#[derive(Default)]
struct Pass {
    file: usize,
    reader: Option<PointReader>,
    finished_bytes: u64,
    counts: Filtered,
}

/// Some points of the file with this number.
#[doc(hidden)]
pub struct Piece {
    pub file: usize,
    pub cloud: Cloud,
    /// Whether it has the attributes of the merge, and no longer those of its file.
    pub is_merged: bool,
    /// How many points were read for it.
    pub points_read: usize,
    /// Which of those it has, unless there is no filter.
    pub rows: Option<Vec<usize>>,
}

impl PointFiles {
    /// Checks every header first, so that a bad last file does not waste the work on the others.
    /// A folder stands for the point files in it.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (mut files, mut parts, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
        for given in paths {
            for path in list_point_files([&given])? {
                let reader = match PointReader::open(&path, options) {
                    // A delivery of tiles often comes with a read-me.
                    Err(error)
                        if path != given.as_ref()
                            && has_ending(&path, ".txt")
                            && error.remedy().is_none()
                            && error.io_kind().is_none() =>
                    {
                        warnings.push(format!("passed over {error}"));
                        continue;
                    }
                    reader => reader?,
                };
                let (info, (_, len), label) =
                    (reader.info().clone(), reader.progress(), path.display());
                warnings.extend(reader.warnings());
                warnings.extend(passed_over(&info).map(|what| format!("{label}: {what}")));
                warnings.extend((len == 0).then(|| format!("{label} is empty")));
                let has_points = len > 0 && info.points != Some(0);
                parts.push(Part::new(label.to_string(), reader.empty_cloud(), has_points));
                files.push(File { path, len, info, reopen: reader.reopen });
            }
        }
        if files.is_empty() {
            fail!("there is no point file to read");
        }
        Merge::watch(&mut parts);
        Ok(Self {
            merge: Merge::new(&parts),
            is_settled: parts.iter().all(|part| part.watched.is_empty()),
            files,
            parts,
            filter: Filter::default(),
            options: options.clone(),
            warnings,
            pass: Pass::default(),
            progress: Box::new(|_, _| {}),
        })
    }

    /// Reads only the points that pass `filter`, which sees each file's own values.
    pub fn filter(mut self, filter: Filter) -> Result<Self> {
        filter.check(&self.merge.empty).map_err(|error| self.explained(error))?;
        self.filter = filter;
        Ok(self)
    }

    /// Calls `report` now and then with the bytes that have been read, and those of all files.
    /// The count starts anew where the files are read twice.
    pub fn on_progress(mut self, report: impl FnMut(u64, u64) + Send + 'static) -> Self {
        self.progress = Box::new(report);
        self
    }

    /// Each file, with what its header says.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (&Path, &FileInfo)> {
        self.files.iter().map(|file| (&*file.path, &file.info))
    }

    /// A cloud without points that has the coordinate type and the attributes of the result.
    pub fn empty_cloud(&self) -> &Cloud {
        &self.merge.empty
    }

    /// The number of points in all files, which is a guess for those that do not state it.
    pub fn estimated_points(&self) -> u64 {
        let points = |file: &File| file.info.points.unwrap_or(file.len / BYTES_PER_LINE);
        self.files.iter().map(points).fold(0, u64::saturating_add)
    }

    /// How many points have been read, and how many of those were left out.
    pub fn counts(&self) -> Filtered {
        self.pass.counts
    }

    /// The attributes that some file lacks.
    pub fn incomplete_attributes(&self) -> &[String] {
        &self.merge.incomplete
    }

    /// What is odd about the files, or differs between them, in a sentence each.
    pub fn warnings(&self) -> Vec<String> {
        [&self.warnings[..], &self.merge.warnings].concat()
    }

    /// The name that an attribute has in the result, or an error that lists those there are.
    #[doc(hidden)]
    pub fn attribute_name(&self, name: &str) -> Result<String> {
        let empty = &self.merge.empty;
        empty.own_name(name).map(Into::into).ok_or_else(|| empty.no_such_attribute(name))
    }

    /// As [`attribute_name`](Self::attribute_name), for one that must hold numbers.
    #[doc(hidden)]
    pub fn numeric_attribute(&self, name: &str) -> Result<String> {
        let own = self.attribute_name(name)?;
        match self.merge.empty.numbers(&own) {
            Some(_) => Ok(own),
            None => Err(self.explained(Error::new(format!("{own} holds text, not numbers")))),
        }
    }

    /// Adds where a column of numbers turned out to hold a word.
    fn explained(&self, error: Error) -> Error {
        let causes = self.warnings.iter().filter(|warning| warning.contains("column is text"));
        causes.fold(error, |error, cause| Error::new(format!("{error}; {cause}")))
    }

    /// Reads ahead as far as is needed to learn each file's scales and types. From then on,
    /// pieces are merged as they are read.
    #[doc(hidden)]
    pub fn settle(&mut self) -> Result<()> {
        if self.is_settled {
            return Ok(());
        }
        for (file, part) in self.files.iter().zip(&mut self.parts) {
            if part.watched.is_empty() {
                continue;
            }
            let mut reader = PointReader::start(&file.path, &self.options, file.reopen.clone())?;
            while !part.watched.is_empty()
                && let Some(batch) = reader.next()
            {
                part.learn(part.measure(&batch?));
            }
            part.watched.clear();
        }
        (self.merge, self.is_settled) = (Merge::new(&self.parts), true);
        Ok(())
    }

    /// Starts again at the first point.
    #[doc(hidden)]
    pub fn rewind(&mut self) {
        self.pass = Pass::default();
    }

    /// The next pieces, with at least `points` points unless the last file ends first.
    #[doc(hidden)]
    pub fn read(&mut self, points: usize) -> Result<Vec<Piece>> {
        let (mut pieces, mut kept) = (Vec::new(), 0);
        while kept < points && self.pass.file < self.files.len() {
            let wanted =
                if self.filter.is_empty() { points - kept } else { points.min(UNFILTERED_POINTS) };
            let (earlier_file, batches) = (self.pass.file, self.read_batches(wanted)?);
            let Self { parts, merge, filter, is_settled, .. } = &*self;
            let prepare = |(file, mut cloud): (usize, Cloud)| {
                let (extents, (rows, counts)) = (parts[file].measure(&cloud), filter.rows(&cloud));
                let points_read = cloud.len();
                if let Some(rows) = rows.as_ref().filter(|rows| rows.len() < points_read) {
                    cloud = cloud.select(rows);
                }
                let cloud = if *is_settled { merge.conform(file, cloud) } else { cloud };
                (Piece { file, cloud, is_merged: *is_settled, points_read, rows }, extents, counts)
            };
            for (piece, extents, counts) in batches.into_par_iter().map(prepare).collect::<Vec<_>>()
            {
                self.parts[piece.file].learn(extents);
                self.pass.counts.add(counts);
                kept += piece.cloud.len();
                pieces.push(piece);
            }
            self.parts[earlier_file..self.pass.file]
                .iter_mut()
                .for_each(|part| part.watched.clear());
        }
        Ok(pieces)
    }

    fn read_batches(&mut self, points: usize) -> Result<Vec<(usize, Cloud)>> {
        let (mut batches, mut count, pass) = (Vec::new(), 0, &mut self.pass);
        let all_bytes = self.files.iter().map(|file| file.len).sum();
        while count < points
            && let Some(File { path, len, reopen, .. }) = self.files.get(pass.file)
        {
            let reader = match &mut pass.reader {
                Some(reader) => reader,
                none => none.insert(PointReader::start(path, &self.options, reopen.clone())?),
            };
            let batch = reader.next().transpose()?;
            (self.progress)(pass.finished_bytes + reader.progress().0, all_bytes);
            let Some(batch) = batch else {
                let mut warnings = reader.warnings();
                warnings.retain(|warning| !self.warnings.contains(warning));
                self.warnings.extend(warnings);
                pass.finished_bytes += len;
                (pass.file, pass.reader) = (pass.file + 1, None);
                continue;
            };
            count += batch.len();
            batches.push((pass.file, batch));
        }
        Ok(batches)
    }

    /// Gives every piece the attributes of the merge.
    #[doc(hidden)]
    pub fn merged(&mut self, pieces: Vec<Piece>) -> Result<Vec<Piece>> {
        self.settle()?;
        let merge = &self.merge;
        let merged = |piece: Piece| match piece.is_merged {
            true => piece,
            false => {
                Piece { cloud: merge.conform(piece.file, piece.cloud), is_merged: true, ..piece }
            }
        };
        Ok(pieces.into_par_iter().map(merged).collect())
    }
}

/// What a file holds beside its points and their attributes.
fn passed_over(info: &FileInfo) -> impl Iterator<Item = String> {
    let FileInfo { unread, faces, .. } = info;
    let fields = (!unread.is_empty()).then(|| format!("not read: {}", unread.join(", ")));
    let faces = (*faces > 0)
        .then(|| format!("the {faces} faces of the mesh are ignored; its vertices are the points"));
    fields.into_iter().chain(faces)
}
