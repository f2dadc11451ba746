//! Parsers for a camera's numbers, which a flag gives themselves or by the name of a file.

use std::path::Path;

use pointmill_io::{intrinsics_from, pose_from, read_numbers};

use super::numbers;

pub fn intrinsics(text: &str) -> Result<[f64; 4], String> {
    intrinsics_from(&matrix(text)?).map_err(|error| error.to_string())
}

/// The rows of a camera-to-world matrix.
pub fn pose(text: &str) -> Result<[[f64; 4]; 3], String> {
    pose_from(&matrix(text)?).map_err(|error| error.to_string())
}

fn matrix(text: &str) -> Result<Vec<f64>, String> {
    if text.contains(',') && !Path::new(text).is_file() {
        return Ok(numbers::list(text)?.0);
    }
    read_numbers(text).map_err(|error| error.to_string())
}
