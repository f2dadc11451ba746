//! The CPU reads an array in blocks that follow its layout and its width. Neither shows in a result.

use pointmill::ndarray::{Array2, Array3, ArrayView2, ArrayView3, Axis, s};
use pointmill::{
    BackendKind, Engine, Inside, MeshOptions, NeighborLists, Reduction, Volume, VolumeElement,
};

const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];

fn cpu() -> Engine {
    Engine::with_backend(BackendKind::Cpu).unwrap()
}

/// Whole numbers from -100 to 99, in no pattern that an axis would hide.
fn noise(count: usize, seed: u64) -> Vec<f32> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), next).skip(2);
    states.take(count).map(|state| ((state >> 33) % 200) as f32 - 100.0).collect()
}

/// The same elements, with the axes lying in memory in this `order`, and its last one backwards.
fn laid_out<T: Copy>(array: &Array3<T>, order: [usize; 3], backwards: bool) -> Array3<T> {
    let mut moved = array.view().permuted_axes(order);
    let flip = backwards.then_some(Axis(2));
    flip.into_iter().for_each(|axis| moved.invert_axis(axis));
    let mut moved = moved.as_standard_layout().into_owned();
    flip.into_iter().for_each(|axis| moved.invert_axis(axis));
    moved.permuted_axes([0, 1, 2].map(|axis| order.iter().position(|&it| it == axis).unwrap()))
}

fn meshes_alike<T: VolumeElement>(samples: &Array3<T>, weights: &Array3<f32>) {
    let (engine, options) = (cpu(), MeshOptions::new(80.5).inside(Inside::Above).min_weight(-95.0));
    let mesh = |samples: ArrayView3<'_, T>, weights: ArrayView3<'_, f32>| {
        let volume = Volume::from_weighted_samples(samples, weights);
        let mesh = engine.marching_cubes(volume, &options).unwrap();
        (
            mesh.vertices.to_vec().unwrap(),
            mesh.faces.to_vec().unwrap(),
            mesh.dropped.read().unwrap(),
        )
    };
    let expected = mesh(samples.view(), weights.view());
    assert!(expected.1.len() > 1000);
    for (n, order) in ORDERS.into_iter().enumerate() {
        for (backwards, weight_order) in [(false, order), (true, ORDERS[5 - n])] {
            let samples = laid_out(samples, order, backwards);
            let weights = laid_out(weights, weight_order, false);
            let found = mesh(samples.view(), weights.view());
            assert!(found == expected, "{:?} and {:?}", samples.strides(), weights.strides());
        }
    }
}

#[test]
fn a_volume_meshes_alike_with_its_axes_in_any_order() {
    // A tile has 64 samples in x and 512 along memory.
    for shape in [(515, 3, 67), (3, 515, 67), (9, 10, 128)] {
        let count = shape.0 * shape.1 * shape.2;
        let [samples, weights] =
            [1, 2].map(|seed| Array3::from_shape_vec(shape, noise(count, seed)).unwrap());
        meshes_alike(&samples.mapv(|value| value as i16), &weights);
        meshes_alike(&samples.mapv(|value| if value == 0.0 { f32::NAN } else { value }), &weights);
    }
}

#[test]
fn a_column_reduces_alike_among_any_others() {
    let (engine, rows, width) = (cpu(), 5000, 16 + 16 + 4 + 3);
    let features = Array2::from_shape_vec((rows, width), noise(rows * width, 3)).unwrap() / 7.0;
    for shape in [(500, 10), (1, 5000)] {
        let indices = Array2::from_shape_fn(shape, |(list, n)| ((list * 7 + n * 13) % rows) as i32);
        for reduction in [Reduction::Mean, Reduction::Min, Reduction::Max] {
            let reduce = |features: ArrayView2<'_, f32>| {
                let lists = NeighborLists::dense(&indices);
                engine.reduce_lists(features, lists, reduction).unwrap().to_ndarray().unwrap()
            };
            let together = reduce(features.view());
            assert_eq!(reduce(features.slice(s![.., 1..])), together.slice(s![.., 1..]));
            for column in 0..width {
                let only = s![.., column..=column];
                assert_eq!(reduce(features.slice(only)), together.slice(only), "{reduction:?}");
            }
        }
    }
}
