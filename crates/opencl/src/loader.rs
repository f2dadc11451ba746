//! The system's OpenCL loader, which is opened at run time so that a program starts without it.

use std::sync::{Arc, LazyLock};

use libloading::Library;

pub const LIBRARY: &str = if cfg!(windows) { "OpenCL.dll" } else { "libOpenCL.so.1" };

pub fn library() -> Result<&'static Library, Arc<libloading::Error>> {
    static LOADER: LazyLock<Result<Library, Arc<libloading::Error>>> =
        // SAFETY: opening the system's OpenCL loader runs only its own initialisers.
        LazyLock::new(|| unsafe { Library::new(LIBRARY) }.map_err(Arc::new));
    LOADER.as_ref().map_err(Arc::clone)
}
