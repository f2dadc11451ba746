//! The blocks in key order, and their neighbours.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use ndarray::Ix2;
use pointmill_core::marching_cubes::MAX_BLOCK_COORD;
use pointmill_core::{DType, MeshJob, Result, View};

use crate::cpu::Cpu;
use crate::memory::Array;
use crate::sort::{Buckets, Record, bits_below};

/// Stands for a block that the volume lacks.
pub const GAP: u32 = u32::MAX;

/// The 27 blocks around a block are numbered `x + 3y + 9z`, as are the samples around a sample.
pub const STEPS: [usize; 3] = [1, 3, 9];

/// The number of the block or sample itself.
pub const MIDDLE: usize = 13;

/// How far a cell's `corner` is from its lowest, in those numbers.
pub const fn step_to(corner: usize) -> usize {
    corner % 2 + corner / 2 % 2 * 3 + corner / 4 * 9
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// The x, y and z of its first sample, with the index offset.
    pub origin: [i32; 3],
    /// Its place in the caller's arrays.
    pub row: u32,
    /// The places in key order of the blocks around it.
    pub around: [u32; 27],
}

impl Block {
    #[inline(always)]
    pub fn index_of(&self, sample: usize) -> [i32; 3] {
        let [x, y, z] = self.origin;
        [x + (sample % 8) as i32, y + (sample / 8 % 8) as i32, z + (sample / 64) as i32]
    }
}

pub struct Order {
    pub blocks: Array<Block>,
    /// The least and the greatest origin on each axis.
    pub bounds: [[i32; 3]; 2],
}

impl Order {
    pub fn new(cpu: &Cpu, job: &MeshJob<'_>, coords: &View<'_>) -> Result<Self> {
        let rows = &*checked_rows(cpu, job, coords)?;
        let extreme = |pick: fn(i64, i64) -> i64| {
            [0, 1, 2].map(|axis| rows.iter().map(|row| row[axis]).reduce(pick).unwrap_or(0))
        };
        let (low, high) = (extreme(i64::min), extreme(i64::max));
        // A margin around the box gives every neighbour a key, at a fixed distance from a block's own.
        let [nx, ny, nz] = [0, 1, 2].map(|axis| (high[axis] - low[axis] + 3) as u64);
        let make = |range: Range<usize>, records: &mut [Record<u64, u32>]| {
            for (row, record) in range.clone().zip(records) {
                let [x, y, z] = [0, 1, 2].map(|axis| (rows[row][axis] - low[axis] + 1) as u64);
                *record = Record::new((z * ny + y) * nx + x, row as u32);
            }
            range.len()
        };
        let buckets = Buckets::new(cpu, rows.len(), 1, bits_below(nx * ny * nz), &make)?;
        let sorted = &*buckets.into_sorted(cpu)?;
        let repeats = sorted.windows(2).filter(|pair| pair[0].key() == pair[1].key());
        if let Some(row) = repeats.map(|pair| pair[1].value() as usize).min() {
            return Err(job.bad_block(row, rows[row]));
        }
        let offset = job.index_offset();
        let origin_of = |row: [i64; 3]| [0, 1, 2].map(|axis| 8 * row[axis] as i32 + offset[axis]);
        let blocks = cpu.fill_chunks(sorted.len(), 1, |range, blocks: &mut [Block]| {
            let first_of = |key: u64, line: usize| {
                key + (line as u64 / 3 * ny + line as u64 % 3) * nx - (ny + 1) * nx - 1
            };
            let mut cursors: [usize; 9] = std::array::from_fn(|line| {
                let first = first_of(sorted[range.start].key(), line);
                sorted.partition_point(|record| record.key() < first)
            });
            for (record, block) in sorted[range].iter().zip(blocks) {
                (block.origin, block.row) =
                    (origin_of(rows[record.value() as usize]), record.value());
                for (line, three) in block.around.as_chunks_mut().0.iter_mut().enumerate() {
                    *three = three_from(sorted, first_of(record.key(), line), &mut cursors[line]);
                }
            }
        })?;
        Ok(Self { blocks, bounds: [low, high].map(origin_of) })
    }
}

/// The blocks with the three keys from `first` on. None lies before `cursor`, which moves up to them.
fn three_from(sorted: &[Record<u64, u32>], first: u64, cursor: &mut usize) -> [u32; 3] {
    let key_at = |place: usize| sorted.get(place).map_or(u64::MAX, |record| record.key());
    if key_at(*cursor + 8) < first {
        *cursor += sorted[*cursor..].partition_point(|record| record.key() < first);
    }
    while key_at(*cursor) < first {
        *cursor += 1;
    }
    let mut next = *cursor;
    [first, first + 1, first + 2].map(|key| {
        let is_there = key_at(next) == key;
        next += usize::from(is_there);
        if is_there { next as u32 - 1 } else { GAP }
    })
}

fn checked_rows(cpu: &Cpu, job: &MeshJob<'_>, coords: &View<'_>) -> Result<Array<[i64; 3]>> {
    let count = coords.shape()[0];
    let rows = if coords.dtype() == DType::I64 {
        let coords = coords.host::<i64, Ix2>()?;
        cpu.tabulate(count, |row| [0, 1, 2].map(|axis| coords[[row, axis]]))?
    } else {
        let coords = coords.host::<i32, Ix2>()?;
        cpu.tabulate(count, |row| [0, 1, 2].map(|axis| i64::from(coords[[row, axis]])))?
    };
    let is_far = |value: &i64| value.unsigned_abs() > MAX_BLOCK_COORD as u64;
    match rows.iter().position(|row| row.iter().any(is_far)) {
        Some(row) => Err(job.bad_block(row, rows[row])),
        None => Ok(rows),
    }
}
