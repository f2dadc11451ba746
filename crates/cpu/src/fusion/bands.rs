//! Finding the blocks that the readings' bands meet. `Bands` in the core has the geometry.

use pointmill_core::fusion::{Bands, IntegrateJob, Sensor};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::simd::vectorized;

/// The side of the largest square of pixels whose bands are boxed together.
const PATCH: usize = 8;
/// A patch is split if it is wider than this many blocks, or if its depths differ by more.
const WIDEST_PATCH: f32 = 0.5;
/// The rows of one task.
const STRIP: usize = 4 * PATCH;
/// A task remembers a cube of this many blocks on each side, which spares it most repeats.
const RECENT_SIDE: usize = 16;

/// What orders blocks: z, then y, then x.
pub fn key(&[x, y, z]: &[i32; 3]) -> (i32, i64) {
    (z, (i64::from(y) << 32) + i64::from(x))
}

/// Every block with a sample in a band, and some near them, once each and sorted by [`key`].
pub fn blocks_met(cpu: &Cpu, job: &IntegrateJob<'_>, depths: &[f32]) -> Vec<[i32; 3]> {
    let [width, height] = job.sensor().size;
    let strip = |top: usize| {
        let mut walk = Walk {
            cpu,
            bands: *job.bands(),
            sensor: *job.sensor(),
            truncation: job.lattice().truncation,
            depths,
            recent: vec![[i32::MAX; 3]; RECENT_SIDE.pow(3)],
            met: Vec::new(),
        };
        let mut patches = Vec::new();
        vectorized(
            #[inline(always)]
            || {
                for left in (0..width).step_by(PATCH) {
                    patches
                        .extend((top..top + STRIP).step_by(PATCH).map(|top| ([left, top], PATCH)));
                    while let Some((corner, side)) = patches.pop() {
                        walk.patch(corner, side, &mut patches);
                    }
                }
            },
        );
        walk.met
    };
    let mut met: Vec<_> = (0..height).into_par_iter().step_by(STRIP).flat_map_iter(strip).collect();
    met.par_sort_unstable_by_key(key);
    met.dedup();
    met
}

struct Walk<'a> {
    cpu: &'a Cpu,
    bands: Bands,
    sensor: Sensor,
    truncation: f32,
    depths: &'a [f32],
    recent: Vec<[i32; 3]>,
    met: Vec<[i32; 3]>,
}

impl Walk<'_> {
    /// Covers the bands of a square of pixels, or leaves its quarters for `later`.
    #[inline(always)]
    fn patch(
        &mut self,
        [left, top]: [usize; 2],
        side: usize,
        later: &mut Vec<([usize; 2], usize)>,
    ) {
        let ([width, height], bands) = (self.sensor.size, self.bands);
        if left >= width {
            return;
        }
        let (mut nearest, mut deepest) = (f32::INFINITY, 0.0);
        for row in top..height.min(top + side) {
            for &depth in &self.depths[row * width..][left..width.min(left + side)] {
                nearest = if depth < nearest { depth } else { nearest };
                deepest = if depth > deepest { depth } else { deepest };
            }
        }
        if deepest == 0.0 {
            return;
        }
        let (start, end) = (nearest - self.truncation, deepest + self.truncation);
        let blocks_wide = bands.widening.map(|widening| end * widening * side as f32);
        let blocks_deep = (deepest - nearest) * bands.widening[0] * self.sensor.focal[0];
        if side > 1 && blocks_deep.max(blocks_wide[0]).max(blocks_wide[1]) > WIDEST_PATCH {
            let half = side / 2;
            let quarter = |n: usize| ([left + n % 2 * half, top + n / 2 * half], half);
            return later.extend([0, 1, 2, 3].map(quarter));
        }
        let [columns, rows] = blocks_wide.map(|blocks| 1 + blocks as u32);
        if columns > 1 {
            self.cpu.paths.record("fusion.wide-bands");
        }
        let half = [columns, rows].map(|cells| 0.5 * side as f32 / cells as f32);
        let (step, margin) =
            ((end - start) / bands.pieces as f32, bands.margin[0] + bands.margin[1] * end);
        let centre = |axis: usize, first: usize, cell: u32| {
            (first as f32 - self.sensor.principal[axis])
                + ((2 * cell + 1) as f32 * half[axis] - 0.5)
        };
        let mut boxes = Boxes { recent: &mut self.recent, met: &mut self.met };
        for row in 0..rows {
            for column in 0..columns {
                let (a, b) = (centre(0, left, column), centre(1, top, row));
                for piece in 0..bands.pieces {
                    let from = (start + piece as f32 * step).max(0.0);
                    let to = start + (piece + 1) as f32 * step;
                    if to >= 0.0 {
                        boxes.add(cell_box(&bands, [a, b], half, [from, to], margin));
                    }
                }
            }
        }
    }
}

/// The first and the last block, along each axis, of the cell around the ray `[a, b]`.
#[inline(always)]
fn cell_box(
    bands: &Bands,
    [a, b]: [f32; 2],
    half: [f32; 2],
    [from, to]: [f32; 2],
    margin: f32,
) -> [[i32; 2]; 3] {
    let mut ends = [[0; 2]; 3];
    for (axis, ends) in ends.iter_mut().enumerate() {
        let (right, down) = (bands.right[axis], bands.down[axis]);
        let middle = bands.forward[axis] + a * right + b * down;
        let spread = half[0] * right.abs() + half[1] * down.abs();
        let (least, most) = (middle - spread, middle + spread);
        let low = least * if least < 0.0 { to } else { from } - margin;
        let high = most * if most < 0.0 { from } else { to } + margin;
        let eye = bands.eye[axis];
        *ends = [(eye + low).ceil() as i32 >> 3, (eye + high).floor() as i32 >> 3];
    }
    ends
}

struct Boxes<'a> {
    recent: &'a mut [[i32; 3]],
    met: &'a mut Vec<[i32; 3]>,
}

impl Boxes<'_> {
    #[inline(always)]
    fn add(&mut self, [xs, ys, zs]: [[i32; 2]; 3]) {
        let wrapped = |at: i32| at as usize % RECENT_SIDE;
        for z in zs[0]..zs[1] + 1 {
            for y in ys[0]..ys[1] + 1 {
                for x in xs[0]..xs[1] + 1 {
                    let place = (wrapped(z) * RECENT_SIDE + wrapped(y)) * RECENT_SIDE + wrapped(x);
                    if self.recent[place] != [x, y, z] {
                        self.recent[place] = [x, y, z];
                        self.met.push([x, y, z]);
                    }
                }
            }
        }
    }
}
