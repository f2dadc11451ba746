//! Which cells give faces and which edges have a vertex, found from the bits alone.

use std::ops::Range;

use pointmill_core::Result;
use pointmill_core::marching_cubes::table::CASES;
use rayon::prelude::*;

use super::bits::{Bits, GROUP, Plane, WORD, groups_per_task};
use super::field::Field;
use super::geometry::Counts;
use crate::cpu::Cpu;
use crate::memory::Array;
use crate::simd::{set_bits, vectorized};

pub struct Surface<'a, 'v> {
    pub field: &'a Field<'v>,
    inside: Array<Bits>,
    /// The lowest samples of the cells that give faces.
    active: Array<Bits>,
    corners: [usize; 8],
    /// The cells that an unobserved corner kept from giving faces.
    pub lost: u64,
}

impl<'a, 'v> Surface<'a, 'v> {
    pub fn new(cpu: &Cpu, field: &'a Field<'v>) -> Result<Self> {
        let (inside, observed) = field.classify(cpu)?;
        let corners = field.corner_offsets();
        let (is_inside, is_observed) = (Plane::new(&inside), Plane::new(&observed));
        let mut active = cpu.array(&[field.groups()])?;
        let chunk = groups_per_task(&cpu.tuning, field.groups());
        let lost = active.par_chunks_mut(chunk).enumerate().map(|(task, active)| {
            vectorized(
                #[inline(always)]
                || {
                    let mut lost = 0;
                    for (group, active) in (task * chunk..).zip(active) {
                        *active =
                            active_cells(field, is_inside, is_observed, &corners, group, &mut lost);
                    }
                    lost
                },
            )
        });
        let lost = lost.sum();
        Ok(Self { field, inside, active, corners, lost })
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

    /// Visits each active cell's lowest sample.
    #[inline(always)]
    pub fn for_each_cell(&self, groups: Range<usize>, mut visit: impl FnMut(usize)) {
        for (group, active) in groups.clone().zip(&self.active[groups]) {
            for lane in active.occupied_lanes() {
                for bit in set_bits(active.0[lane]) {
                    visit(group * GROUP + lane * WORD + bit);
                }
            }
        }
    }

    pub fn cell_count(&self, groups: Range<usize>) -> usize {
        vectorized(
            #[inline(always)]
            || self.active[groups].iter().map(|active| active.count() as usize).sum(),
        )
    }

    /// Also writes the case of each active cell.
    pub fn count(&self, groups: Range<usize>, cases: &mut [u8]) -> Counts {
        vectorized(
            #[inline(always)]
            move || {
                let mut vertices = 0;
                self.for_each_crossing(
                    groups.clone(),
                    #[inline(always)]
                    |_, [x, y, z]| vertices += x.count() + y.count() + z.count(),
                );
                self.find_cases(groups, cases);
                let table = &*CASES;
                let faces = cases.iter().map(|&case| table[usize::from(case)].triangles().len());
                Counts { vertices, faces: faces.sum::<usize>() as u64, cells: cases.len() as u64 }
            },
        )
    }

    #[inline(always)]
    fn find_cases(&self, groups: Range<usize>, cases: &mut [u8]) {
        let (inside, mut cases) = (Plane::new(&self.inside), cases.iter_mut());
        let [a, _, b, _, c, _, d, _] = self.corners;
        self.for_each_cell(
            groups,
            #[inline(always)]
            move |cell| {
                let row = |offset: usize| inside.pair(cell + offset);
                *cases.next().expect("counted cells") =
                    row(a) | row(b) << 2 | row(c) << 4 | row(d) << 6;
            },
        );
    }
}

/// Also adds to the count of `lost` cells.
#[inline(always)]
fn active_cells(
    field: &Field<'_>,
    inside: Plane<'_>,
    observed: Plane<'_>,
    corners: &[usize; 8],
    group: usize,
    lost: &mut u64,
) -> Bits {
    let (mut any, mut all) = (Bits::NONE, !Bits::NONE);
    for &offset in corners {
        let corner = inside.ahead(group, offset);
        (any, all) = (any | corner, all & corner);
    }
    let mut mixed = any & !all;
    if !mixed.any() {
        return mixed;
    }
    // The last column, the last row and the last plane have no cells.
    let ([_, row, plane], first) = (field.steps, group * GROUP);
    for row_end in (row - first % row..=GROUP).step_by(row) {
        mixed.clear(row_end - 1..row_end);
    }
    for plane_end in (plane - first % plane..GROUP + row).step_by(plane) {
        mixed.clear(plane_end.saturating_sub(row)..plane_end.min(GROUP));
    }
    let last_plane = (plane * (field.extent[2] - 1)).saturating_sub(first);
    mixed.clear(last_plane.min(GROUP)..GROUP);
    let mut active = mixed;
    for &offset in corners {
        active = active & observed.ahead(group, offset);
    }
    if (mixed ^ active).any() {
        let (mut some_inside, mut some_outside) = (Bits::NONE, Bits::NONE);
        for &offset in corners {
            let (corner, seen) = (inside.ahead(group, offset), observed.ahead(group, offset));
            (some_inside, some_outside) =
                (some_inside | corner & seen, some_outside | !corner & seen);
        }
        *lost += ((mixed ^ active) & some_inside & some_outside).count();
    }
    active
}
