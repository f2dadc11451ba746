//! Lets a program link without OpenCL, and start where there is none.
//!
//! The `ocl` crate always asks the linker for the OpenCL library. It finds this empty one, and
//! `src/forwarders.rs` supplies the functions.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(folder.join("libOpenCL.a"), "!<arch>\n")?;
    // This one's only member is an index of no symbols, because Microsoft's libraries have an index.
    let archive =
        format!("!<arch>\n{:16}{:12}{:6}{:6}{:8}{:10}`\n\0\0\0\0", "/", "0", "0", "0", "0", "4");
    fs::write(folder.join("OpenCL.lib"), archive)?;
    // Zig's linker, which makes portable wheels, takes no archive for it. This is an empty script.
    fs::write(folder.join("libOpenCL.so"), "/* Nothing is linked. */\n")?;
    println!("cargo::rustc-link-search=native={}", folder.display());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
