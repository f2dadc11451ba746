//! The caller's device memory as an input, and results as cudarc's slices, against the CPU's results.

use std::error::Error as _;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr, DeviceRepr, DriverError};
use pointmill::interop::cudarc_0_19::CudarcEngine;
use pointmill::ndarray::{Array1, Array2, Array3, Ix2, ShapeBuilder, s};
use pointmill::{
    BackendKind, Blend, CompositeOptions, DepthFrame, Engine, ErrorKind, Image, KnnOptions, Mesh,
    MeshOptions, Radius, RasterizeOptions, TsdfOptions, Volume,
};

pub const TESTS: [(&str, fn()); 8] = [
    ("a_borrowed_volume_is_meshed", a_borrowed_volume_is_meshed),
    ("borrowed_depth_is_fused", borrowed_depth_is_fused),
    ("no_result_reads_a_slice_later", no_result_reads_a_slice_later),
    ("a_call_comes_between_the_writes_of_other_streams", a_call_comes_between_other_writes),
    ("a_lent_result_is_read_on_another_stream", a_lent_result_is_read_on_another_stream),
    ("results_keep_their_stream", results_keep_their_stream),
    ("what_cannot_be_shared_is_refused", what_cannot_be_shared_is_refused),
    ("the_drivers_error_is_the_source", the_drivers_error_is_the_source),
];

/// A copy of this many f32 takes far longer than queueing the next one does.
const LONG: usize = 1 << 24;

fn engines() -> (CudarcEngine, Engine) {
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    (CudarcEngine::new(stream).unwrap(), Engine::with_backend(BackendKind::Cpu).unwrap())
}

fn slice_of<'a, T: DeviceRepr + Copy + 'a>(
    gpu: &CudarcEngine,
    elements: impl IntoIterator<Item = &'a T>,
) -> CudaSlice<T> {
    gpu.stream().clone_htod(&Vec::from_iter(elements.into_iter().copied())).unwrap()
}

/// Queues some milliseconds of work, so that what follows on `stream` starts late.
fn delay(stream: &Arc<CudaStream>, scratch: &mut CudaSlice<f32>) {
    (0..500).for_each(|_| stream.memset_zeros(scratch).unwrap());
}

fn contents(mesh: Mesh) -> (Vec<f32>, Vec<i32>) {
    assert!(mesh.faces.shape()[0] > 0);
    (mesh.vertices.to_vec().unwrap(), mesh.faces.to_vec().unwrap())
}

fn a_borrowed_volume_is_meshed() {
    let (gpu, cpu) = engines();
    let field = Array3::from_shape_fn((9, 10, 16), |(z, y, x)| ((z * y + x) as f32).sin());
    let slice = slice_of(&gpu, &field);
    let mesh = |engine: &Engine, volume: Volume<'_>| {
        contents(engine.marching_cubes(volume, &MeshOptions::new(0.1)).unwrap())
    };
    let expected = mesh(&cpu, Volume::new(&field));
    assert!(mesh(gpu.engine(), Volume::new(gpu.borrow(&slice, (9, 10, 16)).unwrap())) == expected);

    let (address, _read) = slice.device_ptr(gpu.stream());
    // SAFETY: the slice has that address and length, and is written and freed on the same stream.
    let raw =
        unsafe { gpu.stream_engine().borrow_array(&slice, address, slice.len(), (9, 10, 16)) };
    assert!(mesh(gpu.engine(), Volume::new(raw.unwrap())) == expected);

    let unaligned = slice.slice(1..);
    let pitched = gpu.borrow(&unaligned, (9, 10, 13).strides((160, 16, 1))).unwrap();
    let expected = mesh(&cpu, Volume::new(field.slice(s![.., .., 1..14])));
    assert!(mesh(gpu.engine(), Volume::new(pitched)) == expected);
}

fn borrowed_depth_is_fused() {
    let (gpu, cpu) = engines();
    let depth = Array2::from_shape_fn((12, 16), |(row, column)| (900 + 5 * row + column) as u16);
    let slice = slice_of(&gpu, &depth);
    let pose = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    let given = [(gpu.engine(), gpu.borrow(&slice, (12, 16)).unwrap()), (&cpu, (&depth).into())];
    let [found, expected] = given.map(|(engine, depth)| {
        let mut volume = engine.tsdf(&TsdfOptions::new(0.1)).unwrap();
        let frame = DepthFrame::new(depth, [16.0; 2], [7.5, 5.5], pose).depth_scale(0.001);
        volume.integrate(&frame).unwrap();
        contents(volume.mesh(&MeshOptions::new(0.0)).unwrap())
    });
    assert!(found == expected);
}

/// An index outlives its points, and fragments their radii.
fn no_result_reads_a_slice_later() {
    let (gpu, cpu) = engines();
    let points = Array2::from_shape_fn((200, 3), |(row, axis)| ((row * (3 + axis)) as f32).sin());
    let radii = Array1::from_shape_fn(200, |point| 0.1 + point as f32 / 1000.0);
    let mut slices = [slice_of(&gpu, &points), slice_of(&gpu, &radii)];
    let borrowed =
        (gpu.borrow(&slices[0], (200, 3)).unwrap(), gpu.borrow(&slices[1], 200).unwrap());
    let image = RasterizeOptions::new(Image { height: 16, width: 16 }).k(2);
    let given = [(gpu.engine(), borrowed), (&cpu, ((&points).into(), (&radii).into()))];
    let made = given.map(|(engine, (points, radii))| {
        let fragments = engine.rasterize(&points, Radius::per_point(radii), &image).unwrap();
        (engine, fragments, engine.neighbor_index(&points).unwrap())
    });
    slices.iter_mut().for_each(|slice| gpu.stream().memset_zeros(slice).unwrap());
    let [found, expected] = made.map(|(engine, fragments, index)| {
        let images = engine.composite(&fragments, &points, &CompositeOptions::new(Blend::Alpha));
        let nearest = index.knn(&KnnOptions::new(3)).unwrap();
        (images.unwrap().to_vec().unwrap(), nearest.indices.to_vec().unwrap())
    });
    assert!(found == expected);
}

