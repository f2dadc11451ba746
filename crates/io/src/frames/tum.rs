//! The layout of TUM RGB-D: lists of depth images, colour images and poses, each with its own times.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::camera::{Pose, inverse};
use super::lines::{is_separator, number, numbers, read_lines};
use super::listing::{Entry, Listing};
use crate::error::{excerpt, fail};
use crate::space::rotation;
use crate::{Error, Result};

/// Times are whole microseconds, as the data set gives them, so that a gap is exact.
const WIDEST_GAP: u64 = 20_000;
const POSE_COLUMNS: [&str; 8] = ["timestamp", "tx", "ty", "tz", "qx", "qy", "qz", "qw"];

/// Things in the order of their times.
struct Timeline<T>(Vec<(i64, T)>);

impl<T> Timeline<T> {
    /// `parse` takes a line after its time, and may pass it over.
    fn read(
        path: &Path,
        columns: &[&str],
        parse: impl Fn(&str) -> Result<Option<T>>,
    ) -> Result<Self> {
        let lines = read_lines(path, |line| {
            let words = line.split(is_separator).filter(|word| !word.is_empty());
            if words.map(str::to_ascii_lowercase).eq(columns.iter().copied()) {
                return Ok(None);
            }
            let Some((time, rest)) = line.split_once(is_separator) else {
                fail!("a line must be `{}`, not {}", columns.join(" "), excerpt(line.as_bytes()));
            };
            let microseconds = (number(time)? * 1e6).round();
            if !(-9e18..9e18).contains(&microseconds) {
                fail!("the time is {time}, but it must be in seconds, and within ±9e12");
            }
            Ok(parse(rest.trim_matches(is_separator))?.map(|thing| (microseconds as i64, thing)))
        })?;
        let mut things = Vec::from_iter(lines.into_iter().flatten());
        things.sort_by_key(|&(time, _)| time);
        Ok(Self(things))
    }

    /// The nearest that is near enough; of two, the earlier.
    fn at(&self, time: i64) -> Option<&T> {
        let next = self.0.partition_point(|&(other, _)| other < time);
        let around = self.0.iter().skip(next.saturating_sub(1)).take(2);
        let (other, thing) = around.min_by_key(|(other, _)| other.abs_diff(time))?;
        (other.abs_diff(time) <= WIDEST_GAP).then_some(thing)
    }
}

/// `files` are the folder's, by their names in lower case. None if there is no `depth.txt`.
pub(super) fn list(
    folder: &Path,
    files: &BTreeMap<String, PathBuf>,
    wants_color: bool,
) -> Result<Option<Listing>> {
    let Some(depths) = files.get("depth.txt") else { return Ok(None) };
    let Some(poses) = files.get("groundtruth.txt") else {
        fail!("there is a depth.txt, but no groundtruth.txt with the camera's poses");
    };
    let images = |list: &PathBuf| {
        Timeline::read(list, &["timestamp", "filename"], |name| image(folder, name).map(Some))
    };
    let (depths, poses) = (images(depths)?, Timeline::read(poses, &POSE_COLUMNS, pose)?);
    if depths.0.is_empty() {
        fail!("depth.txt lists no image");
    }
    if poses.0.is_empty() {
        fail!("groundtruth.txt lists no finite pose");
    }
    let colors = files.get("rgb.txt").filter(|_| wants_color).map(images).transpose()?;
    let entry = |(time, depth): &(i64, PathBuf)| {
        let color = colors.as_ref().and_then(|colors| colors.at(*time)).cloned();
        Some(Entry { depth: depth.clone(), color, pose: *poses.at(*time)? })
    };
    let entries = Vec::from_iter(depths.0.iter().filter_map(entry));
    if let ([], [(depth, _), ..], [(pose, _), ..]) = (&entries[..], &depths.0[..], &poses.0[..]) {
        let [depth, pose] = [depth, pose].map(|&time| time as f64 / 1e6);
        fail!(
            "no depth image has a pose within 20 ms; depth.txt begins at {depth} s, and \
             groundtruth.txt at {pose} s"
        );
    }
    Ok(Some(Listing {
        without_pose: depths.0.len() - entries.len(),
        entries,
        depth_scale: 1.0 / 5000.0,
        usual_intrinsics: "525,525,319.5,239.5",
    }))
}

/// A missing image is better found now than after an hour of fusing.
fn image(folder: &Path, name: &str) -> Result<PathBuf> {
    Some(folder.join(name.replace('\\', "/")))
        .filter(|path| path.is_file())
        .ok_or_else(|| Error::new(format!("there is no image {}", excerpt(name.as_bytes()))))
}

/// World to camera, from the camera's position and orientation. None where the tracker was lost.
fn pose(text: &str) -> Result<Option<Pose>> {
    let numbers = numbers(text)?;
    let [tx, ty, tz, x, y, z, w] = numbers[..] else {
        let count = numbers.len() + 1;
        fail!("a line must be the 8 numbers `{}`, but has {count}", POSE_COLUMNS.join(" "));
    };
    if !numbers.iter().all(|number| number.is_finite()) {
        return Ok(None);
    }
    // The data set rounds each part to four decimals.
    let length = (x * x + y * y + z * z + w * w).sqrt();
    if (length - 1.0).abs() > 0.05 {
        fail!("the quaternion {x} {y} {z} {w} has the length {length}, but it must be 1");
    }
    let (turn, position) = (rotation([w, x, y, z].map(|part| part / length)), [tx, ty, tz]);
    let row = |i: usize| [turn[i][0], turn[i][1], turn[i][2], position[i]];
    Ok(Some(inverse([0, 1, 2].map(row))))
}
