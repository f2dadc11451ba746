//! The gradients of marching cubes.

use ndarray::{Axis, Ix2, Ix3, IxDyn};
use pointmill_core::Result;
use pointmill_core::gradients::{MeshBackwardJob, MeshGradients};

use super::sums::total;
use crate::copy::{Packed, by_size};
use crate::cpu::Cpu;
use crate::float::Float;
use crate::memory::Array;
use crate::reduce::{Bits, Number};

pub fn backward<T: Float>(cpu: &Cpu, job: &MeshBackwardJob<'_>) -> Result<MeshGradients> {
    let (edges, shape) = (Packed::<i64>::of(cpu, job.edges())?, job.shape());
    let edges = edges.as_chunks::<2>().0;
    let is_bad = |n: usize| axis_of(shape, edges[n]).is_none() || n > 0 && edges[n - 1] >= edges[n];
    if let Some(vertex) = cpu.find_first(edges.len(), is_bad) {
        return Err(MeshBackwardJob::bad_edge(vertex, edges[vertex]));
    }
    let values = by_size!(job.samples().dtype(), values_at(cpu, job, edges))?;
    let gradient = job.gradient().host::<T, Ix2>()?;
    let axes =
        cpu.tabulate(edges.len(), |n| axis_of(shape, edges[n]).expect("a checked edge") as u8)?;
    // Those of the lower sample, of the upper one and of the level.
    let terms = cpu.tabulate(edges.len(), |vertex| {
        let along =
            |n: usize| T::of(job.affine()[n][usize::from(axes[vertex])]) * gradient[[vertex, n]];
        let [a, b] = values[vertex];
        let (t, slope) =
            ((job.level() - a) / (b - a), ((along(0) + along(1)) + along(2)).narrow() / (b - a));
        if (0.0..=1.0).contains(&t) { [slope * (t - 1.0), -(slope * t), slope] } else { [0.0; 3] }
    })?;
    let mut totals = cpu.filled(shape.iter().product(), 0f32)?;
    for (end, axis) in (0..6).map(|pass| (pass / 3, pass as u8 % 3)) {
        for vertex in (0..edges.len()).filter(|&vertex| axes[vertex] == axis) {
            let sum = &mut totals[edges[vertex][end] as usize];
            *sum = (*sum + terms[vertex][end]).canonical();
        }
    }
    let level = total(cpu, edges.len(), |vertex| terms[vertex][2])?;
    Ok(job.result(totals.into_buffer(&shape), level.into_vector()))
}

/// The axis along which two samples are neighbours, if they are.
fn axis_of([nz, ny, nx]: [usize; 3], [lower, upper]: [i64; 2]) -> Option<usize> {
    let [lower, upper] = [usize::try_from(lower).ok()?, usize::try_from(upper).ok()?];
    let joins = |(step, extent): (usize, usize)| {
        upper == lower + step && lower / step % extent + 1 < extent
    };
    (upper < nx * ny * nz)
        .then(|| [(1, nx), (nx, ny), (nx * ny, nz)].into_iter().position(joins))?
}

fn values_at<B: Bits>(
    cpu: &Cpu,
    job: &MeshBackwardJob<'_>,
    edges: &[[i64; 2]],
) -> Result<Array<[f32; 2]>> {
    let mut samples = job.samples().host::<B, IxDyn>()?;
    if samples.ndim() == 4 {
        samples = samples.index_axis_move(Axis(3), 0);
    }
    let samples = samples.into_dimensionality::<Ix3>().expect("three axes");
    let (number, [_, ny, nx]) = (Number::of(job.samples().dtype()), job.shape());
    let value = |s: usize| number.value(samples[[s / nx / ny, s / nx % ny, s % nx]]) as f32;
    cpu.tabulate(edges.len(), |vertex| edges[vertex].map(|sample| value(sample as usize)))
}
