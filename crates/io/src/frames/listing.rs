//! What a folder of either layout comes down to.

use std::path::PathBuf;

use super::camera::Pose;

pub(super) struct Listing {
    /// In the order of recording.
    pub entries: Vec<Entry>,
    /// Depth images that are no entry, for want of a pose.
    pub without_pose: usize,
    /// Metres for each step of a depth image.
    pub depth_scale: f64,
    /// Those that the layout's own data set is usually read with, as an example.
    pub usual_intrinsics: &'static str,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub depth: PathBuf,
    pub color: Option<PathBuf>,
    /// World to camera.
    pub pose: Pose,
}
