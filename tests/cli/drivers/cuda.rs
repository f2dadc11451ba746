//! Stubs, several cards, late copies and streams that are destroyed.

use cudarc::driver::{result, sys};
use pointmill::interop::StreamEngine;
use pointmill::{BackendKind, Engine, ErrorKind, Image, RasterizeOptions};
use pointmill_cuda::{StreamWatch, without_borrowed_streams};

use super::mocks::{Mocks, with};

const SOURCE: &str = include_str!("../../mocks/libcuda.c");
const SONAME: &str = "-Wl,-soname,libcuda.so.1";

fn driver(cards: &'static str) -> Mocks {
    Mocks::new(&[("MOCK_CARDS", cards)]).compile(SOURCE, "libcuda.so.1", &[SONAME])
}

fn engine() -> Engine {
    Engine::with_backend(BackendKind::Cuda).unwrap()
}

#[test]
fn a_toolkits_stub_does_not_hide_the_driver() {
    with(
        || driver("g").compile(SOURCE, "libcuda.so", &[SONAME, "-DSTUB"]),
        || assert_eq!(engine().upload(&[1, 2, 3][..]).unwrap().to_vec().unwrap(), [1, 2, 3]),
    );
}

#[test]
fn a_stub_that_is_in_the_way_is_named_by_its_path() {
    let in_place = Mocks::new(&[]).compile(SOURCE, "libcuda.so.1", &[SONAME, "-DSTUB"]);
    // Getting round a stub takes a temporary file.
    let beside = Mocks::new(&[("TMPDIR", "absent")])
        .compile(SOURCE, "libcuda.so.1", &[SONAME])
        .compile(SOURCE, "libcuda.so", &[SONAME, "-DSTUB"]);
    for (mocks, file) in [(in_place, "libcuda.so.1"), (beside, "libcuda.so")] {
        let (text, _) = mocks.devices("cuda");
        let blame = format!("{} is a toolkit's stub", mocks.folder.path(file).display());
        assert!(text.contains(&blame), "{text}");
    }
}

#[test]
fn cards_that_cannot_be_used_do_not_hide_one_that_can() {
    with(
        || driver("opsfgg"),
        || {
            assert_eq!(engine().device().index, 4);
            assert_eq!(Engine::new().unwrap().device(), engine().device());
            let named = Engine::with_device(BackendKind::Cuda, 0).unwrap_err();
            assert_eq!(pointmill::examine_device(BackendKind::Cuda, 0), Err(named));
        },
    );
}

#[test]
fn the_listing_says_which_cards_are_refused() {
    let (text, listing) = driver("og").devices("cuda");
    let (old, good) = text.split_once('\n').unwrap();
    assert!(old.contains("GPU, 8.00 GiB, REFUSED: mock 0 has compute capability 6"), "{text}");
    assert_eq!(good, "cuda 1  mock 1, GPU, 8.00 GiB\n");
    assert!(
        listing["devices"][0]["refused"].is_string() && listing["devices"][1]["refused"].is_null()
    );
}

#[test]
fn if_no_card_opens_each_has_its_reason() {
    with(
        || driver("op"),
        || {
            let error = Engine::with_backend(BackendKind::Cuda).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Unavailable);
            for reason in ["mock 0 has compute capability 6", "mock 1 is in the compute mode"] {
                assert!(error.to_string().contains(reason), "{error}");
            }
        },
    );
}

/// How often the mock has been waited for.
fn waits() -> u64 {
    // SAFETY: the mock has such a variable, and only this thread uses it.
    unsafe { **sys::culib().get::<*const u64>("mock_waits").unwrap() }
}

#[test]
fn small_uploads_arrive_however_late_they_are_copied_and_wait_for_nothing() {
    with(
        || driver("g"),
        || {
            let engine = engine();
            let array = |number: u32| vec![number; 1 + (number as usize * 997) % 16_384];
            for round in [0..100, 100..200] {
                let before = waits();
                let sent: Vec<_> = round
                    .map(|number| (number, engine.upload(&array(number)[..]).unwrap()))
                    .collect();
                assert_eq!(waits(), before);
                for (number, on_device) in sent {
                    assert!(on_device.to_vec().unwrap() == array(number), "{number} changed");
                }
            }
        },
    );
}

#[test]
fn the_bytes_of_finished_uploads_are_not_kept() {
    let resident_pages = || {
        let sizes = std::fs::read_to_string("/proc/self/statm").unwrap();
        sizes.split(' ').nth(1).unwrap().parse::<usize>().unwrap()
    };
    with(
        || driver("g"),
        || {
            let (engine, array, before) = (engine(), [7u8; 60_000], resident_pages());
            for _ in 0..2000 {
                engine.upload(&array[..]).unwrap();
                engine.synchronize().unwrap();
            }
            assert!(resident_pages() < before + 1000);
        },
    );
}

fn new_stream() -> sys::CUstream {
    result::stream::create(result::stream::StreamKind::NonBlocking).unwrap()
}

#[test]
fn a_handle_that_passes_to_another_stream_waits_for_the_first() {
    // SAFETY: the handle is live at each use.
    let test = || unsafe {
        let stream = new_stream();
        let on_stream = StreamEngine::new(0, stream as usize).unwrap();
        let watch = StreamWatch::new(0, stream as usize).unwrap();
        drop(on_stream.engine().upload(&[1][..]).unwrap());
        watch.follow().unwrap();
        assert_eq!(waits(), 0, "the stream is still the same");

        result::stream::destroy(stream).unwrap();
        assert_eq!(new_stream(), stream);
        watch.follow().unwrap();
        // It takes the memory that the first stream was still to write to.
        let second = on_stream.engine().upload(&[2][..]).unwrap();
        on_stream.engine().synchronize().unwrap();
        result::ctx::synchronize().unwrap();
        assert_eq!(second.to_vec().unwrap(), [2]);
    };
    with(|| driver("g"), test);
}

#[test]
fn results_can_be_read_after_their_stream_is_destroyed() {
    // SAFETY: the handle is not used once it is destroyed, or else the mock aborts.
    let test = || unsafe {
        let stream = new_stream();
        let on_stream = StreamEngine::new(0, stream as usize).unwrap();
        let array = on_stream.engine().upload(&[1, 2, 3][..]).unwrap();
        let options = RasterizeOptions::new(Image { height: 2, width: 2 });
        let drawn = on_stream.engine().rasterize(&[[0f32; 3]][..], 0.1, &options).unwrap();
        result::stream::destroy(stream).unwrap();
        assert_eq!(without_borrowed_streams(|| array.to_vec()).unwrap(), [1, 2, 3]);
        assert_eq!(without_borrowed_streams(|| drawn.dropped.read()), Ok(Default::default()));
    };
    with(|| driver("g"), test);
}
