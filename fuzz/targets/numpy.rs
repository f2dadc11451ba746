#![no_main]

libfuzzer_sys::fuzz_target!(init: pointmill_fuzz::start(), |bytes: &[u8]| {
    let extension = if bytes.starts_with(b"PK") { "npz" } else { "npy" };
    pointmill_fuzz::points(bytes, extension);
    pointmill_fuzz::volume(bytes, extension);
});
