#![no_main]

libfuzzer_sys::fuzz_target!(init: pointmill_fuzz::start(), |bytes: &[u8]| {
    pointmill_fuzz::volume(bytes, if bytes.starts_with(&[0x1f, 0x8b]) { "nii.gz" } else { "nii" });
});
