//! The gradients of neighbours' squared distances.

use ndarray::{ArrayView1, Ix2};
use pointmill_core::gradients::{Distance2BackwardJob, Distance2Gradients};
use pointmill_core::{AnyElement, Result};

use super::readers::Inversion;
use super::sums::sum_lists;
use crate::copy::Packed;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::links::Checked;

pub fn backward<T: Float>(
    cpu: &Cpu,
    job: &Distance2BackwardJob<'_>,
) -> Result<Distance2Gradients<AnyElement>> {
    let (found, gradient) =
        (&Checked::new(cpu, job.links())?, &*Packed::<T>::of(cpu, job.gradient())?);
    let points = job.points().host::<T, Ix2>()?;
    let queries = job.queries().unwrap_or(job.points()).host::<T, Ix2>()?;
    let pull =
        |own: ArrayView1<'_, T>, other: ArrayView1<'_, T>, position: usize, sums: &mut [f64]| {
            let twice = gradient[position] + gradient[position];
            (0..sums.len())
                .for_each(|axis| sums[axis] += (twice * (own[axis] - other[axis])).into());
        };
    let [point_shape, query_shape] =
        [points.nrows(), queries.nrows()].map(|rows| [rows, job.dimensions()]);
    let of_queries = sum_lists::<T>(
        cpu,
        query_shape,
        |query| found.range(query),
        |query, entry, sums| {
            if let Ok(point) = usize::try_from(found.indices[entry]) {
                pull(queries.row(query), points.row(point), entry, sums);
            }
        },
    )?;
    let inversion = Inversion::new(cpu, job.links(), &found.indices, true)?;
    let finders = inversion.readers()?;
    let of_points = sum_lists::<T>(
        cpu,
        point_shape,
        |point| finders.of(point),
        |point, entry, sums| {
            pull(
                points.row(point),
                queries.row(finders.list(entry)),
                finders.position(entry),
                sums,
            );
        },
    )?;
    if job.queries().is_some() {
        return Ok(job.result(
            of_points.into_buffer(&point_shape),
            Some(of_queries.into_buffer(&query_shape)),
        ));
    }
    let both = cpu.tabulate(of_points.len(), |n| (of_points[n] + of_queries[n]).canonical())?;
    Ok(job.result(both.into_buffer(&point_shape), None))
}
