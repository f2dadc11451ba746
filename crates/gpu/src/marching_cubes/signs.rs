//! Reading a volume once, into two bits a sample. See `classify.c` and `signs.h`.

use pointmill_core::Result;
use pointmill_kernels::abi::Volume;
use pointmill_kernels::classify::{MeshClassify, MeshSummarise, MeshTranspose};

use super::samples::{ROW_MAJOR, Samples};
use crate::array::Array;
use crate::call::Call;
use crate::status::Scalar;
use crate::tuning::Tuning;

pub struct Signs {
    pub inside: Array<u32>,
    pub unobserved: Array<u32>,
    pub summaries: Array<[u32; 4]>,
    pub has_unobserved: Scalar<u32>,
}

/// The order in which to read the axes, the fastest first. Transposing bits is far cheaper than
/// reading samples against their order in memory.
fn plan(volume: &Volume, tuning: &Tuning) -> [usize; 3] {
    let (extent, mut order) = ([volume.nx, volume.ny, volume.nz], ROW_MAJOR);
    order.sort_by_key(|&axis| volume.strides[axis].unsigned_abs());
    let fills_squares = extent[0].min(extent[order[0]]) >= tuning.least_transposed_side;
    if volume.samples > 0 && order[0] != 0 && fills_squares { order } else { ROW_MAJOR }
}

impl Signs {
    pub fn of(call: &Call, samples: &Samples) -> Result<Self> {
        let (signs, is_unread) = Self::begin(call, samples)?;
        if is_unread {
            // SAFETY: the volume has the samples' own extents and strides, and a word for every 32.
            unsafe {
                call.launch(call.covering(samples.volume.words as usize), &signs.reader(samples))
            }?;
        }
        Ok(signs)
    }

    /// The bits, and whether they are still to be read, which a row-major volume's are.
    pub fn begin(call: &Call, samples: &Samples) -> Result<(Self, bool)> {
        let (order, words) = (plan(&samples.volume, call.tuning), samples.volume.words as usize);
        let signs = Self {
            inside: call.array(&[words])?,
            unobserved: call.array(&[words])?,
            summaries: call.array(&[call.covering(words), call.limits.threads / 32])?,
            has_unobserved: call.scalar()?,
        };
        if order == ROW_MAJOR {
            return Ok((signs, true));
        }
        let kernel = MeshClassify { volume: samples.with_axes(order), ..signs.reader(samples) };
        // SAFETY: the volume has the samples' own extents and strides, and a word for every 32.
        unsafe { call.launch(call.covering(words), &kernel) }?;
        Ok((signs.transposed(call, samples.volume, order)?, false))
    }

    /// The kernel that makes these bits.
    pub fn reader<'a>(&'a self, samples: &'a Samples) -> MeshClassify<'a> {
        MeshClassify {
            volume: samples.with_axes(ROW_MAJOR),
            samples: &samples.values,
            weights: samples.weights.as_deref(),
            inside: &self.inside,
            unobserved: &self.unobserved,
            summaries: &self.summaries,
            has_unobserved: &self.has_unobserved,
        }
    }

    /// These bits, which were read in `order`, in row-major order.
    fn transposed(self, call: &Call, volume: Volume, order: [usize; 3]) -> Result<Self> {
        call.takes("mesh.transposed");
        let extent = [volume.nx, volume.ny, volume.nz].map(|n| n as usize);
        let step = |axis: usize| -> u64 {
            order.iter().take_while(|&&faster| faster != axis).map(|&a| extent[a] as u64).product()
        };
        let (fast, words) = (order[0], volume.words as usize);
        let squares = extent[0].div_ceil(32) * extent[fast].div_ceil(32) * extent[3 - fast];
        let (inside, unobserved) = (call.filled(&[words], 0)?, call.filled(&[words], 0)?);
        let transpose = MeshTranspose {
            volume,
            fast: fast as u32,
            x_step: step(0),
            other_step: step(3 - fast),
            from_inside: &self.inside,
            from_unobserved: &self.unobserved,
            from_summaries: &self.summaries,
            has_unobserved: &self.has_unobserved,
            inside: &inside,
            unobserved: &unobserved,
        };
        let summarise = MeshSummarise {
            words: volume.words,
            inside: &inside,
            unobserved: &unobserved,
            summaries: &self.summaries,
        };
        // SAFETY: reads are clamped to the words, and only bits of samples are set.
        unsafe {
            call.launch(call.covering(32 * squares), &transpose)?;
            call.launch(call.covering(words), &summarise)?;
        }
        Ok(Self { inside, unobserved, ..self })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_volume_is_read_along_its_memory_unless_that_axis_is_short() {
        let planned = |nz: u32, strides| {
            let volume = Volume { nx: 99, ny: 99, nz, samples: 1, strides, ..Volume::default() };
            plan(&volume, &Tuning::MEASURED)
        };
        assert_eq!(planned(50, [4950, 50, 1]), [2, 1, 0]);
        assert_eq!(planned(50, [99, -1, 9801]), [1, 0, 2]);
        assert_eq!(planned(50, [1, 4950, 99]), ROW_MAJOR);
        assert_eq!(planned(3, [297, 3, 1]), ROW_MAJOR);
    }
}
