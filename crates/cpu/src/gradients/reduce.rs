//! The gradients of reduce, spread and padded voxels.

use pointmill_core::gradients::{PaddedBackwardJob, ReduceBackwardJob, Sharing};
use pointmill_core::{Buffer, Result, View};

use super::readers::Inversion;
use super::sums::sum_lists;
use crate::copy::{Packed, by_size};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::links::{Checked, entries_of};
use crate::memory::Array;
use crate::reduce::{Bits, Number};
use crate::simd::vectorized;
use crate::take::take_rows_or;

pub fn backward<T: Float>(cpu: &Cpu, job: &ReduceBackwardJob<'_>) -> Result<Buffer> {
    let links = Checked::new(cpu, job.links())?;
    let inversion = Inversion::new(cpu, job.links(), &links.indices, false)?;
    let (readers, members) = (inversion.readers()?, &links.closed_up(cpu)?);
    let (gradient, columns) = (&*Packed::<T>::of(cpu, job.gradient())?, job.shape()[1]);
    let holders = match job.sharing() {
        Sharing::Least(features) => {
            by_size!(features.dtype(), holders(cpu, features, members, true))
        }
        Sharing::Greatest(features) => {
            by_size!(features.dtype(), holders(cpu, features, members, false))
        }
        Sharing::Whole | Sharing::Evenly | Sharing::First => cpu.array(&[0]),
    }?;
    let add = |row: usize, entry: usize, sums: &mut [f64]| {
        let list = readers.list(entry);
        let terms = sums.iter_mut().zip(&gradient[list * columns..][..columns]);
        // A list that names a row twice takes its first or its extreme from it only once.
        let repeats = || entry > readers.of(row).start && readers.list(entry - 1) == list;
        match job.sharing() {
            Sharing::Evenly => {
                let count = T::of_index(members.range(list).len() as i32);
                terms.for_each(|(sum, &value)| *sum += (value / count).into());
            }
            Sharing::First
                if repeats() || members.indices[members.range(list).start] != row as i32 => {}
            Sharing::Whole | Sharing::First => terms.for_each(|(sum, &value)| *sum += value.into()),
            Sharing::Least(_) | Sharing::Greatest(_) if repeats() => {}
            Sharing::Least(_) | Sharing::Greatest(_) => {
                for ((sum, &value), &holder) in terms.zip(&holders[list * columns..]) {
                    *sum += (if holder == row as i32 { value } else { T::zero() }).into();
                }
            }
        }
    };
    Ok(sum_lists::<T>(cpu, job.shape(), |row| readers.of(row), add)?.into_buffer(&job.shape()))
}

/// For each column of each list, the first member that holds the greatest value, or the `least`.
fn holders<B: Bits>(
    cpu: &Cpu,
    view: &View<'_>,
    members: &Checked<'_>,
    least: bool,
) -> Result<Array<i32>> {
    let (number, features) = (Number::of(view.dtype()), &*Packed::<B>::of(cpu, view)?);
    let reversal = if least { number.opposite(B::zero()) } else { B::zero() };
    let columns = view.shape()[1];
    cpu.fill_chunks(members.lists(), columns, |lists, rows: &mut [i32]| {
        let mut best = vec![B::zero(); columns];
        vectorized(
            #[inline(always)]
            move || {
                for (list, holders) in lists.zip(rows.chunks_exact_mut(columns)) {
                    let own = &members.indices[members.range(list)];
                    best.fill(B::zero());
                    holders.fill(own.first().copied().unwrap_or(-1));
                    for &member in own {
                        let row = &features[member as usize * columns..][..columns];
                        for ((holder, best), &bits) in holders.iter_mut().zip(&mut best).zip(row) {
                            let key = number.key(bits ^ reversal);
                            *holder = if key > *best { member } else { *holder };
                            *best = key.max(*best);
                        }
                    }
                }
            },
        )
    })
}

pub fn padded_backward(cpu: &Cpu, job: &PaddedBackwardJob<'_>) -> Result<Buffer> {
    let voxels = entries_of(cpu, job.links())?;
    let mut taken = cpu.filled(job.links().limit(), 0usize)?;
    let mut rows = cpu.filled(voxels.len(), -1)?;
    for (row, &voxel) in rows.iter_mut().zip(&*voxels) {
        if let Some(taken) = taken.get_mut(voxel as usize).filter(|taken| **taken < job.slots()) {
            *row = (voxel as usize * job.slots() + *taken) as i32;
            *taken += 1;
        }
    }
    take_rows_or(cpu, job.gradient(), &rows, &job.shape(), 0)
}
