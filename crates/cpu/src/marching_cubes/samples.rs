//! A volume's samples as f32, whichever type they are stored in.

use std::ops::Range;

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use ndarray::ArrayView3;
use pointmill_core::exhaustive::SampleType;
use pointmill_core::{Element, Result, View};

use super::bits::GROUP;
use super::turned::{Lines, Turn};
use crate::copy::{Flat, elements};
use crate::cpu::Cpu;
use crate::simd::vectorized;

/// The x, the y and the z of some samples.
pub type Positions<'a> = [&'a [i32]; 3];

pub struct Samples<'a> {
    values: Values<'a>,
    /// If there is one, the samples are counted in its order, and are read as [`Lines`].
    pub turn: Option<Turn>,
}

enum Values<'a> {
    F32(ArrayView3<'a, f32>, Flat<'a, f32>),
    /// Behind a pointer, so that the mesher is not compiled again for each type.
    Narrow(Box<dyn Widen + 'a>),
}

impl<'a> Samples<'a> {
    pub fn of_f32(cpu: &Cpu, array: ArrayView3<'a, f32>) -> Self {
        let (turn, ordered) = Turn::of(cpu, array);
        Self { values: Values::F32(array, Flat::new(ordered)), turn }
    }

    /// A dense volume, or row-major blocks, which are stacked along z.
    pub fn of(cpu: &Cpu, view: &View<'a>, sample_type: SampleType) -> Result<Self> {
        fn stacked<'a, T: Element>(view: &View<'a>) -> Result<ArrayView3<'a, T>> {
            match *view.shape() {
                [blocks, nz, ny, nx] => {
                    let stacked = ArrayView3::from_shape([blocks * nz, ny, nx], elements(view)?);
                    Ok(stacked.expect("as many elements"))
                }
                _ => view.host(),
            }
        }
        fn narrow<'a, T: Narrow>(cpu: &Cpu, view: &View<'a>) -> Result<Samples<'a>> {
            let array = stacked::<T>(view)?;
            let (turn, ordered) = Turn::of(cpu, array);
            let stored = Stored { array, flat: Flat::new(ordered) };
            Ok(Samples { values: Values::Narrow(Box::new(stored)), turn })
        }
        match sample_type {
            SampleType::F32 => Ok(Self::of_f32(cpu, stacked(view)?)),
            SampleType::U8 => narrow::<u8>(cpu, view),
            SampleType::I8 => narrow::<i8>(cpu, view),
            SampleType::U16 => narrow::<u16>(cpu, view),
            SampleType::I16 => narrow::<i16>(cpu, view),
            SampleType::F16 => narrow::<f16>(cpu, view),
            SampleType::BF16 => narrow::<bf16>(cpu, view),
        }
    }

    /// The sample at `[z, y, x]`.
    #[inline(always)]
    pub fn at(&self, index: [usize; 3]) -> f32 {
        match &self.values {
            Values::F32(array, _) => array[index],
            Values::Narrow(samples) => samples.at(index),
        }
    }

    /// The samples at `positions`, with NaN for those outside the volume.
    pub fn gather(&self, positions: Positions<'_>, into: &mut [f32]) {
        match &self.values {
            Values::F32(array, _) => gather(*array, positions, into),
            Values::Narrow(samples) => samples.gather(positions, into),
        }
    }

    /// The samples in memory order, if they are f32 and that is how they lie.
    pub fn contiguous(&self) -> Option<&'a [f32]> {
        match &self.values {
            Values::F32(array, _) => array.to_slice(),
            Values::Narrow(_) => None,
        }
    }

    /// One group of the `count` samples. Past the last it gives NaN, which is never observed.
    #[inline(always)]
    pub fn group<'s>(
        &'s self,
        group: usize,
        count: usize,
        spare: &'s mut [f32; GROUP],
    ) -> &'s [f32; GROUP] {
        let first = group * GROUP;
        let (present, missing) = spare.split_at_mut(GROUP.min(count - first));
        match &self.values {
            Values::F32(_, flat) if missing.is_empty() => {
                flat.prefetch(first + 2 * GROUP..first + 3 * GROUP);
                return flat.stretch(first..first + GROUP, spare).try_into().expect("a group");
            }
            Values::F32(_, flat) => flat.copy(first, present),
            Values::Narrow(samples) => {
                samples.prefetch(first + 4 * GROUP..first + 5 * GROUP);
                samples.copy(first, present);
            }
        }
        missing.fill(f32::NAN);
        spare
    }
}

impl Lines for Samples<'_> {
    #[inline(always)]
    fn prefetch(&self, first: usize, len: usize) {
        match &self.values {
            Values::F32(_, flat) => flat.prefetch(first..first + len),
            Values::Narrow(samples) => samples.prefetch(first..first + len),
        }
    }

    #[inline(always)]
    fn read<'s>(&'s self, first: usize, spare: &'s mut [f32]) -> &'s [f32] {
        match &self.values {
            Values::F32(_, flat) => flat.stretch(first..first + spare.len(), spare),
            Values::Narrow(samples) => {
                samples.copy(first, spare);
                spare
            }
        }
    }
}

fn gather<T: Copy + Into<f32>>(
    array: ArrayView3<'_, T>,
    [x, y, z]: Positions<'_>,
    into: &mut [f32],
) {
    for (into, ((&x, &y), &z)) in into.iter_mut().zip(x.iter().zip(y).zip(z)) {
        let sample = array.get([z as usize, y as usize, x as usize]);
        *into = sample.map_or(f32::NAN, |&value| value.into());
    }
}

/// Samples of a narrow type, read as f32.
trait Widen: Sync {
    fn at(&self, index: [usize; 3]) -> f32;

    fn gather(&self, positions: Positions<'_>, into: &mut [f32]);

    fn prefetch(&self, range: Range<usize>);

    /// Fills `into`, which is at most a group, with the samples from `first` on.
    fn copy(&self, first: usize, into: &mut [f32]);
}

struct Stored<'a, T> {
    array: ArrayView3<'a, T>,
    flat: Flat<'a, T>,
}

impl<T: Narrow> Widen for Stored<'_, T> {
    fn at(&self, index: [usize; 3]) -> f32 {
        self.array[index].into()
    }

    fn gather(&self, positions: Positions<'_>, into: &mut [f32]) {
        gather(self.array, positions, into);
    }

    fn prefetch(&self, range: Range<usize>) {
        self.flat.prefetch(range);
    }

    fn copy(&self, first: usize, into: &mut [f32]) {
        let mut spare = [T::zeroed(); GROUP];
        T::widen(self.flat.stretch(first..first + into.len(), &mut spare), into);
    }
}

/// A type whose every value is an f32 too.
trait Narrow: Element + Into<f32> {
    fn widen(from: &[Self], into: &mut [f32]) {
        vectorized(
            #[inline(always)]
            || into.iter_mut().zip(from).for_each(|(into, &from)| *into = from.into()),
        );
    }
}

impl Narrow for u8 {}
impl Narrow for i8 {}
impl Narrow for u16 {}
impl Narrow for i16 {}
impl Narrow for bf16 {}

impl Narrow for f16 {
    /// One at a time, each conversion would ask the processor what it can do.
    fn widen(from: &[Self], into: &mut [f32]) {
        from.convert_to_f32_slice(into);
    }
}
