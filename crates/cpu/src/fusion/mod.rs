//! Fusing depth frames. The volume has no index: each frame lists the blocks that its bands meet, and
//! the stored blocks that are in view strike themselves off that list.

mod bands;
mod blocks;
mod readings;
mod sighting;
mod update;

use std::sync::Arc;

use pointmill_core::Result;
use pointmill_core::fusion::{IntegrateJob, Integrated, TsdfStorage};
use rayon::prelude::*;

use crate::cpu::Cpu;
use blocks::Blocks;
pub use blocks::tsdf;
use readings::Readings;
use sighting::Sighting;

pub fn integrate(
    cpu: &Cpu,
    volume: &mut TsdfStorage,
    job: &IntegrateJob<'_>,
) -> Result<Integrated> {
    let blocks = volume.own(job.lattice(), |own: &Blocks| Arc::ptr_eq(&own.pool, &cpu.pool))?;
    if job.depth().is_empty() {
        return Ok(Integrated::default());
    }
    let (readings, image) = (Readings::new(cpu, job)?, job.color().map(|color| color.host()));
    let sighting = Sighting::new(job, &readings, image.transpose()?);
    let no_room = |error| job.no_room(error, readings.deepest);
    // Bands that cannot fit are refused before they are walked.
    if readings.least_blocks > blocks.capacity() {
        blocks.with_capacity(cpu, readings.least_blocks).map_err(no_room)?;
    }
    let met = bands::blocks_met(cpu, job, &readings.depths);
    if let Some(pixel) = met.par_iter().filter_map(|&block| sighting.out_of_range(block)).min() {
        return Err(job.out_of_range(pixel));
    }

    let stored = &blocks.coords[..blocks.count];
    let slots = (0..stored.len()).into_par_iter().with_min_len(cpu.tuning.least_chunk);
    let mut tasks: Vec<_> = (slots.filter(|&slot| !sighting.is_out_of_view(stored[slot])))
        .map(|slot| (stored[slot], Some(slot)))
        .collect();
    let mut is_new = vec![true; met.len()];
    for (block, _) in &tasks {
        if let Ok(position) = met.binary_search_by_key(&bands::key(block), bands::key) {
            is_new[position] = false;
        }
    }
    let in_view = tasks.len();
    tasks.extend(
        met.into_iter().zip(is_new).filter_map(|(block, new)| new.then_some((block, None))),
    );
    let needed = blocks.count + tasks.len() - in_view;
    if needed > blocks.capacity() {
        *blocks = blocks.grown(cpu, needed).map_err(no_room)?;
    }
    // SAFETY: each slot is named once, and there is room for every task that has none.
    let updated = unsafe { update::update(blocks, &sighting, &tasks) };
    Ok(job.result(updated, readings.missing, readings.clipped))
}
