//! A volume's arrays on the device.

use std::sync::Arc;

use pointmill_core::fusion::{Store, TsdfJob, TsdfStorage};
use pointmill_core::{DType, MAX_COUNT, Result, View, check_count};
use pointmill_kernels::fusion_update::CopyVectors;

use crate::array::Array;
use crate::call::Call;
use crate::pool::Pool;

/// Room for this many bricks more is 128 MiB or so.
const MOST_DOUBLED: usize = 1 << 15;

/// The first `count` slots of each array hold a brick.
#[derive(Clone)]
pub(super) struct Bricks {
    pub count: usize,
    pub capacity: usize,
    pub coords: Array<i32>,
    /// Those of `Lattice::widths`.
    pub arrays: Vec<Array<f32>>,
    /// The bricks that the last frame listed, from which the next one sizes its table.
    pub last_listed: usize,
    pub pool: Arc<Pool>,
    widths: &'static [usize],
}

/// A new volume.
pub fn tsdf(call: &Call, job: &TsdfJob<'_>) -> Result<TsdfStorage> {
    let (lattice, count) = (job.lattice(), job.coords().len());
    let bricks = Bricks {
        count,
        capacity: count,
        coords: call.copied(job.coords().as_flattened())?,
        arrays: job.arrays().map(|array| call.copied(array)).collect::<Result<_>>()?,
        last_listed: 0,
        pool: call.pool().clone(),
        widths: lattice.widths(),
    };
    Ok(TsdfStorage::new(lattice, bricks))
}

impl Bricks {
    /// New arrays, which hold nothing yet.
    pub fn with_capacity(&self, call: &Call, capacity: u64) -> Result<Self> {
        let array = |&width: &usize| call.array(&[capacity as usize, width]);
        Ok(Self {
            arrays: self.widths.iter().map(array).collect::<Result<_>>()?,
            coords: call.array(&[capacity as usize, 3])?,
            capacity: check_count("blocks", capacity.into())?,
            pool: self.pool.clone(),
            ..*self
        })
    }

    /// A copy with room for `needed` bricks, and for more if the memory allows: as many again, or half
    /// as many once they are numerous.
    pub fn grown(&self, call: &Call, needed: usize) -> Result<Self> {
        call.takes("fusion.grown");
        let spare = needed.min(MOST_DOUBLED).max(needed / 2);
        let roomy = self.with_capacity(call, (needed + spare).min(MAX_COUNT).max(needed) as u64);
        let grown = roomy.or_else(|_| self.with_capacity(call, needed as u64))?;
        let copy = |from: &Array<[u32; 4]>, to: &Array<[u32; 4]>, width: usize| {
            let count = (self.count * width).div_ceil(4);
            // SAFETY: both arrays hold these bricks, and allocations are padded to whole vectors.
            unsafe {
                call.launch(call.looping(count), &CopyVectors { from, count: count as u64, to })
            }
        };
        copy(&self.coords.cast(), &grown.coords.cast(), 3)?;
        for ((from, to), &width) in self.arrays.iter().zip(&grown.arrays).zip(self.widths) {
            copy(&from.cast(), &to.cast(), width)?;
        }
        Ok(grown)
    }
}

impl Store for Bricks {
    fn coords(&self) -> View<'_> {
        view(&self.coords, DType::I32, &[self.count, 3])
    }

    fn array(&self, number: usize, shape: &[usize]) -> View<'_> {
        view(&self.arrays[number], DType::F32, shape)
    }
}

fn view<'a, T>(array: &'a Array<T>, dtype: DType, shape: &[usize]) -> View<'a> {
    let buffer = array.clone().shaped(dtype, shape);
    // SAFETY: the buffer has checked that its memory holds the shape, and these are its strides.
    unsafe { View::on_device(buffer.memory().clone(), dtype, shape, buffer.view().strides()) }
}
