//! Keeping a toolkit's stub from hiding the driver, on Linux.
//!
//! The driver is `libcuda.so.1`. cudarc looks first for `libcuda.so`, which is also the name of the stub
//! that a toolkit has for linking, and it cannot be told to look elsewhere.

use std::ffi::{CStr, c_void};
use std::{fs, mem};

use libloading::Library;
use tempfile::NamedTempFile;

const LINKERS_NAME: &str = "libcuda.so";

/// Makes [`LINKERS_NAME`] lead to `driver`, and gives the path that it then leads to.
pub fn take_precedence(driver: &Library, drivers_name: &str) -> Option<String> {
    let (path, header) = origin(driver)?;
    let rival = || Some(origin(&open(LINKERS_NAME)?)?.0).filter(|found| *found != path);
    if rival().is_some() {
        // The loader takes a library that it already has under a name before it searches any folder.
        let bytes = alias(header, drivers_name);
        let written = NamedTempFile::new().ok().filter(|file| fs::write(file, bytes).is_ok());
        mem::forget(written.and_then(|file| open(file.path())));
    }
    rival().or(Some(path))
}

fn open(name: impl libloading::AsFilename) -> Option<Library> {
    // SAFETY: NVIDIA's driver or stub runs only its own initialisers, and our alias has none.
    unsafe { Library::new(name) }.ok()
}

/// The path and the ELF header of the file that supplies the functions of `library`.
fn origin(library: &Library) -> Option<(String, [u8; 64])> {
    // SAFETY: the symbol is not called. `dladdr` gives the name of a loaded file and the address of
    // its first page.
    unsafe {
        let function = *library.get::<*const c_void>("cuInit").ok()?;
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(function, &mut found) != 0).then(|| {
            let path = CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned();
            (path, found.dli_fbase.cast::<[u8; 64]>().read())
        })
    }
}

/// A 64-bit library with no code, which is called [`LINKERS_NAME`] and depends on the driver.
/// A search for a symbol goes on to a library's dependencies.
fn alias(drivers_header: [u8; 64], drivers_name: &str) -> Vec<u8> {
    const HEADER: u64 = 64;
    const SEGMENT: u64 = 56;
    const DYNAMIC: u64 = HEADER + 3 * SEGMENT;
    const SYMBOLS: u64 = DYNAMIC + 6 * 16;
    const STRINGS: u64 = SYMBOLS + 24;
    const LARGEST_PAGE: u64 = 64 << 10;
    let (dt_needed, dt_strtab, dt_symtab, dt_strsz, dt_soname) = (1, 5, 6, 10, 14);
    let strings = format!("\0{LINKERS_NAME}\0{drivers_name}\0");
    let words = |words: &[u64]| bytemuck::cast_slice::<_, u8>(words).to_vec();
    let segment = |kind: u32, start: u64, size: u64, alignment: u64| {
        let kind_and_flags = bytemuck::cast([kind, libc::PF_R | libc::PF_W]);
        words(&[kind_and_flags, start, start, start, size, size, alignment])
    };
    [
        // The identity, type, machine and version; no entry point and no sections; the flags.
        drivers_header[..24].to_vec(),
        words(&[0, HEADER, 0]),
        drivers_header[48..52].to_vec(),
        bytemuck::cast_slice(&[HEADER as u16, SEGMENT as u16, 3, 0, 0, 0]).to_vec(),
        segment(libc::PT_LOAD, 0, STRINGS + strings.len() as u64, LARGEST_PAGE),
        segment(libc::PT_DYNAMIC, DYNAMIC, SYMBOLS - DYNAMIC, 8),
        // Without this one the loader would make the stack executable.
        segment(libc::PT_GNU_STACK, 0, 0, 16),
        words(&[dt_soname, 1, dt_needed, LINKERS_NAME.len() as u64 + 2]),
        words(&[dt_symtab, SYMBOLS, dt_strtab, STRINGS, dt_strsz, strings.len() as u64, 0, 0]),
        // The null symbol.
        words(&[0; 3]),
        strings.into_bytes(),
    ]
    .concat()
}
