//! A job's volume on the device, as it lies there. See `volume.h`.

use bytemuck::cast;
use pointmill_core::exhaustive::SampleType;
use pointmill_core::{MeshJob, Result, View};
use pointmill_kernels::abi::{Format, Packing, Volume};
use pointmill_kernels::launch::Untyped;

use crate::array::Array;
use crate::call::{Call, real_bits};

/// The axes x, y and z, the fastest first.
pub const ROW_MAJOR: [usize; 3] = [0, 1, 2];

pub struct Samples {
    pub volume: Volume,
    pub values: Array<Untyped>,
    pub weights: Option<Array<u32>>,
    pub attributes: Option<Array<f32>>,
    interleaved: bool,
}

impl Samples {
    pub fn of(call: &Call, job: &MeshJob<'_>) -> Result<Self> {
        let placed = |view: &View<'_>| call.with_strides::<Untyped>(view);
        let along_xyz = |strides: &[i64]| [strides[2], strides[1], strides[0]];
        let ((values, strides), mut volume) = (placed(job.samples())?, parameters(job));
        volume.strides = along_xyz(&strides);
        let weights = if job.interleaved() {
            (volume.weight_strides, volume.first_weight) = (volume.strides, strides[3]);
            Some(values.cast())
        } else if let Some((weights, strides)) = job.weights().map(placed).transpose()? {
            volume.weight_strides = along_xyz(&strides);
            Some(weights.cast())
        } else {
            None
        };
        Self { volume, values, weights, attributes: None, interleaved: job.interleaved() }
            .with_attributes(call, job)
    }

    /// The blocks of a sparse volume, stacked along z.
    pub fn of_blocks(call: &Call, job: &MeshJob<'_>) -> Result<Self> {
        let volume = Volume { strides: [1, 8, 64], weight_strides: [1, 8, 64], ..parameters(job) };
        let values = call.packed(job.samples())?;
        let weights = job.weights().map(|weights| call.packed(weights)).transpose()?;
        Self { volume, values, weights, attributes: None, interleaved: false }
            .with_attributes(call, job)
    }

    fn with_attributes(mut self, call: &Call, job: &MeshJob<'_>) -> Result<Self> {
        if let Some(attributes) = job.attributes() {
            let (attributes, strides) = call.with_strides(attributes)?;
            let &[z, y, x, channel] = strides.last_chunk().expect("checked axes");
            self.volume.attribute_strides = [x, y, z, channel, strides[0]];
            self.attributes = Some(attributes);
        }
        Ok(self)
    }

    /// The same samples as a volume whose x, y and z are the axes `order`, with its packing.
    pub fn with_axes(&self, order: [usize; 3]) -> Volume {
        let mut volume = self.volume;
        [volume.nx, volume.ny, volume.nz] =
            order.map(|axis| [volume.nx, volume.ny, volume.nz][axis]);
        volume.strides = order.map(|axis| volume.strides[axis]);
        volume.weight_strides = order.map(|axis| volume.weight_strides[axis]);
        volume.plane = u64::from(volume.nx) * u64::from(volume.ny);
        let dense = [1, volume.nx.into(), volume.plane as i64];
        let dense_weights =
            |weights: &Array<u32>| weights.is_aligned() && volume.weight_strides == dense;
        volume.packing = match (self.values.is_aligned(), self.interleaved) {
            (true, true) if volume.strides == dense.map(|n| 2 * n) && volume.first_weight == 1 => {
                Packing::Paired
            }
            (true, false) if volume.strides == dense && self.weights.iter().all(dense_weights) => {
                Packing::Dense
            }
            _ => Packing::Strided,
        };
        volume
    }
}

fn parameters(job: &MeshJob<'_>) -> Volume {
    let (frame, [nx, ny, nz]) = (job.frame(), job.extent().map(|n| n as u64));
    // A volume without cells is taken as one without samples.
    let samples = if nx.min(ny).min(nz) < 2 { 0 } else { nx * ny * nz };
    Volume {
        samples,
        plane: nx * ny,
        affine: cast(frame.affine.map(|row| row.map(|value| real_bits(job.vertex_type(), value)))),
        normal_matrix: cast(frame.normal_matrix),
        axis_directions: cast(frame.axis_directions),
        index_offset: job.index_offset(),
        channels: job.channels() as u32,
        nx: nx as u32,
        ny: ny as u32,
        nz: nz as u32,
        words: samples.div_ceil(32) as u32,
        format: match job.sample_type() {
            SampleType::F32 => Format::F32,
            SampleType::U8 => Format::U8,
            SampleType::I8 => Format::I8,
            SampleType::U16 => Format::U16,
            SampleType::I16 => Format::I16,
            SampleType::F16 => Format::F16,
            SampleType::BF16 => Format::Bf16,
        },
        sign: u32::from(job.negated()) << 31,
        mirrored: frame.mirrored.into(),
        level: job.level(),
        min_weight: job.min_weight(),
        ..Volume::default()
    }
}
