//! The k nearest points, one query after another in the order of their own tree.

use std::ops::Range;

use ndarray::aview1;
use pointmill_core::neighbors::{KnnJob, NearestNeighbors};
use pointmill_core::{AnyElement, Result};
use rayon::prelude::*;

use super::best::Best;
use super::build::trees;
use super::tree::{NONE, Neighbor};
use super::walk::NearestFirst;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::parallel::{Scattered, for_each_segment, par_pieces};
use crate::simd::{set_bits, vectorized};

pub fn find<T: Float, B: Best<T>>(
    cpu: &Cpu,
    job: &KnnJob<'_>,
) -> Result<NearestNeighbors<AnyElement>> {
    let [tree, queries] = &trees::<T>(cpu, job.search())?;
    let (k, shape) = (job.k(), [queries.len(), job.k()]);
    let (mut indices, mut distances) = (cpu.array::<i32>(&shape)?, cpu.array::<T>(&shape)?);
    let (index_rows, distance_rows) =
        (Scattered::new(&mut indices), Scattered::new(&mut distances));
    let beyond = Neighbor { distance2: T::of(job.radius2()), index: NONE };
    let (points, asking) = (tree.slices(), queries.slices());
    let search = |cloud: usize, positions: Range<usize>| {
        vectorized(
            #[inline(always)]
            || {
                let (root, mut best, mut way) =
                    (tree.root(cloud), B::new(k, beyond), NearestFirst::new());
                for position in positions {
                    let (query, own) = (asking.point(position), asking.indices[position]);
                    let excluded = if job.excludes_self() { own } else { NONE };
                    let mut walks = !query[0].is_nan();
                    while walks {
                        way.walk(
                            &points,
                            root,
                            query,
                            best.limit(),
                            #[inline(always)]
                            |subtree| {
                                let leaf = points.leaf(subtree.first);
                                let distances = leaf.distances2(query);
                                let near =
                                    T::at_most(&distances, best.limit().distance2) & subtree.mask();
                                for n in
                                    set_bits(near.into()).filter(|&n| leaf.indices[n] != excluded)
                                {
                                    best.offer(Neighbor {
                                        distance2: distances[n],
                                        index: leaf.indices[n],
                                    });
                                }
                                best.limit()
                            },
                        );
                        walks = best.widens();
                    }
                    let row = own as usize * k..(own as usize + 1) * k;
                    // SAFETY: each query has its own index, and one task has each query.
                    let (indices, distances) =
                        unsafe { (index_rows.part(row.clone()), distance_rows.part(row)) };
                    best.drain(|slot, Neighbor { distance2, index }| {
                        indices[slot] = index as i32;
                        distances[slot] = if index == NONE { T::infinity() } else { distance2 };
                    });
                }
            },
        );
    };
    par_pieces(queries.len(), cpu.tuning.queries_a_task).for_each(|positions| {
        for_each_segment(aview1(queries.batch.splits()), positions, search);
    });
    let dropped = job.search().dropped(tree.non_finite, queries.non_finite);
    Ok(job.result(indices.into_buffer(&shape), distances.into_buffer(&shape), dropped))
}
