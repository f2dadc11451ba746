//! Which cells of the blocks give faces, and the numbers of their vertices.

use std::ops::Range;

use bytemuck::Zeroable;
use pointmill_core::Result;
use rayon::prelude::*;

use super::around::{Around, Found, ahead};
use super::order::{Block, MIDDLE, Order, step_to};
use crate::cpu::Cpu;
use crate::marching_cubes::bits::{Bits, LANES, WORD, groups_per_task};
use crate::marching_cubes::field::Field;
use crate::marching_cubes::geometry::{Counts, Tasks};
use crate::memory::Array;
use crate::parallel::par_pieces;
use crate::simd::vectorized;

pub struct Surface {
    pub blocks: Array<Block>,
    /// In the caller's order, unlike the rest.
    inside: Array<Bits>,
    /// The same.
    observed: Array<Bits>,
    pub found: Array<Found>,
    first_vertices: Array<i64>,
    pub tasks: Tasks,
    /// The cells that an unobserved corner kept from giving faces.
    pub lost: u64,
}

impl Surface {
    pub fn new(cpu: &Cpu, field: &Field<'_>, order: Order) -> Result<Self> {
        let (inside, observed) = field.classify(cpu)?;
        let count = order.blocks.len();
        let (mut found, chunk) =
            (cpu.array::<Found>(&[count])?, groups_per_task(&cpu.tuning, count));
        let count_task = |(blocks, found): (Range<usize>, &mut [Found])| {
            let (mut counts, mut lost) = (Counts::default(), 0);
            vectorized(
                #[inline(always)]
                || {
                    for (block, found) in order.blocks[blocks.clone()].iter().zip(found) {
                        *found = Found::zeroed();
                        if observed[block.row as usize].any() {
                            let around = Around::new(&order.blocks, block, &inside, &observed);
                            lost += around.find(block, &order.bounds, found);
                            around.count(found, &mut counts);
                        }
                    }
                },
            );
            ((blocks, counts), lost)
        };
        let (tasks, lost): (_, Vec<u64>) =
            par_pieces(count, chunk).zip(found.par_chunks_mut(chunk)).map(count_task).unzip();
        let all = &*found;
        let first_vertices = cpu.running_totals(count, |n| all[n].plane_ends[LANES - 1].into())?;
        let (blocks, tasks, lost) = (order.blocks, Tasks(tasks), lost.iter().sum());
        Ok(Self { blocks, inside, observed, found, first_vertices, tasks, lost })
    }

    pub fn is_observed(&self, block: usize, sample: usize) -> bool {
        self.observed[self.blocks[block].row as usize].0[sample / WORD] >> (sample % WORD) & 1 == 1
    }

    /// The vertices on the edges from a sample along each axis. An edge without one has the number
    /// of the next vertex.
    #[inline(always)]
    pub fn vertices_from(&self, block: usize, sample: usize) -> [i32; 3] {
        let (found, plane, bit) = (&self.found[block], sample / WORD, sample % WORD);
        let from_here = |axis: usize| found.along[axis].0[plane] >> bit;
        let (x, y, z) = (from_here(0), from_here(1), from_here(2));
        let end = self.first_vertices[block] as i32 + i32::from(found.plane_ends[plane]);
        let first = end - (x.count_ones() + y.count_ones() + z.count_ones()) as i32;
        [first, first + (x & 1) as i32, first + ((x & 1) + (y & 1)) as i32]
    }

    /// The inside bits of each corner of a block's cells, where those are observed.
    #[inline(always)]
    pub fn corners(&self, block: &Block) -> [Bits; 8] {
        let mut corners = [Bits::NONE; 8];
        for (corner, bits) in corners.iter_mut().enumerate() {
            if let Some(other) = self.blocks.get(block.around[MIDDLE + step_to(corner)] as usize) {
                *bits = self.inside[other.row as usize];
            }
        }
        for axis in 0..3 {
            for corner in 0..8 {
                if corner >> axis & 1 == 1 {
                    corners[corner] = ahead(corners[corner ^ 1 << axis], corners[corner], axis);
                }
            }
        }
        corners
    }
}
