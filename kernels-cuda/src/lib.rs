//! The kernels of pointmill as embedded PTX, so that running them takes only a driver.
//!
//! `cargo xtask kernels` compiles `prelude.cuh` and the portable kernels to the files in `ptx/`.

pub mod shape;

use std::ffi::CStr;

use pointmill_kernels_opencl::Module;

macro_rules! by_name {
    ($module:expr, $($name:literal),*) => {
        match $module.name().as_str() {
            $($name => concat!(include_str!(concat!("../ptx/", $name, ".ptx")), "\0"),)*
            other => unreachable!("{other}.ptx is not embedded"),
        }
    };
}

/// The PTX of `module`, for compute capability 7.0 and up.
pub fn ptx(module: Module) -> &'static CStr {
    let text = by_name!(
        module,
        "primitives",
        "sort",
        "sort_buckets",
        "grid",
        "grid_3d",
        "grid_f64",
        "grid_f64_3d",
        "voxelize",
        "reduce",
        "reduce_f64",
        "sample",
        "invert",
        "rasterize",
        "rasterize_deep",
        "project",
        "project_f64",
        "marching_cubes",
        "marching_cubes_f64"
    );
    CStr::from_bytes_with_nul(text.as_bytes()).expect("PTX is text")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_module_is_embedded_and_rounds_each_operation() {
        for module in Module::all() {
            let text = ptx(module).to_str().unwrap();
            assert!(text.contains(".entry"), "{module:?}");
            for inexact in ["fma.", "mad.f", ".ftz", ".approx", "div.full", "atom.global.add.f"] {
                assert!(!text.contains(inexact), "{module:?} has {inexact}");
            }
        }
    }
}