/// `upload` has no wait of its own, so only the borrow orders it.
fn a_call_comes_between_other_writes() {
    let (gpu, _) = engines();
    let other = gpu.stream().context().new_stream().unwrap();
    let ones = other.clone_htod(&vec![1f32; LONG]).unwrap();
    let mut scratch = [gpu.stream(), &other].map(|stream| stream.alloc_zeros(LONG).unwrap());
    // Loading the kernel and filling the pool would wait for the whole device.
    gpu.engine().upload(gpu.borrow(&ones, LONG).unwrap()).unwrap();
    for home in [gpu.stream(), &other] {
        let mut slice = home.alloc_zeros::<f32>(LONG).unwrap();
        delay(&other, &mut scratch[1]);
        other.memcpy_dtod(&ones, &mut slice).unwrap();
        let input = gpu.borrow(&slice, LONG).unwrap();
        let early = gpu.engine().upload(&input).unwrap().to_vec().unwrap();
        assert!(early.iter().all(|&value| value == 1.0), "read before the write");

        delay(gpu.stream(), &mut scratch[0]);
        let late = gpu.engine().upload(&input).unwrap();
        std::mem::forget(input);
        other.memset_zeros(&mut slice).unwrap();
        assert!(late.to_vec().unwrap() == early, "read after the next write");
    }
}

fn a_lent_result_is_read_on_another_stream() {
    let (gpu, _) = engines();
    let (engine, other) = (gpu.engine(), gpu.stream().context().new_stream().unwrap());
    let [ones, twos] = [1f32, 2.0].map(|value| engine.upload(&vec![value; LONG][..]).unwrap());
    let [mut own, mut others, mut copy] =
        [gpu.stream(), &other, &other].map(|stream| stream.alloc_zeros(LONG).unwrap());
    for is_reader_late in [false, true] {
        // The pool hands this memory out again, so a read out of order finds twos.
        engine.upload(&twos).unwrap();
        match is_reader_late {
            false => delay(gpu.stream(), &mut own),
            true => delay(&other, &mut others),
        }
        let lent = gpu.lend(&engine.upload(&ones).unwrap()).unwrap();
        other.memcpy_dtod(&*lent, &mut copy).unwrap();
        drop(lent);
        engine.upload(&twos).unwrap();
        assert!(other.clone_dtoh(&copy).unwrap().iter().all(|&value| value == 1.0));
    }
    drop((ones, twos));
    assert_eq!(engine.memory_use().in_use, 0);
}

fn results_keep_their_stream() {
    let (gpu, _) = engines();
    let stream = Arc::downgrade(gpu.stream());
    let result = gpu.engine().upload(&[1, 2, 3][..]).unwrap();
    let lent = gpu.lend(&gpu.engine().upload(&[4, 5][..]).unwrap()).unwrap();
    drop(gpu);
    assert_eq!(Vec::try_from(lent.try_clone().unwrap()).unwrap(), [4, 5]);
    drop(lent);
    assert!(stream.upgrade().is_some());
    assert_eq!(result.to_vec().unwrap(), [1, 2, 3]);
    drop(result);
    assert!(stream.upgrade().is_none());
}

fn what_cannot_be_shared_is_refused() {
    #[track_caller]
    fn says<T>(outcome: pointmill::Result<T>, part: &str) {
        let error = outcome.map(drop).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert!(error.to_string().contains(part), "{error}");
    }
    let ((gpu, cpu), (second, _)) = (engines(), engines());
    let slice = slice_of(&gpu, &[0f32; 12]);
    says(gpu.borrow::<_, Ix2>(&slice, (5, 3)), "the memory's 12 elements");
    for engine in [&cpu, second.engine()] {
        says(engine.upload(gpu.borrow(&slice, 12).unwrap()), "another engine's");
        says(gpu.lend(&engine.upload(&[1][..]).unwrap()), "another engine's");
    }
    says(CudarcEngine::new(gpu.stream().context().per_thread_stream()), "per-thread");
    let foreign = CudaContext::new_non_primary(0, 0).unwrap().default_stream();
    says(gpu.borrow(&foreign.alloc_zeros::<f32>(4).unwrap(), 4), "the slice's context");
    says(CudarcEngine::new(foreign), "not primary");
}

fn the_drivers_error_is_the_source() {
    use cudarc::driver::sys::{CUgraphInstantiate_flags as Flags, CUstreamCaptureMode as Mode};

    let (gpu, _) = engines();
    // Waiting for a stream that is capturing fails, and harms nothing else.
    gpu.stream().begin_capture(Mode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    let error = gpu.engine().synchronize().unwrap_err();
    let _ = gpu.stream().end_capture(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    assert_eq!(error.kind(), ErrorKind::Device);
    assert!(error.source().unwrap().is::<DriverError>());
    gpu.engine().synchronize().unwrap();
}
