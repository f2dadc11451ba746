//! Opening a folder of frames, and reading them one at a time.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ndarray::{Array2, Array3};

use super::camera::intrinsics_from;
use super::images::{read_color, read_depth};
use super::lines::read_numbers;
use super::listing::Entry;
use super::{seven_scenes, tum};
use crate::error::{about, fail};
use crate::{Error, Result};

const INTRINSICS: &str = "camera-intrinsics.txt";

/// What a caller can say about a folder of frames. By default all follows from its layout.
#[derive(Clone, Debug, Default)]
pub struct FrameOptions {
    intrinsics: Option<[f64; 4]>,
    depth_scale: Option<f64>,
    skips_color: bool,
}

impl FrameOptions {
    /// The camera's fx, fy, cx and cy in pixels, in place of a `camera-intrinsics.txt`.
    pub fn intrinsics(mut self, intrinsics: [f64; 4]) -> Self {
        self.intrinsics = Some(intrinsics);
        self
    }

    /// The length of one step of a depth image, in the poses' unit: by default 0.001 for 7-Scenes
    /// and 0.0002 for TUM RGB-D.
    pub fn depth_scale(mut self, scale: f64) -> Self {
        self.depth_scale = Some(scale);
        self
    }

    /// Whether to read the colour images, as is the default.
    pub fn color(mut self, wanted: bool) -> Self {
        self.skips_color = !wanted;
        self
    }
}

/// A depth image, with all that places it in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The depth image's file.
    pub path: PathBuf,
    /// `[H, W]`: steps along the optical axis. 0 and 65,535 stand for no reading.
    pub depth: Array2<u16>,
    /// The length of one such step.
    pub depth_scale: f64,
    /// `[H, W, 3]`: sRGB, if the frame has colour.
    pub color: Option<Array3<u8>>,
    /// fx, fy, cx and cy, in pixels.
    pub intrinsics: [f64; 4],
    /// The rows of the world-to-camera matrix, which is the inverse of what the files hold.
    pub pose: [[f64; 4]; 3],
}

/// The frames of a folder in the layout of 7-Scenes or of TUM RGB-D, in the order of recording.
///
/// Opening reads the poses. The images are read only when their frame is asked for.
#[derive(Clone, Debug)]
pub struct DepthFolder {
    entries: Vec<Entry>,
    intrinsics: [f64; 4],
    depth_scale: f64,
    without_pose: usize,
}

impl DepthFolder {
    /// Finds the frames in `folder`. It is an error if there is none that has a pose.
    pub fn open(folder: impl AsRef<Path>, options: &FrameOptions) -> Result<Self> {
        let folder = folder.as_ref();
        about(folder, || {
            let files = files_in(folder)?;
            let listing = match tum::list(folder, &files, !options.skips_color)? {
                None => seven_scenes::list(&files)?,
                listing => listing,
            };
            let Some(mut listing) = listing else {
                fail!(
                    "the folder has neither NAME.depth.png with NAME.pose.txt, as 7-Scenes does, \
                     nor depth.txt with groundtruth.txt, as TUM RGB-D does"
                );
            };
            if listing.entries.is_empty() {
                fail!("none of the {} depth images has a pose", listing.without_pose);
            }
            if options.skips_color {
                listing.entries.iter_mut().for_each(|entry| entry.color = None);
            }
            // Several sequences of one camera share a file beside their folders.
            let beside = Some(folder.join("..").join(INTRINSICS)).filter(|path| path.is_file());
            let intrinsics = match (options.intrinsics, files.get(INTRINSICS).or(beside.as_ref())) {
                (Some(given), _) => given,
                (None, Some(path)) => about(path, || intrinsics_from(&read_numbers(path)?))?,
                (None, None) => {
                    let cause =
                        format!("there is no {INTRINSICS} with the camera's fx, fy, cx and cy");
                    return Err(
                        Error::new(cause).settled_by("intrinsics", listing.usual_intrinsics)
                    );
                }
            };
            Ok(Self {
                entries: listing.entries,
                intrinsics,
                depth_scale: options.depth_scale.unwrap_or(listing.depth_scale),
                without_pose: listing.without_pose,
            })
        })
    }

    /// The number of frames, which is at least 1.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// How many depth images are no frames, because they have no pose or one that is not finite.
    pub fn without_pose(&self) -> usize {
        self.without_pose
    }

    /// How many frames come without colour.
    pub fn without_color(&self) -> usize {
        self.entries.iter().filter(|entry| entry.color.is_none()).count()
    }

    /// Whether any frame comes with colour.
    pub fn has_color(&self) -> bool {
        self.without_color() < self.len()
    }

    /// Reads the frame with this index.
    pub fn read(&self, index: usize) -> Result<Frame> {
        let Some(Entry { depth: path, color, pose }) = self.entries.get(index) else {
            fail!("there is no frame {index}; the folder holds {}, counted from 0", self.len());
        };
        let depth = read_depth(path)?;
        Ok(Frame {
            path: path.clone(),
            color: color.as_ref().map(|color| read_color(color, depth.dim())).transpose()?,
            depth,
            depth_scale: self.depth_scale,
            intrinsics: self.intrinsics,
            pose: *pose,
        })
    }

    /// Reads each frame in turn.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = Result<Frame>> {
        (0..self.len()).map(|index| self.read(index))
    }
}

/// By their names in lower case, without hidden ones.
fn files_in(folder: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut paths =
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    // Of names that differ only in case, the same one wins on every system.
    paths.sort();
    let named = |path: PathBuf| Some((path.file_name()?.to_string_lossy().to_lowercase(), path));
    Ok(paths.into_iter().filter_map(named).filter(|(name, _)| !name.starts_with('.')).collect())
}
