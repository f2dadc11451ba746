//! The gradients of project.

use ndarray::Ix2;
use pointmill_core::gradients::{ProjectBackwardJob, ProjectGradients};
use pointmill_core::{AnyElement, Result};

use super::sums::sum_lists;
use crate::cpu::Cpu;
use crate::float::Float;
use crate::rasterize::{Lens, point_of};

/// What one row of the gradient says of its point.
struct Pull<T> {
    world: [T; 3],
    seen: [T; 3],
    given: [T; 3],
    /// The gradient of the point in the camera's frame.
    posed: [T; 3],
}

pub fn backward<T: Float>(
    cpu: &Cpu,
    job: &ProjectBackwardJob<'_>,
) -> Result<ProjectGradients<AnyElement>> {
    let (forward, gradient) = (job.forward(), job.gradient().host::<f32, Ix2>()?);
    let points = forward.points().host::<T, Ix2>()?;
    let lenses: Vec<Lens<T>> = forward.lenses().iter().map(Lens::of).collect();
    // A row with no gradient may not be finite.
    let pull = |camera: usize, row: usize| {
        let given = [0, 1, 2].map(|axis| T::of(gradient[[row, axis]].into()));
        let (lens, world) = (&lenses[camera], point_of(forward, points, camera, row));
        let (seen, [x, y]) = (lens.see(world), [0, 1].map(|axis| given[axis] * lens.scale[axis]));
        let posed = if lens.perspective {
            let (x, y) = (x / seen[2], y / seen[2]);
            [x, y, given[2] - (x * seen[0] + y * seen[1])]
        } else {
            [x, y, given[2]]
        };
        (given != [T::zero(); 3]).then_some(Pull { world, seen, given, posed })
    };

    let (count, cameras) = (points.nrows(), lenses.len());
    let seen_by = |point: usize| {
        let own = || forward.splits().partition_point(|&split| split <= point as i64);
        if forward.shares_points() { 0..cameras } else { own() - 1..own() }
    };
    let of_points = sum_lists::<T>(cpu, [count, 3], seen_by, |point, camera, sums| {
        let row = if forward.shares_points() { camera * count + point } else { point };
        let (Some(Pull { posed: [x, y, z], .. }), m) = (pull(camera, row), &lenses[camera].pose)
        else {
            return;
        };
        (0..3).for_each(|axis| {
            sums[axis] += ((m[0][axis] * x + m[1][axis] * y) + m[2][axis] * z).into()
        });
    })?;
    let of_points = of_points.into_buffer(&[count, 3]);
    if !job.wants_cameras() {
        return Ok(job.result(of_points, None));
    }

    let all = sum_lists::<T>(
        cpu,
        [cameras, 16],
        |camera| forward.rows_of(camera),
        |camera, row, sums| {
            let Some(Pull { world: [x, y, z], seen, given, posed }) = pull(camera, row) else {
                return;
            };
            let of_pose = posed.map(|pull| [pull * x, pull * y, pull * z, pull]);
            let per_pixel = T::of(forward.lenses()[camera].per_pixel);
            let of_lens = [given[0] * seen[0], given[1] * seen[1], given[0], given[1]]
                .map(|term| term * per_pixel);
            let terms = of_pose.as_flattened().iter().chain(&of_lens);
            sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum += term.into());
        },
    )?;
    let part = |first: usize, width: usize| {
        cpu.fill_rows::<T>(cameras, width, |camera, row| {
            row.copy_from_slice(&all[16 * camera + first..][..width])
        })
    };
    let of_cameras =
        (part(0, 12)?.into_buffer(&[cameras, 3, 4]), part(12, 4)?.into_buffer(&[cameras, 4]));
    Ok(job.result(of_points, Some(of_cameras)))
}
