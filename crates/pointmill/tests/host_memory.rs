//! What takes memory outside an engine's pool gives an error if the host refuses, and never aborts.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use pointmill::finishing::{self, PartOptions, Surface};
use pointmill::ndarray::{Array2, Array3, Array4, s};
use pointmill::{BackendKind, Engine, ErrorKind, MeshOptions, SavedBlocks, TsdfOptions, Volume};

/// Smaller blocks are bookkeeping. Each test's input makes every array at least this large.
const LARGE: usize = 128 << 10;

/// How many more large blocks are granted.
static GRANTS: AtomicUsize = AtomicUsize::new(usize::MAX);
static ONE_TEST_AT_A_TIME: Mutex<()> = Mutex::new(());

struct Rationed;

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

// SAFETY: every block is the system's, and a null pointer is the allowed way to refuse.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_granted = layout.size() < LARGE
            || GRANTS.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok();
        // SAFETY: the caller's promises about `layout` are those that the system asks for.
        if is_granted { unsafe { System.alloc(layout) } } else { std::ptr::null_mut() }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the system made `block`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs `work` on a copy of `input` with ever more grants until it passes, and counts its failures.
fn refusals<I: Clone + PartialEq, O>(
    input: &I,
    work: impl Fn(&mut I) -> pointmill::Result<O>,
) -> usize {
    let passes = |&grants: &usize| {
        let mut copy = input.clone();
        GRANTS.store(grants, SeqCst);
        let outcome = work(&mut copy);
        GRANTS.store(usize::MAX, SeqCst);
        let Err(error) = outcome else { return true };
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        assert!(copy == *input, "the input changed after {grants} grants");
        false
    };
    (0..100).find(passes).expect("it passes with enough memory")
}

#[test]
fn finishing_survives_each_refusal() {
    let _alone = ONE_TEST_AT_A_TIME.lock();
    let engine = Engine::with_backend(BackendKind::Cpu).unwrap();
    // Two sheets of 36,864 vertices.
    let mut labels = Array3::<u8>::zeros((4, 192, 192));
    labels.slice_mut(s![1..3, .., ..]).fill(1);
    let options = MeshOptions::new(0.5).normals(true);
    let mesh = engine.marching_cubes(Volume::from_samples(&labels), &options).unwrap();
    let mut surface = Surface::from_mesh(&mesh).unwrap();
    surface.attributes = Some(Array2::ones((surface.vertices.len(), 2)));

    let largest = PartOptions::default().largest(true);
    assert_eq!(refusals(&labels, |it| finishing::label_region(it.view(), 1)), 1);
    assert_eq!(refusals(&(), |()| Surface::from_mesh(&mesh)), 3);
    assert!(refusals(&surface, |it| finishing::keep_parts(it, &largest)) > 0);
    assert!(refusals(&surface, |it| finishing::smooth(&engine, it, 1)) > 0);
    assert!(refusals(&surface, |it| finishing::topology(it)) > 0);
}

#[test]
fn leaving_out_unobserved_blocks_survives_each_refusal() {
    let _alone = ONE_TEST_AT_A_TIME.lock();
    let engine = Engine::with_backend(BackendKind::Cpu).unwrap();
    let coords = Array2::from_shape_fn((100, 3), |(block, _)| block as i32);
    let (values, mut weights) = (Array4::zeros([100, 8, 8, 8]), Array4::ones([100, 8, 8, 8]));
    weights.slice_mut(s![0, .., .., ..]).fill(0.0);
    let load = |_: &mut ()| {
        let blocks = SavedBlocks::new(&coords, &values, &weights);
        let volume = engine.tsdf_from_blocks(&TsdfOptions::new(0.1), blocks)?;
        assert_eq!(volume.block_count(), 99);
        Ok(())
    };
    assert!(refusals(&(), load) >= 2);
}
