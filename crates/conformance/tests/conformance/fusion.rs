//! What a volume promises beside its bytes: it survives a lack of memory, and moves between engines.

use ndarray::{Array2, Array3, Array4, Axis, array, concatenate, s};
use pointmill::backend::{IntegrateJob, TsdfJob};
use pointmill::{
    DepthFrame, Engine, ErrorKind, Integrated, Result, SavedBlocks, Tsdf, TsdfOptions,
};
use pointmill_conformance::Operation;

use crate::support::{engines, fresh_engines, host};

const POSE: [[f64; 4]; 3] = [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];

fn options() -> TsdfOptions {
    TsdfOptions::new(0.1).color(true)
}

/// Fuses a slope that begins at `distance`.
fn fuse(volume: &mut Tsdf, distance: f32) -> Result<Integrated> {
    let depth =
        Array2::from_shape_fn((6, 8), |(row, column)| distance + 0.03 * (row + column) as f32);
    let color =
        Array3::from_shape_fn((6, 8, 3), |(row, column, channel)| (row * column + channel) as u8);
    volume.integrate(&DepthFrame::new(&depth, [8.0; 2], [3.5, 2.5], POSE).color(&color))
}

fn fused(engine: &Engine, distances: &[f32]) -> Tsdf {
    let mut volume = engine.tsdf(&options()).unwrap();
    distances.iter().for_each(|&distance| _ = fuse(&mut volume, distance).unwrap());
    volume
}

fn bytes(volume: &Tsdf) -> [Vec<u8>; 5] {
    let blocks = volume.blocks().unwrap();
    let (colors, color_weights) = (blocks.colors.unwrap(), blocks.color_weights.unwrap());
    let (coords, values, weights) =
        (blocks.coords.buffer(), blocks.values.buffer(), blocks.weights.buffer());
    [coords, values, weights, colors.buffer(), color_weights.buffer()]
        .map(|array| array.to_bytes().unwrap())
}

#[test]
fn a_frame_that_is_refused_any_allocation_leaves_the_volume_as_it_was() {
    for engine in fresh_engines() {
        let (before, after) = (bytes(&fused(&engine, &[0.5])), bytes(&fused(&engine, &[0.5, 4.0])));
        for (_, engine) in engine.strategies(Operation::Fusion) {
            let mut refusals = 0;
            for granted in 0..40 {
                let mut volume = fused(&engine, &[0.5]);
                let held = engine.memory_use().in_use;
                engine.backend().refuse_allocation(Some(granted));
                let outcome = fuse(&mut volume, 4.0);
                engine.backend().refuse_allocation(None);
                if let Err(error) = outcome {
                    assert_eq!(
                        (error.kind(), engine.memory_use().in_use),
                        (ErrorKind::OutOfMemory, held)
                    );
                    assert!(bytes(&volume) == before, "{engine:?} after {granted}");
                    fuse(&mut volume, 4.0).unwrap();
                    refusals += 1;
                }
                assert!(bytes(&volume) == after, "{engine:?} after {granted}");
            }
            assert!((1..40).contains(&refusals), "{engine:?} was refused {refusals} times");
        }
    }
}

#[test]
fn a_volume_grows_until_the_limit_and_then_says_what_to_change() {
    for engine in fresh_engines() {
        let mut volume = fused(&engine, &[1.0]);
        let before = bytes(&volume);
        engine.set_memory_limit(Some(engine.memory_use().in_use + (100 << 10)));
        let error = fuse(&mut volume, 6.0).unwrap_err();
        engine.set_memory_limit(None);
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        let advice = "furthest reading is 6.36 in world units; check depth_scale, set far, or use";
        assert!(error.to_string().contains(advice), "{error}");
        assert!(bytes(&volume) == before, "{engine:?}");
    }
}

#[test]
fn blocks_in_any_order_and_with_empty_ones_go_on_to_the_same_bytes_on_any_engine() {
    let original = fused(&engines()[0], &[1.0, 1.2]);
    let (blocks, expected) =
        (original.blocks().unwrap(), bytes(&fused(&engines()[0], &[1.0, 1.2, 2.0])));
    let one_more = |array: Array4<f32>| concatenate![Axis(0), array, Array4::zeros((1, 8, 8, 8))];
    let coords = concatenate![Axis(0), host(&blocks.coords), array![[90, 0, 0]]];
    let [values, weights, color_weights] =
        [&blocks.values, &blocks.weights, blocks.color_weights.as_ref().unwrap()]
            .map(|array| one_more(host(array)));
    let colors = host(blocks.colors.as_ref().unwrap());
    let colors = concatenate![Axis(0), colors, colors.slice(s![..1, .., .., .., ..])];
    let backwards = s![..;-1, .., .., ..];
    let saved = SavedBlocks::new(
        coords.slice(s![..;-1, ..]),
        values.slice(backwards),
        weights.slice(backwards),
    )
    .colors(colors.slice(s![..;-1, .., .., .., ..]), color_weights.slice(backwards));
    for engine in engines() {
        for saved in [saved.clone(), SavedBlocks::from(&blocks)] {
            let mut volume = engine.tsdf_from_blocks(&options(), saved).unwrap();
            assert_eq!(volume.block_count(), original.block_count());
            fuse(&mut volume, 2.0).unwrap();
            assert!(bytes(&volume) == expected, "{engine:?}");
        }
    }
}

#[test]
fn blocks_are_a_copy_that_later_frames_leave_alone() {
    for engine in engines() {
        let mut volume = fused(engine, &[1.0]);
        let blocks = volume.blocks().unwrap();
        fuse(&mut volume, 1.0).unwrap();
        let most = |weights| host(weights).fold(0.0, |most: f32, &weight| most.max(weight));
        assert_eq!([most(&blocks.weights), most(&volume.blocks().unwrap().weights)], [1.0, 2.0]);
    }
}

#[test]
fn an_engine_fuses_only_into_its_own_volume_with_a_job_for_it() {
    let depth = Array2::from_elem((2, 2), 1.0f32);
    let frame = DepthFrame::new(&depth, [2.0; 2], [0.5; 2], POSE);
    for (engine, other) in engines().iter().zip(fresh_engines()) {
        let start = |options| engine.backend().tsdf(&TsdfJob::new(&options).unwrap()).unwrap();
        let (mut volume, mut coarser) = (start(options()), start(TsdfOptions::new(0.2)));
        let job = IntegrateJob::new(&volume, &frame).unwrap();
        for refused in [
            other.backend().integrate(&mut volume, &job),
            engine.backend().integrate(&mut coarser, &job),
        ] {
            assert_eq!(refused.unwrap_err().kind(), ErrorKind::InvalidArgument);
        }
        assert!(engine.backend().integrate(&mut volume, &job).unwrap().updated > 0);
    }
}
