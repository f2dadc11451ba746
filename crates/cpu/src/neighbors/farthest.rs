//! Farthest points. A point's level is its least squared distance to the samples. Each subtree knows its
//! highest point, so a new sample skips those that are further from it than that.

use pointmill_core::Result;
use pointmill_core::neighbors::{FarthestJob, FarthestPoints};
use rayon::prelude::*;

use super::build::build;
use super::tree::{Bounds, FAN, LEAF, NONE, Slices, Subtree, greater, lesser};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::simd::{set_bits, vectorized};

/// The highest point of a subtree. Its level is negative if all are samples or not finite.
#[derive(Clone, Copy)]
struct Highest<T> {
    level: T,
    position: u32,
}

/// One cloud's state.
struct Sampling<'a, T> {
    tree: Slices<'a, T>,
    root: Subtree,
    /// For each of its points, and a leaf more.
    levels: &'a mut [T],
    /// The two halves of a [`Highest`] for each child of each of its nodes.
    child_levels: &'a mut [[T; FAN]],
    child_positions: &'a mut [[u32; FAN]],
}

impl<T: Float> Sampling<'_, T> {
    /// Takes the point at `position` as a sample, and gives the highest point that is left.
    fn lower(&mut self, subtree: Subtree, position: usize) -> Highest<T> {
        vectorized(
            #[inline(always)]
            || match subtree.height {
                0 => self.lower_leaf(subtree, self.tree.point(position)),
                _ => self.lower_node(subtree, position),
            },
        )
    }

    #[inline(always)]
    fn lower_node(&mut self, subtree: Subtree, position: usize) -> Highest<T> {
        let (sample, own) = (self.tree.point(position), subtree.node - self.root.node);
        let gaps = self.tree.nodes[subtree.node].gaps2(&Bounds::at(sample));
        let (levels, positions) = (self.child_levels[own], self.child_positions[own]);
        // Deciding for all children at once spares eight branches that cannot be predicted.
        let mut changes = [T::zero(); FAN];
        for n in 0..FAN {
            let may_fall = (gaps[n] < levels[n]) | (levels[n] == T::infinity());
            changes[n] =
                if may_fall | (positions[n] == position as u32) { T::zero() } else { T::one() };
        }
        for number in set_bits(T::at_most(&changes, T::zero()).into()) {
            let highest = match subtree.child(number) {
                child if child.len() == 0 => Highest { level: -T::one(), position: NONE },
                child if child.height == 0 => self.lower_leaf(child, sample),
                child => self.lower(child, position),
            };
            self.child_levels[own][number] = highest.level;
            self.child_positions[own][number] = highest.position;
        }
        let positions = &self.child_positions[own];
        self.highest_of(&self.child_levels[own], u8::MAX.into(), |n| positions[n])
    }

    #[inline(always)]
    fn lower_leaf(&mut self, subtree: Subtree, sample: [T; 3]) -> Highest<T> {
        let distances = self.tree.leaf(subtree.first).distances2(sample);
        let stored: &mut [T; LEAF] = self.levels[subtree.first - self.root.first..]
            .first_chunk_mut()
            .expect("padded levels");
        let mut levels = *stored;
        for n in 0..LEAF {
            levels[n] = lesser(distances[n], levels[n]);
        }
        *stored = levels;
        self.highest_of(&levels, subtree.mask(), |n| (subtree.first + n) as u32)
    }

    /// Among those that `mask` has. Of equals, the one with the lowest index.
    #[inline(always)]
    fn highest_of<const N: usize>(
        &self,
        levels: &[T; N],
        mask: u32,
        position_of: impl Fn(usize) -> u32,
    ) -> Highest<T> {
        let mut tops = [-T::one(); FAN];
        for eight in levels.as_chunks::<FAN>().0 {
            (0..FAN).for_each(|n| tops[n] = greater(eight[n], tops[n]));
        }
        for half in [4, 2, 1] {
            (0..half).for_each(|n| tops[n] = greater(tops[n + half], tops[n]));
        }
        let (level, mut negated) = (tops[0], *levels);
        negated.iter_mut().for_each(|level| *level = -*level);
        let tied = T::at_most(&negated, -level) & mask;
        let position = if level < T::zero() {
            NONE
        } else if tied.is_power_of_two() {
            position_of(tied.trailing_zeros() as usize)
        } else {
            let positions = set_bits(tied.into()).map(position_of);
            positions.min_by_key(|&at| self.tree.indices[at as usize]).unwrap_or(NONE)
        };
        Highest { level, position }
    }
}

pub fn sample<T: Float>(cpu: &Cpu, job: &FarthestJob<'_>) -> Result<FarthestPoints> {
    let (built, [clouds, width]) = (build::<T>(cpu, job.points())?, job.shape());
    let (tree, mut indices) = (built.slices(), cpu.filled(clouds * width, -1)?);
    let sample_cloud = |(cloud, row): (usize, &mut [i32])| {
        let (root, row) = (built.root(cloud), &mut row[..job.count(cloud)]);
        let is_finite =
            |position: usize| position < root.end && !tree.columns[0][position].is_nan();
        let mut finite = (root.first..root.end).filter(|&position| is_finite(position));
        let mut next = match job.start(cloud).filter(|_| !row.is_empty()) {
            Some(start) => {
                let found = finite.find(|&position| tree.indices[position] as usize == start);
                Some(found.ok_or_else(|| job.bad_start(cloud))?)
            }
            None => finite.min_by_key(|&position| tree.indices[position]),
        };
        let first_level = |n| if is_finite(root.first + n) { T::infinity() } else { -T::one() };
        let mut levels = cpu.tabulate(root.len() + LEAF, first_level)?;
        let child_levels = &mut cpu.filled(root.nodes(), [T::infinity(); FAN])?;
        let child_positions = &mut cpu.filled(root.nodes(), [NONE; FAN])?;
        let mut sampling =
            Sampling { tree, root, levels: &mut levels, child_levels, child_positions };
        for into in row {
            let Some(position) = next else { break };
            *into = tree.indices[position] as i32;
            sampling.levels[position - root.first] = -T::one();
            let highest = sampling.lower(root, position);
            next = (highest.level >= T::zero()).then_some(highest.position as usize);
        }
        Ok(())
    };
    let rows = indices.par_chunks_mut(width.max(1)).enumerate();
    rows.map(sample_cloud).find_first(Result::is_err).transpose()?;
    Ok(job.result(indices.into_buffer(&job.shape()), built.non_finite))
}
