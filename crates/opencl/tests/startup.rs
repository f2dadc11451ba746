//! What a new process finds. Each test runs the first one again in a changed environment.

use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use pointmill::{BackendKind, Camera, Engine, Image};

#[test]
#[ignore = "needs an OpenCL device"]
fn projects_a_point() {
    let engine = Engine::with_backend(BackendKind::OpenCl).unwrap();
    let camera = Camera::pinhole(Image { height: 3, width: 3 }, [1.5, 1.5], [1.0, 1.0]);
    let projected = engine.project(&[[1.0f32, 2.0, 4.0]][..], &camera).unwrap();
    assert_eq!(projected.to_vec().unwrap(), [-0.25, -0.5, 4.0]);
}

fn project_with(variable: &str, folder: &Path) -> Output {
    let mut child = Command::new(env::current_exe().unwrap());
    child.args(["--exact", "projects_a_point", "--ignored"]).env(variable, folder);
    child.env_remove("OCL_ICD_FILENAMES").output().unwrap()
}

fn assert_unavailable(output: &Output, reason: &str) {
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(text.contains("kind: Unavailable") && text.contains(reason), "{text}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_missing_loader_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libOpenCL.so.1"), "").unwrap();
    assert_unavailable(
        &project_with("LD_LIBRARY_PATH", folder.path()),
        "libOpenCL.so.1 was not found",
    );
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs an OpenCL loader"]
fn a_loader_without_drivers_says_so() {
    let folder = tempfile::tempdir().unwrap();
    assert_unavailable(&project_with("OCL_ICD_VENDORS", folder.path()), "finds no driver");
}

#[test]
#[ignore = "needs an OpenCL device"]
fn programs_are_cached_and_a_damaged_cache_is_rebuilt() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        assert!(project_with("POINTMILL_CACHE_DIR", folder.path()).status.success());
        let mut paths: Vec<_> =
            fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).collect();
        paths.sort();
        let written = |path| fs::metadata(path).unwrap().modified().unwrap();
        (paths.iter().map(written).collect::<Vec<_>>(), paths)
    };
    let (written, paths) = run();
    assert_eq!(paths.len(), 2, "the self-test and the projection");
    assert_eq!(run().0, written, "a second process compiled again");

    let mut flipped = fs::read(&paths[0]).unwrap();
    let middle = flipped.len() / 2;
    flipped[middle] ^= 1;
    fs::write(&paths[0], &flipped).unwrap();
    fs::write(&paths[1], "").unwrap();
    run();
    assert_ne!(fs::read(&paths[0]).unwrap(), flipped);
    assert!(fs::metadata(&paths[1]).unwrap().len() > 0);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_cache_that_cannot_be_written_is_no_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert!(project_with("POINTMILL_CACHE_DIR", file.path()).status.success());
}
