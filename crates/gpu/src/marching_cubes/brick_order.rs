//! A sparse volume's blocks in key order, with their neighbours and their bits. See `bricks.h`.

use pointmill_core::marching_cubes::MAX_BLOCK_COORD;
use pointmill_core::{DType, MeshJob, Result, View};
use pointmill_kernels::abi::{BRICK_KEY_BITS, Bounds, BrickBox, NONE};
use pointmill_kernels::brick_order::{BrickBounds, BrickKeys, BrickLink};
use pointmill_kernels::launch::Untyped;

use super::samples::Samples;
use super::signs::Signs;
use crate::array::Array;
use crate::call::Call;
use crate::primitives::{Payload, Primitives, Records};
use crate::status::{Scalar, Status, first_fault};

pub const BRICK_WORDS: usize = 16;

pub struct Bricks {
    pub bounds: BrickBox,
    pub links: Array<u32>,
    pub sides: Array<[u32; 2]>,
    pub origins: Array<[u32; 4]>,
    pub coords: Coords,
}

/// A caller's coordinates, and the first row of them that kernels have found at fault.
pub struct Coords {
    rows: Array<Untyped>,
    wide: bool,
    fault: Scalar<u32>,
}

impl Coords {
    pub fn check(&self, call: &Call, job: &MeshJob<'_>, status: &Status) -> Result<()> {
        let Some(row) = first_fault(status.get(&self.fault)) else { return Ok(()) };
        let fetch = |axis: usize| -> Result<i64> {
            let size = if self.wide { 8 } else { 4 };
            // SAFETY: a fault is a row of the coordinates.
            let bits = unsafe { call.fetch(&self.rows, 3 * row + axis, size) }?.value;
            Ok(if self.wide { bits as i64 } else { (bits as i32).into() })
        };
        Err(job.bad_block(row, [fetch(0)?, fetch(1)?, fetch(2)?]))
    }

    /// Waits for the box around `count` rows, and refuses one that is out of range. Keys within the
    /// box take the sort a few passes, where the whole range would take nine.
    fn bound(&self, call: &Call, job: &MeshJob<'_>, count: usize) -> Result<BrickBox> {
        let (Self { rows: coords, wide, fault }, bounds) = (self, &call.scalar::<Bounds>()?);
        let (bricks, reach) = (count as u32, MAX_BLOCK_COORD);
        let kernel = BrickBounds { coords, wide: *wide, count: bricks, reach, bounds, fault };
        // SAFETY: there are that many rows, of that type.
        unsafe { call.launch(call.reducing(count), &kernel) }?;
        let status = fault.status()?;
        self.check(call, job, &status)?;
        let Bounds { low, high } = status.get(bounds);
        // Without rows the least is above the greatest.
        let least = [0, 1, 2].map(|axis| high[axis].min(!low[axis]));
        let size = [0, 1, 2].map(|axis| high[axis] - least[axis] + 1);
        let (low, key_words) = (least.map(|n| n as i32 - reach), key_bits(size).len() as u32);
        Ok(BrickBox { low, size, bricks, key_words })
    }
}

/// The bits in use of each word of the keys in a box of this `size`.
fn key_bits(size: [u32; 3]) -> Vec<std::ops::Range<u32>> {
    let greatest = size.map(u64::from).iter().product::<u64>() - 1;
    let bits = (u64::BITS - greatest.leading_zeros()).max(1);
    let firsts = (0..bits).step_by(BRICK_KEY_BITS as usize);
    firsts.map(|first| 0..BRICK_KEY_BITS.min(bits - first)).collect()
}

impl Bricks {
    /// A repeated row is left for [`Coords::check`] to find, at the call's next wait.
    pub fn of(
        call: &dyn Primitives,
        job: &MeshJob<'_>,
        coords: &View<'_>,
        samples: &Samples,
    ) -> Result<Self> {
        call.takes("mesh.blocks");
        let (count, wide) = (coords.shape()[0], coords.dtype() == DType::I64);
        let coords = Coords { rows: call.packed(coords)?, wide, fault: call.scalar()? };
        let bounds = coords.bound(call, job, count)?;
        // Reading the samples takes the longest, and the host can queue the sort meanwhile.
        let signs = Signs::of(call, samples)?;
        let keys = call.array(&[bounds.key_words as usize, count])?;
        let kernel = BrickKeys { bounds, coords: &coords.rows, wide, keys: &keys };
        // SAFETY: each row of the coordinates has one in every column of the keys.
        let sorted = unsafe {
            call.launch(call.looping(count), &kernel)?;
            let records =
                Records { count, keys, limit: NONE, first: Payload::Position, second: None };
            call.sort(records, &key_bits(bounds.size))?
        };
        let (links, sides) = (call.array(&[count, 9])?, call.array(&[count, BRICK_WORDS])?);
        let origins = call.array(&[count])?;
        let kernel = BrickLink {
            bounds,
            stacked: samples.volume,
            coords: &coords.rows,
            wide,
            keys: &sorted.keys,
            rows: &sorted.first,
            inside: &signs.inside,
            unobserved: &signs.unobserved,
            summaries: &signs.summaries,
            links: &links,
            sides: &sides,
            origins: &origins,
            repeat: &coords.fault,
        };
        // SAFETY: no word of a key is NONE, so the sort has kept every row, and each has its bits.
        unsafe { call.launch(call.covering(8 * count), &kernel) }?;
        Ok(Self { bounds, links, sides, origins, coords })
    }
}
