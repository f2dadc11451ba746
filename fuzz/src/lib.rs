//! What the fuzz targets do with their bytes. An error is a right answer; a panic is not.

use std::path::PathBuf;
use std::sync::LazyLock;

use pointmill_io::{PointReader, ReadOptions, WriteOptions};
use pointmill_io::{read_points, read_volume, write_points};
use tempfile::TempDir;

/// Compression can honestly make millions of points of a few bytes.
const MOST_POINTS: usize = 100_000;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a folder"));

/// Keeps all work on one thread, and lets the readers catch the panics of the libraries they call.
pub fn start() {
    drop(std::panic::take_hook());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread();
    pool.build_global().expect("the first pool");
}

fn saved(bytes: &[u8], extension: &str) -> PathBuf {
    let path = FOLDER.path().join(format!("in.{extension}"));
    std::fs::write(&path, bytes).expect("room for the input");
    path
}

/// Reads a point file. If that works and its points can be written, they must be readable again.
pub fn points(bytes: &[u8], extension: &str) {
    const OUTPUTS: [&str; 6] = ["las", "laz", "ply", "pcd", "csv", "npz"];
    let options = ReadOptions::default();
    let Ok(reader) = PointReader::open(saved(bytes, extension), &options) else { return };
    if reader.info().points.is_some_and(|points| points > MOST_POINTS as u64) {
        reader.take(1).for_each(drop);
        return;
    }
    let mut cloud = reader.empty_cloud();
    let Ok(batches) = reader.collect::<Result<Vec<_>, _>>() else { return };
    cloud.append(batches);
    let copy = FOLDER.path().join(format!("out.{}", OUTPUTS[bytes.len() % OUTPUTS.len()]));
    if write_points(&copy, &cloud, &WriteOptions::default()).is_ok() {
        match read_points(&copy, &options) {
            Ok(again) => assert_eq!(again.len(), cloud.len()),
            // An attribute such as `X (m)` makes a header ambiguous.
            Err(error) => assert!(error.remedy().is_some(), "{error}"),
        }
    }
}

/// Reads a volume.
pub fn volume(bytes: &[u8], extension: &str) {
    drop(read_volume(saved(bytes, extension), &ReadOptions::default()));
}
