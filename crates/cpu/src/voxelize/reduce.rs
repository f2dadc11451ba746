//! Reducing the rows of each voxel's points.

use ndarray::Ix2;
use pointmill_core::exhaustive::Reduction;
use pointmill_core::{Buffer, DType, ReduceJob, Result, SUM_RUN};
use rayon::prelude::*;

use crate::copy::{elements, take_rows};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::parallel::par_pieces;

pub fn reduce(cpu: &Cpu, job: &ReduceJob<'_>) -> Result<Buffer> {
    match job.features().dtype() {
        DType::F32 => reduce_as::<f32>(cpu, job),
        _ => reduce_as::<f64>(cpu, job),
    }
}

fn reduce_as<T: Float>(cpu: &Cpu, job: &ReduceJob<'_>) -> Result<Buffer> {
    match job.reduction() {
        Reduction::First => first_rows(cpu, job),
        Reduction::Min => fold::<T>(cpu, job, f64::INFINITY, least),
        Reduction::Max => fold::<T>(cpu, job, f64::NEG_INFINITY, |a, b| -least(-a, -b)),
        Reduction::Mean | Reduction::Sum => fold::<T>(cpu, job, 0.0, |a, b| a + b),
    }
}

/// NaN wins, and -0 is below 0.
#[inline(always)]
fn least(a: f64, b: f64) -> f64 {
    if b < a || b.is_nan() || (a == b && b.is_sign_negative()) { b } else { a }
}

fn first_rows(cpu: &Cpu, job: &ReduceJob<'_>) -> Result<Buffer> {
    let (points, splits) = (elements(&job.point_indices())?, elements::<i64>(&job.row_splits())?);
    let firsts = cpu.tabulate(splits.len() - 1, |voxel| points[splits[voxel] as usize])?;
    take_rows(cpu, job.features(), &firsts, &[firsts.len(), job.features().shape()[1]])
}

/// Folds each run of a voxel's points from `start`, and then the runs.
fn fold<T: Float>(
    cpu: &Cpu,
    job: &ReduceJob<'_>,
    start: f64,
    combine: impl Fn(f64, f64) -> f64 + Copy + Sync,
) -> Result<Buffer> {
    let features = job.features().host::<T, Ix2>()?;
    let (points, splits) = (elements(&job.point_indices())?, elements::<i64>(&job.row_splits())?);
    let (voxels, width) = (splits.len() - 1, features.ncols());
    let mut reduced = cpu.array::<T>(&[voxels, width])?;
    let fold_run = |run: &[i32], column: usize| {
        run.iter().map(|&point| features[[point as usize, column]].into()).fold(start, combine)
    };
    let is_mean = job.reduction() == Reduction::Mean;
    let finish = |total: f64, members: &[i32]| {
        T::of(if is_mean { total / members.len() as f64 } else { total }).canonical()
    };
    let reduce_voxel = |voxel: usize, row: &mut [T]| -> Result<()> {
        let members = &points[splits[voxel] as usize..splits[voxel + 1] as usize];
        if members.len() <= cpu.tuning.least_chunk.max(SUM_RUN) {
            for (column, into) in row.iter_mut().enumerate() {
                let runs = members.chunks(SUM_RUN).map(|run| fold_run(run, column));
                *into = finish(runs.fold(start, combine), members);
            }
            return Ok(());
        }
        let mut runs = cpu.array::<f64>(&[members.len().div_ceil(SUM_RUN), width])?;
        runs.par_chunks_mut(width).zip(members.par_chunks(SUM_RUN)).for_each(|(totals, run)| {
            (0..width).for_each(|column| totals[column] = fold_run(run, column));
        });
        for (column, into) in row.iter_mut().enumerate() {
            let totals = runs[column..].iter().step_by(width).copied();
            *into = finish(totals.fold(start, combine), members);
        }
        Ok(())
    };
    if !reduced.is_empty() {
        let chunk = cpu.tuning.chunk_rows(voxels, width * points.len().div_ceil(voxels));
        let tasks = par_pieces(voxels, chunk).zip(reduced.par_chunks_mut(chunk * width));
        tasks.try_for_each(|(voxels, rows)| {
            voxels.zip(rows.chunks_exact_mut(width)).try_for_each(|(n, row)| reduce_voxel(n, row))
        })?;
    }
    Ok(reduced.into_buffer(&[voxels, width]))
}
