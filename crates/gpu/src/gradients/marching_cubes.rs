//! The gradients of marching cubes. See `mesh_gradients.c`.

use std::array;

use pointmill_core::gradients::{MeshBackwardJob, MeshGradients};
use pointmill_core::{DType, Result};
use pointmill_kernels::abi::Crossings;
use pointmill_kernels::mesh_gradients::{AddEdgeTerms, EdgeTerms};

use super::sums::{Terms, Weights};
use crate::call::{Call, real_bits};
use crate::reduce::number_of;
use crate::status::first_fault;

/// The whole pass.
pub fn marching_cubes(call: &Call, job: &MeshBackwardJob<'_>) -> Result<MeshGradients> {
    call.require_f64("gradients")?;
    let ((samples, strides), shape) = (call.with_strides(job.samples())?, job.shape());
    let (dtype, count) = (job.gradient().dtype(), job.edges().shape()[0]);
    let (f64, vertices) = (dtype == DType::F64, count as u32);
    let crossings = Crossings {
        strides: array::from_fn(|axis| strides[2 - axis]),
        directions: array::from_fn(|n| real_bits(dtype, job.affine()[n % 3][n / 3])),
        extent: array::from_fn(|axis| shape[2 - axis] as u32),
        level: job.level(),
        number: number_of(job.samples().dtype()),
        vertices,
    };
    let (edges, gradient) = (&call.packed(job.edges())?, &call.packed(job.gradient())?);
    let (axes, terms) = (&call.array(&[count])?, &call.array(&[count, 2])?);
    let (of_level, fault, blocks) = (&call.array(&[count])?, &call.scalar()?, call.looping(count));
    let kernel = EdgeTerms {
        f64,
        job: crossings,
        samples: &samples,
        edges,
        gradient,
        axes,
        terms,
        of_level,
        fault,
    };
    // SAFETY: it reads samples only at edges that it has checked, and each array has the vertices.
    unsafe { call.launch(blocks, &kernel) }?;
    if let Some(vertex) = first_fault(fault.read()?) {
        // SAFETY: a fault is the number of an edge.
        let ends = unsafe { call.fetch(edges, 2 * vertex + 1, 8) }?;
        return Err(MeshBackwardJob::bad_edge(vertex, [ends.before as i64, ends.value as i64]));
    }
    let totals = call.filled(&shape, 0)?;
    // SAFETY: the edges are now known to join samples, and to be distinct.
    let level = unsafe {
        for (end, axis) in (0..6).map(|pass| (pass / 3, pass % 3)) {
            call.launch(
                blocks,
                &AddEdgeTerms { f64, edges, axes, terms, vertices, axis, end, totals: &totals },
            )?;
        }
        Weights::in_order(of_level).sum(call, &Terms::even(1, count), None, None)?
    };
    Ok(job.result(totals.shaped(DType::F32, &shape), level.shaped(DType::F32, &[1])))
}
