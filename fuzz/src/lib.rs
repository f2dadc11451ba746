//! What the fuzz targets do with their bytes. An error is a right answer; a panic is not.

use std::path::PathBuf;
use std::sync::LazyLock;

use pointmill_io::{PointFiles, PointReader, ReadOptions, WriteOptions};
use pointmill_io::{read_points, read_volume, write_points};
use tempfile::TempDir;

/// Compression can honestly make millions of points of a few bytes.
const MOST_POINTS: usize = 100_000;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| tempfile::tempdir().expect("a folder"));

/// The other part of a merge. Its attributes are those whose scale or type a merge must settle.
static NEIGHBOUR: LazyLock<PathBuf> = LazyLock::new(|| {
    let path = FOLDER.path().join("neighbour.csv");
    let names = "x,y,z,red,green,blue,intensity,classification,gps_time,scan_angle,id";
    let row = "1,2,3,255,128,0,0.5,40,3.5e8,-7,1700000000123456789";
    std::fs::write(&path, format!("{names}\n{row}\n")).expect("room for the file");
    path
});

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

/// Reads a point file, alone or in a merge. If its points can be written, they must be readable again.
pub fn points(bytes: &[u8], extension: &str) {
    const OUTPUTS: [&str; 7] = ["las", "laz", "ply", "pcd", "csv", "npz", "pts"];
    let (input, options) = (saved(bytes, extension), ReadOptions::default());
    let Ok(reader) = PointReader::open(&input, &options) else { return };
    if reader.info().points.is_some_and(|points| points > MOST_POINTS as u64) {
        reader.take(1).for_each(drop);
        return;
    }
    let mut cloud = reader.empty_cloud();
    let Ok(batches) = reader.collect::<Result<Vec<_>, _>>() else { return };
    cloud.append(batches);
    drop((cloud.colors(), cloud.crs_name()));

    let choice = bytes.len() / OUTPUTS.len();
    let copy = FOLDER.path().join(format!("out.{}", OUTPUTS[bytes.len() % OUTPUTS.len()]));
    let merge = |paths: [&PathBuf; 2]| {
        let mut files = PointFiles::open(paths, &options).expect("both have been read");
        files.write(&copy, &WriteOptions::default().narrow(true))?;
        Ok(files.counts().kept() as usize)
    };
    let written = match choice % 3 {
        0 => write_points(&copy, &cloud, &WriteOptions::default()).map(|_| cloud.len()),
        1 => merge([&input, &NEIGHBOUR]),
        _ => merge([&NEIGHBOUR, &input]),
    };
    if let Ok(len) = written {
        match read_points(&copy, &options) {
            Ok(again) => assert_eq!(again.len(), len),
            // An attribute such as `X (m)` makes a header ambiguous.
            Err(error) => assert!(error.remedy().is_some(), "{error}"),
        }
    }
}

/// Reads a volume.
pub fn volume(bytes: &[u8], extension: &str) {
    let (input, options) = (saved(bytes, extension), ReadOptions::default());
    if read_volume(&input, &options).is_err_and(|error| error.remedy().is_some()) {
        drop(read_volume(&input, &options.volume(1)));
    }
}
