//! The layout of 7-Scenes: `NAME.depth.png`, `NAME.pose.txt` and `NAME.color.png` for each frame.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::camera::{inverse, pose_from};
use super::lines::read_numbers;
use super::listing::{Entry, Listing};
use crate::Result;
use crate::error::about;

const COLORS: [&str; 3] = ["color.png", "color.jpg", "color.jpeg"];

/// `files` are the folder's, by their names in lower case. None if no name is a depth image's.
pub(super) fn list(files: &BTreeMap<String, PathBuf>) -> Result<Option<Listing>> {
    let mut names = Vec::from_iter(files.keys().filter_map(|it| it.strip_suffix(".depth.png")));
    if names.is_empty() {
        return Ok(None);
    }
    names.sort_by_key(|name| by_number(name));
    let mut entries = Vec::new();
    for name in &names {
        let file = |ending: &str| files.get(&format!("{name}.{ending}")).cloned();
        let (Some(depth), Some(pose)) = (file("depth.png"), file("pose.txt")) else { continue };
        let numbers = read_numbers(&pose)?;
        // Trackers write infinities or NaN for the frames in which they were lost.
        if numbers.iter().all(|number| number.is_finite()) {
            let pose = inverse(about(&pose, || pose_from(&numbers))?);
            entries.push(Entry { depth, color: COLORS.into_iter().find_map(file), pose });
        }
    }
    Ok(Some(Listing {
        without_pose: names.len() - entries.len(),
        entries,
        depth_scale: 0.001,
        usual_intrinsics: "585,585,320,240",
    }))
}

/// An order in which `frame-9` comes before `frame-10`.
fn by_number(name: &str) -> (&str, usize, &str) {
    let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
    let digits = name[stem.len()..].trim_start_matches('0');
    (stem, digits.len(), digits)
}
