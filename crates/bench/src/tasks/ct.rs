//! A CT volume, real or generated, resampled to any size.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::Result;
use pointmill::Element;
use pointmill::backend::Buffer;
use pointmill::ndarray::Array3;
use pointmill_io::{ReadOptions, read_volume};

use super::data::DataFile;
use crate::arrays::generate;

/// An aorta with a stent: 256 × 128 × 128 samples from 0 to 2,000.
pub static STENT: DataFile<Array3<f32>> = DataFile::new("volumes/stent.npz", read);

/// The stand-in: a bright, wavy tube, of the same shape and range.
pub static PHANTOM: LazyLock<Array3<f32>> = LazyLock::new(|| {
    Array3::from_shape_fn((256, 128, 128), |(z, y, x)| {
        let (sin, cos) = (z as f32 / 20.0).sin_cos();
        let from_axis = (x as f32 - 64.0 - 12.0 * sin).hypot(y as f32 - 64.0 - 12.0 * cos);
        (2000.0 - 300.0 * (from_axis - 30.0).abs()).max(0.0)
    })
});

fn read(path: &Path) -> Result<Array3<f32>> {
    Ok(read_volume(path, &ReadOptions::default())?.values)
}

/// The two old samples that a new one lies between, and how far it is toward the second.
#[derive(Clone, Copy)]
struct Between(usize, usize, f32);

impl Between {
    /// Both grids cover the same length, with their samples at the centres of their cells.
    fn along(old: usize, new: usize) -> Vec<Self> {
        let between = |n: usize| {
            let place = ((n as f64 + 0.5) * old as f64 / new as f64 - 0.5).max(0.0);
            Self(place as usize, (place as usize + 1).min(old - 1), place.fract() as f32)
        };
        (0..new).map(between).collect()
    }

    fn blend(self, sample: impl Fn(usize) -> f32) -> f32 {
        let Self(first, second, share) = self;
        (1.0 - share) * sample(first) + share * sample(second)
    }
}

/// `volume` interpolated trilinearly to `shape`, with each sample passed through `store`.
pub fn resampled<T: Element>(
    volume: &Array3<f32>,
    shape: [usize; 3],
    store: impl Fn(f32) -> T + Sync,
) -> Result<Buffer> {
    let [zs, ys, xs] = [0, 1, 2].map(|axis| Between::along(volume.shape()[axis], shape[axis]));
    generate(&shape, shape[2], |line, samples| {
        let (z, y) = (zs[line / shape[1]], ys[line % shape[1]]);
        let column = |x| z.blend(|z| y.blend(|y| volume[[z, y, x]]));
        let coarse: Vec<f32> = (0..volume.shape()[2]).map(column).collect();
        for (sample, x) in samples.iter_mut().zip(&xs) {
            *sample = store(x.blend(|x| coarse[x]));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use pointmill::ndarray::Ix3;

    #[test]
    fn a_ramp_stays_a_ramp_and_levels_off_at_the_ends() {
        let ramp = Array3::from_shape_fn((2, 2, 2), |(z, y, x)| (400 * z + 40 * y + 4 * x) as f32);
        let steps = [0, 1, 3, 4];
        let expected = |(z, y, x): (usize, usize, usize)| 100 * steps[z] + 40 * y + steps[x];
        let finer = resampled(&ramp, [4, 2, 4], |value| value as u32).unwrap();
        let finer = finer.view().host::<u32, Ix3>().unwrap().mapv(|value| value as usize);
        assert_eq!(finer, Array3::from_shape_fn((4, 2, 4), expected));
    }
}
