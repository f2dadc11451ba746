//! Prepared calls, captured in a CUDA graph and replayed on new contents, against the CPU's results.

use std::sync::Arc;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaGraph, CudaSlice, CudaStream, DevicePtr};
use pointmill::DType::{self, F32, I32, I64};
use pointmill::backend::{Buffer, View};
use pointmill::interop::{FragmentOutputs, PaddedOutputs, PreparedCall, StreamEngine};
use pointmill::ndarray::{Array1, Array2, s};
use pointmill::{
    BackendKind, Blend, CompositeOptions, Engine, Grid, Image, Order, Radius, RasterizeOptions,
    VoxelizeOptions,
};

struct Card {
    stream: Arc<CudaStream>,
    engine: StreamEngine,
    cpu: Engine,
}

/// An array of the caller's.
struct Own {
    bytes: CudaSlice<u8>,
    view: View<'static>,
}

impl Card {
    fn new() -> Self {
        let context = CudaContext::new(0).unwrap();
        // SAFETY: everything here runs on one stream.
        unsafe { context.disable_event_tracking() };
        let stream = context.new_stream().unwrap();
        // SAFETY: the stream is of the primary context, and lives as long as the engine.
        let engine = unsafe { StreamEngine::new(0, stream.cu_stream() as usize) }.unwrap();
        Self { stream, engine, cpu: Engine::with_backend(BackendKind::Cpu).unwrap() }
    }

    /// Filled with bytes that no result has.
    fn array(&self, dtype: DType, shape: &[usize]) -> Own {
        let length = shape.iter().product::<usize>() * dtype.size();
        let bytes = self.stream.clone_htod(&vec![0x55u8; length]).unwrap();
        let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
        let (address, strides) = (bytes.device_ptr(&self.stream).0, (0..shape.len()).map(stride));
        // SAFETY: the bytes hold the shape, and live as long as the view.
        let view =
            unsafe { self.engine.borrow(address, dtype, shape, &strides.collect::<Vec<_>>()) };
        Own { bytes, view: view.unwrap() }
    }

    fn write(&self, to: &mut Own, values: &[f32]) {
        self.stream.memcpy_htod(bytemuck::cast_slice::<_, u8>(values), &mut to.bytes).unwrap();
    }

    /// Checks that `found` is `expected`, and then `rest` in every byte.
    #[track_caller]
    fn expect(&self, found: &Own, expected: &Buffer, rest: u8) {
        let (found, mut expected) =
            (self.stream.clone_dtoh(&found.bytes).unwrap(), expected.to_bytes().unwrap());
        expected.resize(found.len().max(expected.len()), rest);
        assert!(found == expected);
    }

    fn capture(&self, calls: &[&PreparedCall]) -> CudaGraph {
        self.stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
        calls.iter().for_each(|call| call.enqueue().unwrap());
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        self.stream.end_capture(flags).unwrap().unwrap()
    }
}

/// Points within `reach` of (0, 0, 1), of which every `gap`th is NaN.
fn cloud(count: usize, reach: f32, gap: usize) -> Array2<f32> {
    Array2::from_shape_fn((count, 4), |(point, column)| match point % gap {
        0 => f32::NAN,
        _ => reach * ((point * (7 + column) + gap) as f32).sin() + f32::from(column == 2),
    })
}

fn detector(clouds: usize, points: usize) -> VoxelizeOptions {
    let splits: Vec<i64> = (0..=clouds).map(|cloud| (cloud * points / clouds) as i64).collect();
    let options = VoxelizeOptions::new(Grid::new(0.05).range(-1.0, 2.0)).order(Order::FirstSeen);
    options.batch_splits(splits).max_points_per_voxel(5).max_voxels(3000 / clouds)
}

fn padded_arrays(card: &Card, clouds: usize, points: usize) -> [Own; 5] {
    let shapes: [&[usize]; 5] = [&[3000, 5, 4], &[3000, 3], &[3000], &[clouds + 1], &[points]];
    std::array::from_fn(|n| card.array([F32, I32, I32, I64, I32][n], shapes[n]))
}

fn padded_outputs(arrays: &[Own; 5]) -> PaddedOutputs<'static> {
    let [voxels, coords, counts, batch_splits, point_to_voxel] =
        arrays.each_ref().map(|own| own.view.clone());
    PaddedOutputs { voxels, coords, counts, batch_splits, point_to_voxel }
}

