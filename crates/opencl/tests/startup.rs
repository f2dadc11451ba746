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

/// The functions of this test are ones that pointmill has no use for.
#[test]
#[ignore = "needs an OpenCL device"]
fn a_program_can_use_opencl_itself() {
    Engine::with_backend(BackendKind::OpenCl).unwrap();
    let context = ocl::Context::builder().build().unwrap();
    let queue = ocl::Queue::new(&context, context.devices()[0], None).unwrap();
    let filled = |value: i32| {
        ocl::Buffer::builder().queue(queue.clone()).len(4).fill_val(value).build().unwrap()
    };
    let (sevens, zeros, mut found) = (filled(7), filled(0), vec![-1; 4]);
    sevens.copy(&zeros, Some(1), Some(2)).enq().unwrap();
    zeros.read(&mut found).enq().unwrap();
    assert_eq!(found, [0, 7, 7, 0]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs an OpenCL loader"]
fn every_function_of_the_loader_is_forwarded() {
    let print = |program, arguments: &[&str]| {
        String::from_utf8(Command::new(program).args(arguments).output().unwrap().stdout).unwrap()
    };
    let loader = print("cc", &["-print-file-name=libOpenCL.so.1"]);
    let symbols = print("nm", &["--dynamic", "--defined-only", loader.trim()]);
    let names: Vec<_> = symbols.split([' ', '@']).filter(|word| word.starts_with("cl")).collect();
    assert!(names.contains(&"clFinish"), "{symbols}");
    for name in names {
        assert!(include_str!("../src/forwarders.rs").contains(&format!(" {name}(")), "{name}");
    }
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
