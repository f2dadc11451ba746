//! What a frame sees of each sample, and the arithmetic that decides it.

use ndarray::ArrayView3;
use pointmill_core::fusion::{
    BLOCK_SAMPLES, BLOCK_SIDE, IntegrateJob, Lattice, MAX_SAMPLE_INDEX, Sensor,
};

use super::readings::Readings;
use crate::float::transform;

/// Adding this to a whole number below it leaves that number in the low bits.
const WHOLE: f32 = (1 << 23) as f32;

pub struct Sighting<'a> {
    pub lattice: Lattice,
    pub image: Option<ArrayView3<'a, u8>>,
    sensor: Sensor,
    readings: &'a Readings,
}

/// What is seen of each sample of a block.
pub struct Seen {
    /// The row in the upper half and the column in the lower, where there is a reading.
    places: [u32; BLOCK_SAMPLES],
    /// How far the sample is in front of its reading. NaN if there is none.
    pub clearances: [f32; BLOCK_SAMPLES],
}

impl Seen {
    pub fn new() -> Self {
        Self { places: [0; BLOCK_SAMPLES], clearances: [0.0; BLOCK_SAMPLES] }
    }

    /// The row and the column.
    #[inline(always)]
    pub fn pixel(&self, sample: usize) -> [usize; 2] {
        [self.places[sample] as usize >> 16, self.places[sample] as usize & 0xffff]
    }
}

impl<'a> Sighting<'a> {
    pub fn new(
        job: &IntegrateJob<'_>,
        readings: &'a Readings,
        image: Option<ArrayView3<'a, u8>>,
    ) -> Self {
        Self { lattice: *job.lattice(), image, sensor: *job.sensor(), readings }
    }

    /// Where sample `index` of `block` lies in the world along `axis`.
    #[inline(always)]
    fn position(&self, block: [i32; 3], axis: usize, index: usize) -> f32 {
        let sample = BLOCK_SIDE as i32 * block[axis] + index as i32;
        self.lattice.origin[axis] + self.lattice.spacing * sample as f32
    }

    /// The column or the row, before its floor is taken.
    #[inline(always)]
    fn imaged(&self, axis: usize, across: f32, z: f32) -> f32 {
        ((self.sensor.focal[axis] * across) / z + self.sensor.principal[axis]) + 0.5
    }

    #[inline(always)]
    pub fn see(&self, block: [i32; 3], seen: &mut Seen) {
        let (pose, size) = (self.sensor.pose, self.sensor.size.map(|pixels| pixels as f32));
        // The first two terms of each coordinate are the same in every slice of the block.
        let mut partial = [[0.0; BLOCK_SIDE * BLOCK_SIDE]; 3];
        for (partial, m) in partial.iter_mut().zip(pose) {
            for (n, partial) in partial.iter_mut().enumerate() {
                *partial = m[0] * self.position(block, 0, n % BLOCK_SIDE)
                    + m[1] * self.position(block, 1, n / BLOCK_SIDE);
            }
        }
        let depths = &*self.readings.depths;
        let (width, last) = (self.sensor.size[0] as u32, depths.len() as u32 - 1);
        let mut pixels = [0; BLOCK_SAMPLES];
        for slice in 0..BLOCK_SIDE {
            let height = self.position(block, 2, slice);
            #[allow(clippy::needless_range_loop, reason = "it runs along the second index")]
            for n in 0..BLOCK_SIDE * BLOCK_SIDE {
                let posed =
                    |axis: usize| (partial[axis][n] + pose[axis][2] * height) + pose[axis][3];
                let (z, sample) = (posed(2), slice * BLOCK_SIDE * BLOCK_SIDE + n);
                let (column, row) = (self.imaged(0, posed(0), z), self.imaged(1, posed(1), z));
                let inside = (z > 0.0)
                    & (column >= 0.0)
                    & (column < size[0])
                    & (row >= 0.0)
                    & (row < size[1]);
                let whole = |value: f32| (value.floor() + WHOLE).to_bits() & 0xffff;
                let (column, row) = (whole(column), whole(row));
                seen.places[sample] = row << 16 | column;
                pixels[sample] =
                    if inside { row.wrapping_mul(width).wrapping_add(column) } else { 0 };
                seen.clearances[sample] = if inside { z } else { f32::NAN };
            }
        }
        for (clearance, pixel) in seen.clearances.iter_mut().zip(pixels) {
            // SAFETY: the image has a last pixel, and this one is not after it.
            *clearance = unsafe { depths.get_unchecked(pixel.min(last) as usize) } - *clearance;
        }
    }

    /// The least and the greatest of a coordinate in the camera's frame over `block`. Rounding never
    /// reverses an order, so they are exactly those of two corners.
    fn extremes(&self, block: [i32; 3], axis: usize) -> [f32; 2] {
        let m = self.sensor.pose[axis];
        [false, true].map(|greatest| {
            let index = |n: usize| if (m[n] > 0.0) == greatest { BLOCK_SIDE - 1 } else { 0 };
            transform(m, [0, 1, 2].map(|n| self.position(block, n, index(n))))
        })
    }

    /// Whether all of `block` is outside the image, or behind every band.
    pub fn is_out_of_view(&self, block: [i32; 3]) -> bool {
        let [nearest, furthest] = self.extremes(block, 2);
        let is_beside = |axis: usize| {
            let [low, high] = self.extremes(block, axis);
            let low_z = if low >= 0.0 { furthest } else { nearest };
            let high_z = if high <= 0.0 { furthest } else { nearest };
            low_z > 0.0 && self.imaged(axis, low, low_z) >= self.sensor.size[axis] as f32
                || high_z > 0.0 && self.imaged(axis, high, high_z) < 0.0
        };
        let is_hidden = self.readings.deepest - nearest < -self.lattice.truncation;
        furthest <= 0.0 || is_hidden || is_beside(0) || is_beside(1)
    }

    /// The first pixel that would update a sample of `block` that is out of range.
    pub fn out_of_range(&self, block: [i32; 3]) -> Option<usize> {
        if block.iter().all(|at| (at.unsigned_abs() as usize) < MAX_SAMPLE_INDEX / BLOCK_SIDE) {
            return None;
        }
        let mut seen = Seen::new();
        self.see(block, &mut seen);
        let is_out = |sample: usize, axis: usize| {
            let within = sample / BLOCK_SIDE.pow(axis as u32) % BLOCK_SIDE;
            let index = BLOCK_SIDE as i32 * block[axis] + within as i32;
            index.unsigned_abs() as usize > MAX_SAMPLE_INDEX
        };
        (0..BLOCK_SAMPLES)
            .filter(|&sample| seen.clearances[sample].abs() <= self.lattice.truncation)
            .filter(|&sample| (0..3).any(|axis| is_out(sample, axis)))
            .map(|sample| seen.pixel(sample))
            .map(|[row, column]| row * self.sensor.size[0] + column)
            .min()
    }
}
