//! The engines under test, and short ways to read their results.

use std::path::Path;
use std::sync::LazyLock;

use ndarray::{Array, Array2, ArrayView, Dimension, IxDyn};
use pointmill::{DeviceArray, Element, Engine};
use pointmill_io::Values;

use crate::backends::{backends, open};

/// Engines of their own, for tests that look at memory or drop them.
pub fn fresh_engines() -> Vec<Engine> {
    backends().into_iter().map(open).collect()
}

/// Engines that all tests share, so that kernels are built once.
pub fn engines() -> &'static [Engine] {
    static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(fresh_engines);
    &ENGINES
}

pub fn host<T: Element, D: Dimension>(array: &DeviceArray<T, D>) -> Array<T, D> {
    array.to_ndarray().unwrap()
}

/// The parts of `items` between consecutive `splits`.
pub fn lists<T: Element>(
    items: &DeviceArray<T, ndarray::Ix1>,
    splits: &DeviceArray<i64, ndarray::Ix1>,
) -> Vec<Vec<T>> {
    let (items, splits) = (items.to_vec().unwrap(), splits.to_vec().unwrap());
    splits.windows(2).map(|ends| items[ends[0] as usize..ends[1] as usize].to_vec()).collect()
}

/// `count` points spread evenly over the unit cube, in no order.
pub fn scattered(count: usize) -> Array2<f32> {
    let steps = [0.819_172_513_396_164_4, 0.671_043_606_703_789_2, 0.549_700_477_901_970_2];
    Array2::from_shape_fn((count, 3), |(point, axis)| (point as f64 * steps[axis]).fract() as f32)
}

/// The arrays of an `.npz` file.
pub struct Archive(Vec<(String, pointmill_io::Array)>);

impl Archive {
    pub fn read(path: &Path) -> Self {
        Self(pointmill_io::read_arrays(path).unwrap())
    }

    pub fn get<T: Element, D: Dimension>(&self, name: &str) -> Array<T, D> {
        let (_, array) = self.0.iter().find(|(stored, _)| stored == name).expect(name);
        assert_eq!(array.values().type_name(), T::DTYPE.to_string(), "the type of {name}");
        let elements: &[T] = match array.values() {
            Values::I32(values) => bytemuck::cast_slice(values),
            Values::I64(values) => bytemuck::cast_slice(values),
            Values::F32(values) => bytemuck::cast_slice(values),
            _ => panic!("the tests need no {}", T::DTYPE),
        };
        let view = ArrayView::from_shape(IxDyn(array.shape()), elements).unwrap();
        view.into_dimensionality().unwrap().to_owned()
    }
}
