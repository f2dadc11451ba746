//! Adding up lists of terms in the order of a reduction's sum.

use std::ops::Range;

use pointmill_core::{Result, SUM_RUN};
use rayon::prelude::*;

use crate::cpu::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::parallel::{par_pieces, pieces};

/// `[lists, columns]`. `add` gets a list, some of its `entries` in turn, and the sums to add their terms to.
pub fn sum_lists<T: Float>(
    cpu: &Cpu,
    [lists, columns]: [usize; 2],
    entries: impl Fn(usize) -> Range<usize> + Sync,
    add: impl Fn(usize, usize, &mut [f64]) + Sync,
) -> Result<Array<T>> {
    let add_run = |list: usize, run: Range<usize>, sums: &mut [f64]| {
        sums.fill(0.0);
        run.for_each(|entry| add(list, entry, sums));
    };
    let join = |totals: &mut [f64], sums: &[f64]| {
        totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
    };
    cpu.fill_chunks(lists, columns, |lists, rows: &mut [T]| {
        let (mut totals, mut sums) = (vec![0.0; columns], vec![0.0; columns]);
        for (list, row) in lists.zip(rows.chunks_exact_mut(columns)) {
            let Range { start, end } = entries(list);
            let later = end.min(start + SUM_RUN)..end;
            add_run(list, start..later.start, &mut totals);
            if later.len() > cpu.tuning.least_chunk {
                let summed = |run: Range<usize>| {
                    let mut sums = vec![0.0; columns];
                    add_run(list, later.start + run.start..later.start + run.end, &mut sums);
                    sums
                };
                let runs: Vec<_> = par_pieces(later.len(), SUM_RUN).map(summed).collect();
                runs.iter().for_each(|sums| join(&mut totals, sums));
            } else if !later.is_empty() {
                for run in pieces(later, SUM_RUN) {
                    add_run(list, run, &mut sums);
                    join(&mut totals, &sums);
                }
            }
            row.iter_mut().zip(&totals).for_each(|(into, &total)| *into = T::of(total).canonical());
        }
    })
}

/// `[1]`: the sum of all `values`.
pub fn total(cpu: &Cpu, count: usize, value: impl Fn(usize) -> f32 + Sync) -> Result<Array<f32>> {
    sum_lists(cpu, [1, 1], |_| 0..count, |_, entry, sums| sums[0] += f64::from(value(entry)))
}
