//! The volume: its samples, and the one pass that turns them into bits.

use ndarray::{Axis, Ix4};
use pointmill_core::exhaustive::SampleType;
use pointmill_core::{MeshJob, Result, View};
use rayon::prelude::*;

use super::bits::{Bits, GROUP, groups_per_task, pack};
use super::samples::{Positions, Samples};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::parallel::par_pieces;
use crate::simd::vectorized;

pub struct Field<'a> {
    samples: Samples<'a>,
    weights: Option<Samples<'a>>,
    /// The sign bit, if the samples are to be negated.
    negation: u32,
    min_weight: f32,
    pub level: f32,
    /// `[nx, ny, nz]`.
    pub extent: [usize; 3],
    /// How far the next sample along each axis is, in memory order.
    pub steps: [usize; 3],
}

impl<'a> Field<'a> {
    /// `samples` and `weights` are the job's, or copies of them.
    pub fn new(
        cpu: &Cpu,
        job: &MeshJob<'_>,
        samples: &View<'a>,
        weights: Option<&View<'a>>,
    ) -> Result<Self> {
        let (samples, weights) = if job.interleaved() {
            let pairs = samples.host::<f32, Ix4>()?;
            let [samples, weights] = [0, 1].map(|which| pairs.index_axis_move(Axis(3), which));
            (Samples::of_f32(cpu, samples), Some(Samples::of_f32(cpu, weights)))
        } else {
            let weights = weights.map(|weights| Samples::of(cpu, weights, SampleType::F32));
            (Samples::of(cpu, samples, job.sample_type())?, weights.transpose()?)
        };
        let extent @ [nx, ny, _] = job.extent();
        let negation = u32::from(job.negated()) << 31;
        let (min_weight, level) = (job.min_weight(), job.level());
        Ok(Self { samples, weights, negation, min_weight, level, extent, steps: [1, nx, nx * ny] })
    }

    fn count(&self) -> usize {
        self.extent.iter().product()
    }

    /// The groups of samples; none where the volume has no cell.
    pub fn groups(&self) -> usize {
        if self.extent.iter().any(|&n| n < 2) { 0 } else { self.count().div_ceil(GROUP) }
    }

    #[inline(always)]
    pub fn value(&self, [x, y, z]: [usize; 3]) -> f32 {
        self.signed(self.samples.at([z, y, x]))
    }

    #[inline(always)]
    pub fn values(&self, positions: Positions<'_>, into: &mut [f32]) {
        self.samples.gather(positions, into);
        into.iter_mut().for_each(|value| *value = self.signed(*value));
    }

    /// As [`Self::values`], for up to a group. One is finite only if it is in the volume and observed.
    #[inline(always)]
    pub fn observed_values(&self, positions: Positions<'_>, into: &mut [f32]) {
        self.values(positions, into);
        if let Some(weights) = &self.weights {
            let found = &mut [0.0; GROUP][..into.len()];
            weights.gather(positions, found);
            for (value, weight) in into.iter_mut().zip(found) {
                *value = if *weight > self.min_weight { *value } else { f32::NAN };
            }
        }
    }

    #[inline(always)]
    pub fn signed(&self, value: f32) -> f32 {
        f32::from_bits(value.to_bits() ^ self.negation)
    }

    /// See [`Samples::contiguous`]. They still need [`Self::signed`].
    pub fn contiguous(&self) -> Option<&'a [f32]> {
        self.samples.contiguous()
    }

    /// A function from a sample, which f64 holds exactly, to its position.
    #[inline(always)]
    pub fn positions(&self) -> impl Fn(f64) -> [i32; 3] + Copy + use<> {
        let [nx, ny, _] = self.extent.map(|n| n as f64);
        let (per_row, per_plane) = (nx.recip(), (nx * ny).recip());
        #[inline(always)]
        move |sample| {
            // Half a sample keeps each quotient further from a whole number than rounding moves it.
            let (line, z) =
                (((sample + 0.5) * per_row).floor(), ((sample + 0.5) * per_plane).floor());
            let whole = |value: f64| value.whole_to_i32().1;
            [whole(sample - line * nx), whole(line - z * ny), whole(z)]
        }
    }

    /// How far each corner of a cell is from its lowest, in memory order.
    pub fn corner_offsets(&self) -> [usize; 8] {
        std::array::from_fn(|corner| {
            (0..3).map(|axis| (corner >> axis & 1) * self.steps[axis]).sum()
        })
    }

    /// Which samples are inside, and which are observed.
    pub fn classify(&self, cpu: &Cpu) -> Result<(Array<Bits>, Array<Bits>)> {
        cpu.paths.record("marching-cubes.rows");
        let (groups, count) = (self.groups(), self.count());
        let (mut inside, mut observed) = (cpu.array(&[groups])?, cpu.array(&[groups])?);
        let chunk = groups_per_task(&cpu.tuning, groups);
        let tasks = (
            par_pieces(groups, chunk),
            inside.par_chunks_mut(chunk),
            observed.par_chunks_mut(chunk),
        );
        let (negation, level, min_weight) = (self.negation, self.level, self.min_weight);
        let is_inside = move |value: f32| f32::from_bits(value.to_bits() ^ negation) < level;
        let is_heavy = move |weight: f32| weight > min_weight;
        let row_weights = self.weights.as_ref().filter(|weights| weights.turn.is_none());
        tasks.into_par_iter().for_each(|(groups, inside, observed)| {
            let mut spare = [0.0; GROUP];
            vectorized(
                #[inline(always)]
                || {
                    for ((group, inside), observed) in groups.zip(inside).zip(observed) {
                        if self.samples.turn.is_none() {
                            let values = self.samples.group(group, count, &mut spare);
                            (*inside, *observed) = (pack(values, is_inside), finite(values));
                        } else {
                            (*inside, *observed) = (Bits::NONE, !Bits::NONE);
                            observed.clear(GROUP.min(count - group * GROUP)..GROUP);
                        }
                        if let Some(weights) = row_weights {
                            let weights = weights.group(group, count, &mut spare);
                            *observed = *observed & pack(weights, is_heavy);
                        }
                    }
                },
            );
        });
        if groups == 0 {
            return Ok((inside, observed));
        }
        if let Some(turn) = self.samples.turn {
            turn.mark(
                cpu,
                &self.samples,
                (&mut inside, is_inside),
                (&mut observed, f32::is_finite),
            );
        }
        if let Some(weights @ Samples { turn: Some(turn), .. }) = &self.weights {
            turn.mark(cpu, weights, (&mut inside, |_| false), (&mut observed, is_heavy));
        }
        Ok((inside, observed))
    }
}

#[inline(always)]
fn finite(values: &[f32; GROUP]) -> Bits {
    let largest = values.iter().fold(0, |most, value| most.max(value.abs().to_bits()));
    if largest < f32::INFINITY.to_bits() { !Bits::NONE } else { pack(values, f32::is_finite) }
}