fn voxelizes(clouds: usize) {
    let (card, count) = (Card::new(), 20_000);
    let (mut points, options) = (card.array(F32, &[count, 4]), detector(clouds, count));
    let arrays = padded_arrays(&card, clouds, count);
    // SAFETY: the arrays are distinct, and outlive the call.
    let call = unsafe {
        card.engine.prepare_voxelize_padded(points.view.clone(), &options, &padded_outputs(&arrays))
    };
    let call = call.unwrap();
    let graph = card.capture(&[&call]);
    // More voxels than there is room for, then few, then none.
    for given in [cloud(count, 1.2, 9), cloud(count, 0.03, 5), cloud(count, 1.0, 1)] {
        card.write(&mut points, given.as_slice().unwrap());
        // Another call must not get the graph's scratch.
        card.engine.engine().voxelize_padded(&given, &options).unwrap();
        graph.launch().unwrap();
        let expected = card.cpu.voxelize_padded(&given, &options).unwrap();
        card.expect(&arrays[0], expected.voxels.buffer(), 0);
        card.expect(&arrays[1], expected.coords.buffer(), 0xff);
        card.expect(&arrays[2], expected.counts.buffer(), 0);
        card.expect(&arrays[3], expected.batch_splits.buffer(), 0);
        card.expect(&arrays[4], expected.point_to_voxel.buffer(), 0);
        assert_eq!(call.status(), expected.dropped.read());
    }
}

fn renders(k: usize, per_point: bool) {
    let (card, count) = (Card::new(), 9000);
    let options = RasterizeOptions::new(Image { height: 40, width: 56 }).k(k);
    let blend = CompositeOptions::new(Blend::Alpha).background(0.25);
    let (mut points, mut radii) = (card.array(F32, &[count, 4]), card.array(F32, &[count]));
    let planes = [I32, F32, F32].map(|dtype| card.array(dtype, &[1, 40, 56, k]));
    let [indices, depth, distance2] = planes.each_ref().map(|own| own.view.clone());
    let (into, images) =
        (FragmentOutputs { indices, depth, distance2 }, card.array(F32, &[1, 40, 56, 4]));
    let radius: Radius<'_> = if per_point { radii.view.clone().into() } else { 0.1.into() };
    // SAFETY: the arrays are distinct, and outlive the calls.
    let (rasterize, composite) = unsafe {
        let drawn =
            card.engine.prepare_rasterize(points.view.clone(), radius, &options, &into).unwrap();
        let blended =
            card.engine.prepare_composite(&drawn, points.view.clone(), &blend, &images.view);
        (drawn, blended.unwrap())
    };
    let graph = card.capture(&[&rasterize, &composite]);
    for (given, seventh) in
        [(cloud(count, 1.2, 9), 0.1), (cloud(count, 0.1, 5), -1.0), (cloud(count, 0.7, 4), 0.1)]
    {
        let mut each = Array1::from_elem(count, 0.1f32);
        each[7] = if per_point { seventh } else { 0.1 };
        card.write(&mut points, given.as_slice().unwrap());
        card.write(&mut radii, each.as_slice().unwrap());
        graph.launch().unwrap();
        let ordinary = card.cpu.rasterize(&given, Radius::per_point(&each), &options);
        assert_eq!(rasterize.status(), ordinary.and_then(|fragments| fragments.dropped.read()));
        each[7] = each[7].max(0.0);
        let expected = card.cpu.rasterize(&given, Radius::per_point(&each), &options).unwrap();
        card.expect(&planes[0], expected.indices.buffer(), 0);
        card.expect(&planes[1], expected.depth.buffer(), 0);
        card.expect(&planes[2], expected.distance2.buffer(), 0);
        card.expect(&images, card.cpu.composite(&expected, &given, &blend).unwrap().buffer(), 0);
    }
}

fn refuses() {
    let card = Card::new();
    let (points, arrays) = (card.array(F32, &[100, 4]), padded_arrays(&card, 1, 100));
    let (options, into) = (detector(1, 100), padded_outputs(&arrays));
    let says =
        |points: View<'_>, options: &VoxelizeOptions, into: &PaddedOutputs<'_>, part: &str| {
            // SAFETY: the arrays are distinct, and the call is refused.
            let error =
                unsafe { card.engine.prepare_voxelize_padded(points, options, into) }.unwrap_err();
            assert!(error.to_string().contains(part), "{error}");
        };
    let on_host = cloud(100, 1.0, 3);
    says(on_host.view().into(), &options, &into, "reads device arrays");
    says(points.view.clone(), &options.clone().order(Order::Key), &into, "as first seen");
    says(points.view.clone(), &options.clone().max_voxels(10), &into, "must be f32[10, 5, 4]");
    let result = card.engine.engine().upload(Array1::<i32>::zeros(3000).slice(s![..])).unwrap();
    let into = PaddedOutputs { counts: result.buffer().view(), ..into };
    says(points.view.clone(), &options, &into, "`borrow`");
}

pub const TESTS: [(&str, fn()); 5] = [
    ("a_batch_is_voxelized", || voxelizes(3)),
    ("more_clouds_than_one_launch_takes_are_voxelized", || voxelizes(600)),
    ("small_discs_are_rendered", || renders(1, false)),
    ("a_bad_radius_is_skipped_and_reported", || renders(8, true)),
    ("what_cannot_be_prepared_is_refused", refuses),
];
