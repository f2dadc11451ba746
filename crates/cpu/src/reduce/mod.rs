//! Reducing the rows of each list's members.

mod folding;
mod number;

use std::cmp::Reverse;

use ndarray::{ArrayView2, Ix2};
use pointmill_core::exhaustive::Reduction;
use pointmill_core::{Buffer, DType, ReduceJob, Result, SUM_RUN};
use rayon::prelude::*;

use self::folding::Folding;
pub use self::number::{Bits, Number};
use crate::copy::by_size;
use crate::cpu::Cpu;
use crate::links::Checked;
use crate::parallel::par_pieces;

pub fn reduce(cpu: &Cpu, job: &ReduceJob<'_>) -> Result<Buffer> {
    by_size!(job.features().dtype(), reduce_as(cpu, job))
}

fn reduce_as<B: Bits>(cpu: &Cpu, job: &ReduceJob<'_>) -> Result<Buffer> {
    let (dtype, features) = (job.features().dtype(), job.features().host::<B, Ix2>()?);
    let (number, lists) = (Number::of(dtype), Checked::new(cpu, job.links())?.closed_up(cpu)?);
    let rows = Rows { cpu, features, lists: &lists, dtype };
    let add = |a: f64, b: f64| a + b;
    match job.reduction() {
        Reduction::Sum => {
            rows.fold(|bits| number.widened(bits), add, |sum, _| number.narrowed(sum))
        }
        Reduction::Mean => rows.fold(
            |bits| number.widened(bits),
            add,
            |sum, members| number.narrowed(sum / members as f64),
        ),
        Reduction::Max => rows.fold(|bits| number.key(bits), B::max, |key, _| number.of_key(key)),
        Reduction::Min => rows.fold(
            |bits| number.key(number.opposite(bits)),
            B::max,
            |key, _| number.canonical(number.opposite(number.of_key(key))),
        ),
        Reduction::First => rows.write(|members, row| {
            row.iter_mut()
                .zip(features.row(members[0] as usize))
                .for_each(|(into, &bits)| *into = bits);
            Ok(())
        }),
        Reduction::Mode => rows.write(|members, row| rows.modes(number, members, row)),
    }
}

struct Rows<'a, B> {
    cpu: &'a Cpu,
    features: ArrayView2<'a, B>,
    lists: &'a Checked<'a>,
    dtype: DType,
}

impl<B: Bits> Rows<'_, B> {
    /// A row for each list: what `reduce` makes of its members, or zeros if it has none.
    fn write(&self, reduce: impl Fn(&[i32], &mut [B]) -> Result<()> + Sync) -> Result<Buffer> {
        let (members, splits) = (&*self.lists.indices, &*self.lists.splits);
        let (lists, width) = (splits.len() - 1, self.features.ncols());
        let mut reduced = self.cpu.array::<B>(&[lists, width])?;
        if !reduced.is_empty() {
            let chunk = self.cpu.tuning.chunk_rows(lists, width * members.len().div_ceil(lists));
            let tasks = par_pieces(lists, chunk).zip(reduced.par_chunks_mut(chunk * width));
            tasks.try_for_each(|(lists, rows)| {
                for (list, row) in lists.zip(rows.chunks_exact_mut(width)) {
                    match &members[splits[list] as usize..splits[list + 1] as usize] {
                        [] => row.fill(B::zeroed()),
                        members => reduce(members, row)?,
                    }
                }
                Ok(())
            })?;
        }
        Ok(reduced.into_buffer_of(self.dtype, &[lists, width]))
    }

    /// Folds each run of a list's members from zero, and then the runs.
    fn fold<A: bytemuck::Pod + Send + Sync>(
        &self,
        load: impl Fn(B) -> A + Copy + Sync,
        combine: impl Fn(A, A) -> A + Copy + Sync,
        finish: impl Fn(A, usize) -> B + Sync,
    ) -> Result<Buffer> {
        let folding = Folding::new(self.features, load, combine);
        self.write(|members, row| {
            let (width, finish) = (row.len(), |total| finish(total, members.len()));
            if members.len() <= self.cpu.tuning.least_chunk.max(SUM_RUN) {
                folding.columns(members, row, finish);
                return Ok(());
            }
            let mut runs = self.cpu.array::<A>(&[members.len().div_ceil(SUM_RUN), width])?;
            let tasks = runs.par_chunks_mut(width).zip(members.par_chunks(SUM_RUN));
            tasks.for_each(|(totals, run)| folding.columns(run, totals, |total| total));
            for (column, into) in row.iter_mut().enumerate() {
                *into = finish(
                    runs[column..].iter().step_by(width).copied().fold(A::zeroed(), combine),
                );
            }
            Ok(())
        })
    }

    fn modes(&self, number: Number, members: &[i32], row: &mut [B]) -> Result<()> {
        let (mut few, mut many) = ([B::zeroed(); 64], None);
        let keys = match few.get_mut(..members.len()) {
            Some(keys) => keys,
            None => &mut many.insert(self.cpu.array::<B>(&[members.len()])?)[..],
        };
        for (column, into) in row.iter_mut().enumerate() {
            for (key, &member) in keys.iter_mut().zip(members) {
                *key = number.key(self.features[[member as usize, column]]);
            }
            keys.par_sort_unstable();
            let commonest = keys.chunk_by(B::eq).min_by_key(|run| Reverse(run.len()));
            *into = number.of_key(commonest.expect("a list with members")[0]);
        }
        Ok(())
    }
}
