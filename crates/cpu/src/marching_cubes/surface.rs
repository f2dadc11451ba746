//! Which cells give faces and which edges have a vertex, found from the bits alone.

use std::ops::Range;

use pointmill_core::Result;
use pointmill_core::marching_cubes::table::{CASES, Case};
use rayon::prelude::*;

use super::bits::{Bits, GROUP, LANES, Plane, WORD};
use super::field::Field;
use crate::Cpu;
use crate::memory::Array;
use crate::simd::{set_bits, vectorized};

/// What some groups of samples add to the mesh.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub vertices: u64,
    pub faces: u64,
    pub cells: u64,
}

pub struct Surface<'a> {
    pub field: &'a Field<'a>,
    inside: Array<Bits>,
    observed: Array<Bits>,
    /// The lowest samples of the cells that give faces.
    active: Array<Bits>,
    corners: [usize; 8],
}

impl<'a> Surface<'a> {
    pub fn new(cpu: &Cpu, field: &'a Field<'a>) -> Result<Self> {
        let (inside, observed) = field.classify(cpu)?;
        let corners = field.corner_offsets();
        let (is_inside, is_observed) = (Plane::new(&inside), Plane::new(&observed));
        let mut active = cpu.array(&[field.groups()])?;
        let chunk = super::groups_per_task(cpu, field.groups());
        active.par_chunks_mut(chunk).enumerate().for_each(|(task, active)| {
            vectorized(
                #[inline(always)]
                || {
                    for (group, active) in (task * chunk..).zip(active) {
                        *active = active_cells(field, is_inside, is_observed, &corners, group);
                    }
                },
            );
        });
        Ok(Self { field, inside, observed, active, corners })
    }

    pub fn observed(&self) -> Plane<'_> {
        Plane::new(&self.observed)
    }

    /// Visits each group that has vertices, with the lower samples of their edges, axis by axis.
    #[inline(always)]
    pub fn for_each_crossing(&self, groups: Range<usize>, mut visit: impl FnMut(usize, [Bits; 3])) {
        let (inside, active) = (Plane::new(&self.inside), Plane::new(&self.active));
        let [x, y, z] = self.field.steps;
        for group in groups {
            let here = inside.ahead(group, 0);
            let [along_x, along_y, along_z] = [
                here ^ inside.ahead(group, x),
                here ^ inside.ahead(group, y),
                here ^ inside.ahead(group, z),
            ];
            if !(along_x | along_y | along_z).any() {
                continue;
            }
            // An edge has a vertex if one of the four cells around it is active. A step back that
            // wraps lands on the far border, where no cell is.
            let own = active.behind(group, 0);
            let [left, front, below] =
                [active.behind(group, x), active.behind(group, y), active.behind(group, z)];
            let edges = [
                along_x & (own | front | below | active.behind(group, y + z)),
                along_y & (own | left | below | active.behind(group, x + z)),
                along_z & (own | left | front | active.behind(group, x + y)),
            ];
            visit(group, edges);
        }
    }

    /// Visits each active cell's lowest sample, with the cell's case.
    #[inline(always)]
    pub fn for_each_cell(&self, groups: Range<usize>, mut visit: impl FnMut(usize, &Case)) {
        let (inside, cases) = (Plane::new(&self.inside), &*CASES);
        for (group, active) in groups.clone().zip(&self.active[groups]) {
            if !active.any() {
                continue;
            }
            let mut corners = [Bits::NONE; 8];
            for (bits, &offset) in corners.iter_mut().zip(&self.corners) {
                *bits = inside.ahead(group, offset);
            }
            for lane in 0..LANES {
                for bit in set_bits(active.0[lane]) {
                    let mut case = 0;
                    for (corner, bits) in corners.iter().enumerate() {
                        case |= (bits.0[lane] >> bit & 1) << corner;
                    }
                    visit(group * GROUP + lane * WORD + bit, &cases[usize::from(case as u8)]);
                }
            }
        }
    }

    pub fn count(&self, groups: Range<usize>) -> Counts {
        vectorized(
            #[inline(always)]
            || {
                let mut counts = Counts::default();
                self.for_each_crossing(
                    groups.clone(),
                    #[inline(always)]
                    |_, [x, y, z]| counts.vertices += x.count() + y.count() + z.count(),
                );
                self.for_each_cell(groups, |_, case| {
                    counts.cells += 1;
                    counts.faces += case.triangles().len() as u64;
                });
                counts
            },
        )
    }
}

#[inline(always)]
fn active_cells(
    field: &Field<'_>,
    inside: Plane<'_>,
    observed: Plane<'_>,
    corners: &[usize; 8],
    group: usize,
) -> Bits {
    let (mut any, mut all) = (Bits::NONE, !Bits::NONE);
    for &offset in corners {
        let corner = inside.ahead(group, offset);
        (any, all) = (any | corner, all & corner);
    }
    let mut active = any & !all;
    if !active.any() {
        return active;
    }
    // Nothing is observed beyond the last plane, but the last column and the last row wrap around.
    for &offset in corners {
        active = active & observed.ahead(group, offset);
    }
    let ([_, row, plane], first) = (field.steps, group * GROUP);
    for row_end in (row - first % row..=GROUP).step_by(row) {
        active.clear(row_end - 1..row_end);
    }
    for plane_end in (plane - first % plane..GROUP + row).step_by(plane) {
        active.clear(plane_end.saturating_sub(row)..plane_end.min(GROUP));
    }
    active
}
