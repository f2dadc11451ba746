//! Devices that allow only small buffers or small groups.

use std::process::Command;

use pointmill::{BackendKind, Camera, Engine, ErrorKind, Image};

use super::mocks::{Mocks, with};
use crate::support::{PROGRAM, scattered};

fn loader(variables: &[(&'static str, &'static str)]) -> Mocks {
    let real = Command::new("cc").arg("-print-file-name=libOpenCL.so.1").output().unwrap().stdout;
    let real = str::from_utf8(&real).unwrap().trim();
    // The mock has the real one's name, so it depends on that by its path, which a stand-in supplies.
    Mocks::new(variables).compile("", "real.so", &[&format!("-Wl,-soname,{real}")]).compile(
        include_str!("../../mocks/libOpenCL.c"),
        "libOpenCL.so.1",
        &[&format!("-DREAL={real:?}"), "-Wl,--no-as-needed", "real.so"],
    )
}

fn project() -> pointmill::Result<()> {
    let camera = Camera::pinhole(Image { height: 3, width: 3 }, [1.5, 1.5], [1.0, 1.0]);
    let engine = Engine::with_backend(BackendKind::OpenCl)?;
    let projected = engine.project(&[[1.0f32, 2.0, 4.0]; 300][..], &camera)?;
    assert_eq!(projected.to_vec()?, [-0.25, -0.5, 4.0].repeat(300));
    Ok(())
}

#[test]
#[ignore = "needs an OpenCL device"]
fn an_array_may_be_as_large_as_the_device_allows_and_the_error_names_that() {
    with(
        || loader(&[("MOCK_ALLOCATION", "1000000")]),
        || {
            let engine = Engine::with_backend(BackendKind::OpenCl).unwrap();
            assert_eq!(engine.device().largest_allocation, Some(1_000_000));
            let bytes = vec![7u8; 1_000_001];
            assert!(engine.upload(&bytes[1..]).unwrap().to_vec().unwrap() == bytes[1..]);
            let error = engine.upload(&bytes[..]).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert!(error.to_string().contains("at most 1000000 in one array"), "{error}");
        },
    );
}

#[test]
#[ignore = "needs an OpenCL device"]
fn files_are_sampled_in_batches_that_fit_one_array_even_if_a_cell_is_crowded() {
    let mocks = loader(&[("MOCK_ALLOCATION", "200000")]);
    // So many survive that a later lot is larger than any call, and most of that lot is in one cell.
    let (spread, crowd) = (scattered(25_000, 1), scattered(60_000, 2));
    let crowd = crowd.into_iter().map(|point| point.map(|x| 0.001 + x / 1e6));
    let rows = spread.into_iter().chain(crowd).map(|[x, y, z]| format!("{x} {y} {z} {}\n", x * y));
    mocks.folder.write("in.xyz", format!("x y z t\n{}", rows.collect::<String>()));
    for flags in ["", "--reduce mean", "--rule random --batch 1000000"] {
        let sample = |backend: &str| {
            let line = format!(
                "sample in.xyz -o {backend}.ply --cell-size 0.01 --backend {backend} {flags}"
            );
            let output = mocks.command(PROGRAM).args(line.split_whitespace()).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            mocks.folder.bytes(&format!("{backend}.ply"))
        };
        assert!(sample("opencl") == sample("cpu"), "{flags}");
    }
}

#[test]
#[ignore = "needs an OpenCL device"]
fn groups_shrink_to_what_every_kernel_allows() {
    with(|| loader(&[("MOCK_GROUP", "100")]), || project().unwrap());
}

#[test]
#[ignore = "needs an OpenCL device"]
fn one_kernel_that_allows_less_names_the_remedy() {
    with(
        || loader(&[("MOCK_GROUP", "100"), ("MOCK_KERNEL", "project")]),
        || {
            let error = project().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unsupported);
            let advice = "at most 100 work-items, not 256; set POINTMILL_OPENCL_GROUP=64";
            assert!(error.to_string().ends_with(advice), "{error}");
        },
    );
}

#[test]
#[ignore = "needs an OpenCL device"]
fn that_remedy_works() {
    let variables =
        [("MOCK_GROUP", "100"), ("MOCK_KERNEL", "project"), ("POINTMILL_OPENCL_GROUP", "64")];
    with(|| loader(&variables), || project().unwrap());
}

#[test]
#[ignore = "needs an OpenCL device"]
fn groups_that_are_too_small_are_refused() {
    for (variable, reason) in [
        (("MOCK_GROUP", "32"), "groups of at most 32 work-items, and 64 are needed"),
        (("POINTMILL_OPENCL_GROUP", "32"), "is \"32\", but it must be 64, 128 or 256"),
    ] {
        let (text, _) = loader(&[variable]).devices("opencl");
        assert!(text.contains("REFUSED") && text.contains(reason), "{text}");
    }
}
