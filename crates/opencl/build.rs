//! Lets a program link without OpenCL, and start where there is none.
//!
//! The `ocl` crate always asks the linker for the OpenCL library. It finds this empty one, and
//! `src/loader.rs` supplies the functions.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    for name in ["libOpenCL.a", "OpenCL.lib"] {
        fs::write(folder.join(name), b"!<arch>\n")?;
    }
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
