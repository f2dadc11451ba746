#![no_main]

libfuzzer_sys::fuzz_target!(init: pointmill_fuzz::start(), |bytes: &[u8]| {
    pointmill_fuzz::points(bytes, "las");
});
