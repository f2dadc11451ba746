//! Grid sampling, through a table of all cells, a table for each tile, or by sorting the points.

mod plan;
mod score;
mod sorted;
mod table;
mod tiles;

use std::sync::atomic::Ordering::Relaxed;

use ndarray::aview1;
use pointmill_core::{Buffer, DenseTableJob, Result, SampleJob, Samples};
use rayon::prelude::*;

use crate::copy::elements;
use crate::cpu::Cpu;
use crate::grid::{GriddedPoints, KeyLayout, with_cell_index};
use crate::parallel::{Shared, for_each_segment};
use crate::tuning::Sampling;
use plan::{Sizes, plan};

pub fn sample(cpu: &Cpu, job: &SampleJob<'_>) -> Result<Samples> {
    let column = score::scored_column(job.rule());
    let points = &GriddedPoints::new(cpu, job.points(), job.grid(), job.batch(), column)?;
    let cells = KeyLayout::cell_count(job.batch().clouds(), &points.spans);
    let needs_members = job.wants_counts() || job.wants_point_to_cell();
    match plan(Sizes { points: points.count(), cells, needs_members }, &cpu.tuning) {
        Sampling::Table => table::sample(cpu, job, points, cells as usize),
        Sampling::Tiles => tiles::sample(cpu, job, points, cells as usize),
        Sampling::Sort => {
            with_cell_index!(cpu, points, &job.rule(), |cells| sorted::sample(cpu, job, &cells))
        }
    }
}

pub fn dense_table(cpu: &Cpu, job: &DenseTableJob<'_>) -> Result<Buffer> {
    let (winners, coords) = (elements::<i32>(&job.indices())?, elements::<i32>(&job.coords())?);
    let splits = aview1(elements::<i64>(&job.batch_splits())?);
    let extents = &job.shape()[1..];
    let mut table = cpu.filled(job.shape().iter().product(), -1)?;
    let slots = i32::shared(&mut table);
    cpu.chunks(winners.len()).for_each(|range| {
        for_each_segment(splits, range, |cloud, part| {
            for n in part {
                let cell = coords[n * extents.len()..][..extents.len()].iter().rev().zip(extents);
                let place = cell.fold(cloud, |place, (&cell, cells)| place * cells + cell as usize);
                slots[place].store(winners[n], Relaxed);
            }
        });
    });
    Ok(table.into_buffer(job.shape()))
}
